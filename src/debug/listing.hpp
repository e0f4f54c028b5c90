#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/id_set.hpp"
#include "base/settings.hpp"
#include "proctable/formats.hpp"

// `assay ps`.
namespace assay::debug {

/// The union of an option's sets, none of them empty. Nothing if the option was not given.
std::optional<base::IdSet> ids_given(const base::Settings& settings, const char* option);

std::vector<base::OptionGroup> listing_options();

/// `source` is a folder, a file, "-" for stdin, or empty for a live launch or `--job`.
void list_processes(const base::Settings& settings, const std::string& source, bool json,
                    const proctable::Sink& sink);

}  // namespace assay::debug

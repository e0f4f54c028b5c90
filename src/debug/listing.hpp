#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"
#include "proctable/formats.hpp"

// `assay ps`.
namespace assay::debug {

std::vector<base::OptionGroup> listing_options();

/// `source` is a folder, a file, "-" for stdin, or empty for a live launch or `--job`.
void list_processes(const base::Settings& settings, const std::string& source, bool json,
                    const proctable::Sink& sink);

}  // namespace assay::debug

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "journal/journal.hpp"

namespace assay::experiment {

inline constexpr std::string_view journal_schema = "assay.journal/2";

/// Calls `visit` with each record of a journal of any version, as today's format has it. What that
/// throws becomes an error that names the line. Returns whether the format is an earlier one.
bool read_records(const std::filesystem::path& path,
                  const std::function<void(const journal::Record&)>& visit);

/// Writes a journal of an earlier format again in today's. The original stays beside it.
void convert_journal(const std::filesystem::path& path);

}  // namespace assay::experiment

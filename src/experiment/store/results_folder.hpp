#pragma once

#include <filesystem>
#include <optional>

#include "experiment/store/records.hpp"

namespace assay::experiment {

inline constexpr const char* journal_name = "journal.jsonl";

/// What a locked results folder holds that `spec` can go on with, or report. Anything else of
/// Assay's in it is moved aside, with a message that says why and where.
std::optional<Stored> open_results(const std::filesystem::path& folder, const Spec& spec,
                                   const Inputs& inputs);

/// The results in a folder, or in a journal, for reading. Safe while an experiment runs.
Stored read_results(const std::filesystem::path& place);

bool is_finished(const History& history, const StopRule& rule);

}  // namespace assay::experiment

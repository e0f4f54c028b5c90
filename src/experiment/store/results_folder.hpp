#pragma once

#include <filesystem>
#include <optional>

#include "experiment/store/records.hpp"

namespace assay::experiment {

inline constexpr const char* journal_name = "journal.jsonl";

struct Opened {
  std::optional<Stored> stored;  ///< what the spec can go on with, or report
  std::string earlier_mark;      ///< of the last start in this folder, whatever its spec
};

/// Opens a locked results folder. Results of another experiment are moved aside, with a message
/// that says why and where.
Opened open_results(const std::filesystem::path& folder, const Spec& spec, const Inputs& inputs);

/// The results in a folder, or in a journal, for reading. Safe while an experiment runs.
Stored read_results(const std::filesystem::path& place);

bool is_finished(const History& history, const StopRule& rule);

}  // namespace assay::experiment

#pragma once

#include <filesystem>
#include <optional>

#include "experiment/run/arms.hpp"
#include "experiment/store/input_changes.hpp"
#include "experiment/store/records.hpp"

namespace assay::experiment {

inline constexpr const char* journal_name = "journal.jsonl";
inline constexpr const char* plots_name = "study-plots";
/// Holds the notes of what a warm-up opens, while it runs.
inline constexpr const char* opened_name = ".opened";

struct Opened {
  std::optional<Stored> stored;  ///< what the spec can go on with, or report
  std::string earlier_mark;      ///< of the last start in this folder, whatever its spec
};

/// Opens a locked results folder. Results of another experiment are moved aside, with a message
/// that says why and where.
Opened open_results(const std::filesystem::path& folder, const Spec& spec, const ReadyArms& arms);

/// How the inputs differ from those of the start that recorded `before` and `context`.
Changes changed_since(Inputs before, const Context& context, const Spec& spec,
                      const ReadyArms& arms);

/// The results in a folder, or in a journal, for reading. Safe while an experiment runs.
Stored read_results(const std::filesystem::path& place);

bool has_pairs(const History& history);
bool is_finished(const History& history, const StopRule& rule);

/// Moves the results, and no other file, to a new folder beside this one, and says `why`.
void move_aside(const std::filesystem::path& folder, const std::string& why);
/// For a folder with no journal, whose report would be somebody else's.
void refuse_to_overwrite(const std::filesystem::path& folder);
/// Ends the processes, and removes the secrets, that a killed start has left.
void clear_after_start(const std::filesystem::path& folder, const std::string& mark);
/// The first few, each on a line of its own below a message.
std::string listed_changes(std::vector<std::string> changes);

}  // namespace assay::experiment

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "experiment/store/records.hpp"

namespace assay::experiment {

inline constexpr const char* journal_name = "journal.jsonl";
/// Holds the notes of what a warm-up opens, while it runs.
inline constexpr const char* opened_name = ".opened";

/// The results in a folder, or in a journal, for reading. Safe while an experiment runs.
Stored read_results(const std::filesystem::path& place);

bool has_pairs(const History& history);

/// Moves the results, and no other file, to a new folder beside this one, and says `why`.
void move_aside(const std::filesystem::path& folder, const std::string& why);
/// The first few, each on a line of its own below a message.
std::string listed_changes(std::vector<std::string> changes);

}  // namespace assay::experiment

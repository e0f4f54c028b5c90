#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "experiment/history.hpp"
#include "experiment/spec/spec_record.hpp"
#include "experiment/store/inputs.hpp"
#include "journal/journal.hpp"

// The records of a comparison's journal, and what they add up to. docs/formats.md specifies them.
namespace assay::experiment {

inline constexpr std::string_view journal_schema = "assay.journal/2";
inline constexpr std::string_view first_journal_schema = "assay.journal/1";  ///< names no method

using Context = std::vector<std::pair<std::string, std::string>>;

struct Stored {
  History history;
  Purpose purpose = Purpose::compare;
  Identity identity;
  std::uint64_t seed = 0;
  Inputs inputs;
  std::vector<std::string> units;  ///< by metric, from the first run that did not fail
  std::set<std::string> banned;    ///< nodes where a process survived SIGKILL
  std::string last_mark;           ///< of the latest start's processes

  struct Attempts {
    std::uint64_t begun = 0;
    bool in_flight = false;
    std::vector<int> failures_in_a_row;  ///< by arm, warm-ups included
  };
  std::vector<Attempts> attempts;  ///< by scale
};

/// Brings `stored` up to date with the next record.
void apply_record(const journal::Record& record, Stored& stored);

/// Nothing if the journal is missing or has no whole record.
std::optional<Stored> load_journal(const std::filesystem::path& path);

}  // namespace assay::experiment

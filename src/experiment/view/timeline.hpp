#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "experiment/view/present.hpp"
#include "report/junit.hpp"

// A benchmark's history: the results of many folders, side by side and in order of time.
namespace assay::experiment {

/// What results must share to stand in one series.
struct SeriesKey {
  std::string name;                     ///< all of the rest, in words
  std::string arm;                      ///< of a study: its app and mode
  std::optional<std::string> baseline;  ///< absent for a study, whose ratio is an efficiency
  std::string metric;
  std::optional<std::string> row;  ///< of a study: its problem
  std::string unit;                ///< empty while no run has shown it
  std::string reduce;
  bool higher_is_better = false;
  Scale scale;
};

struct PastResult {
  SeriesKey key;
  std::string verdict;  ///< as JSON has it; of a study, its check
  std::string finding;  ///< the same for people
  bool finished = false;
  bool trips_gate = false;
  std::size_t count = 0;  ///< pairs, or a study's runs
  Interval interval;
  std::string interval_text;
  std::optional<double> value;  ///< the arm's median, or a study's geometric mean
  std::optional<double> baseline_value;
  std::vector<std::string> commands;  ///< the baseline's first
  std::vector<std::string> warnings;
};

struct PastFolder {
  std::string folder;
  std::string started;  ///< in UTC, so that it sorts as text; empty if it never did
  std::vector<std::pair<std::string, std::string>> context;
  double confidence = 0;
  double margin = 0;
  std::vector<PastResult> results;
  report::TestSuite suite;

  /// The first text with that label, or none.
  std::string recorded(std::string_view label) const;
  std::string host() const;
};

struct LeftOut {
  std::string folder;
  std::string cause;
  bool is_fault = false;  ///< it should have been readable

  std::string sentence() const { return folder + " is left out: " + cause; }
};

struct Timeline {
  std::vector<PastFolder> folders;
  std::vector<LeftOut> left_out;
};

/// It points into the `Timeline` that it was made from.
struct PastSeries {
  SeriesKey key;
  std::vector<std::pair<const PastFolder*, const PastResult*>> points;  ///< the oldest first
};

inline constexpr std::string_view timeline_caveat =
    "Each ratio was measured within its own experiment. The values of different days or hosts "
    "were not interleaved, so a change in them may be the machine's: to judge two versions, run "
    "both in one assay compare.";

PastFolder past_of(const History& history, const std::string& folder);

/// Folders that started in the same second keep their order.
std::vector<const PastFolder*> in_order_of_time(const Timeline& timeline);
std::vector<PastSeries> series_of(const Timeline& timeline);

/// In any format.
std::string present_timeline(const Timeline& timeline, const report::Presentation& how);
std::string timeline_json(const Timeline& timeline);
std::string timeline_csv(const Timeline& timeline);

}  // namespace assay::experiment

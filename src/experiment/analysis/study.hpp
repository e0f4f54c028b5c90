#pragma once

#include <optional>
#include <string>
#include <vector>

#include "experiment/model/study.hpp"

// From a study's runs to its figures: pure functions of the journal.
namespace assay::experiment::study {

/// It has no interval where the runs cannot give one.
struct Estimate {
  double value = 0;
  std::optional<double> low;
  std::optional<double> high;
};

struct PointResult {
  std::optional<CheckState> check;  ///< absent before its first measured or bad run
  const Run* telling = nullptr;     ///< the run that `check` comes from
  std::vector<double> values;       ///< none at all, once any answer was wrong
  std::size_t failures = 0;
  std::optional<Estimate> merit;
  std::optional<Estimate> speedup;  ///< these three only in a study of scaling
  std::optional<Estimate> efficiency;
  std::optional<double> ideal;  ///< the figure of merit at an efficiency of 1
  /// Only of replicas: the rate of all together, or the copies that they finish in a unit of time.
  std::optional<Estimate> throughput;
};

/// It points into the `Study` that it was made from.
struct Analysis {
  std::vector<PointResult> points;
  std::optional<std::size_t> baseline;     ///< the smallest point that has a figure
  std::optional<std::size_t> falls_below;  ///< the first whose efficiency is under the threshold
  bool falls_surely = false;               ///< all of its interval is
  std::vector<std::string> warnings;
};

/// False for a smoke test, and for replicas.
bool is_scaling(const Header& header);

/// The points' states and values alone.
std::vector<PointResult> tally(const Study& study);
bool wants_runs(const PointResult& point, int repeats);
bool is_finished(const Study& study, int repeats);

Analysis analyse(const Study& study);

std::string throughput_unit(const Merit& merit);

}  // namespace assay::experiment::study

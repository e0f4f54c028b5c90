#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/case.hpp"

namespace assay::experiment {

enum class Reduce : std::uint8_t { max, min, mean, median, sum };
inline constexpr std::array<std::string_view, 5> reduce_names{"max", "min", "mean", "median",
                                                              "sum"};

enum class Verdict : std::uint8_t { better, worse, equivalent, undecided };
inline constexpr std::array<std::string_view, 4> verdict_names{"better", "worse", "equivalent",
                                                               "undecided"};

struct Metric {
  std::string name;
  std::optional<std::string> pattern;  ///< absent for `wall`, `cpu`, `memory` and imported values
  bool higher_is_better = false;
  bool exact = false;  ///< a count, so repeated values do not mean a coarse timer
  /// A benchmark's table is one metric for each row, all of one name and side by side.
  std::optional<readers::Case> row;
  std::string reader;  ///< the benchmark reader that gives its values; empty for any other metric
  bool lower_is_better = false;  ///< the user said so, whatever its unit or reader says
};

/// What the statistics need, frozen before the first pair.
struct Design {
  std::vector<std::string> arms;  ///< the first is the baseline
  std::vector<Metric> metrics;    ///< the first is primary, and so are its other rows
  std::optional<Reduce> reduce;   ///< absent: each metric's worst sample
  double margin = 0.02;
  double confidence = 0.95;
  std::optional<int> fixed_pairs;  ///< judged once, by the fixed-n test
  bool randomised = true;          ///< false for imported pairs that had no coin
  bool paired = true;              ///< false for imported runs that were not made in pairs
  int scales_sharing_error = 1;    ///< above 1 when one gate or claim covers a whole sweep
  /// Of two arms that differ only in hardware collectives, the one that has them.
  std::optional<std::size_t> offload_arm;
};

inline bool is_primary(const Design& design, std::size_t metric) {
  return design.metrics.at(metric).name == design.metrics.front().name;
}

/// `--fail-if`.
struct Gate {
  bool regression = false;
  std::vector<Verdict> verdicts;
  bool unrandomised = false;  ///< data that had no coin may trip it too
};

/// When to stop. Any rule is valid, so it may change when an experiment resumes.
struct StopRule {
  int max_pairs = 100;
  int min_pairs = 0;
  std::optional<double> precision;  ///< the largest half-width of the interval, as a fraction
  Gate gate;
  /// If set, stop at this many pairs in which neither run failed, and for no other reason.
  std::optional<int> target;
};

}  // namespace assay::experiment

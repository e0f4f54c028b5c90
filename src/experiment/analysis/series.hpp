#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "experiment/analysis/analysis.hpp"
#include "stats/comparison.hpp"

// Between a history and the statistics: which numbers go in, and how answers come back.
namespace assay::experiment {

/// The numbers that one comparison is about.
struct Series {
  std::size_t arm = 1;
  std::size_t metric = 0;
  Reduce reduce = Reduce::max;
};

/// The reduction that a metric is judged by: the chosen one, or else its worst sample.
Reduce main_reduction(const Design& design, std::size_t metric);

/// With the error rate shared out between the arms and scales.
stats::Settings test_settings(const Design& design, std::size_t metric);

/// Absent unless the pair holds both the baseline and the arm.
std::optional<stats::Pair> values_in(const Pair& pair, const Series& series);
std::vector<stats::Pair> values_in(const ScaleHistory& scale, const Series& series);

/// Empty until a run has succeeded.
std::string unit_of(const ScaleHistory& scale, std::size_t metric);

Interval as_ratios(const stats::Interval& logs);

/// Only while undecided, and only if the timer is fine enough for a verdict to be certain.
std::optional<Forecast> forecast_for(const stats::Finding& finding, std::size_t pairs,
                                     const Design& design);

}  // namespace assay::experiment

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "experiment/analysis/series.hpp"

// The warnings that qualify a result.
namespace assay::experiment {

/// For a result that is complete but for its warnings. Unpaired, it has no `values`. What is said
/// of a table's row holds no number of that row's, so that a report can say it once for many rows.
std::vector<std::string> caveats(const History& history, const Result& result, const Ruling& ruling,
                                 const stats::Judgement& judgement, const stats::Settings& settings,
                                 std::span<const stats::Pair> values);

/// If the runs of the baseline and `arm` do not all print the same number of a metric's samples.
std::optional<std::string> sample_count_caveat(const History& history, std::size_t scale,
                                               std::size_t arm, std::size_t metric);

/// If a built-in timer measures mostly something other than the work. `median` is in seconds.
std::optional<std::string> short_run_caveat(const ScaleHistory& scale, const Metric& metric,
                                            double median);

std::string always_zero_caveat(const std::string& metric);

/// If some value is not positive, so that the series cannot be tested.
std::optional<std::string> unmeasurable_caveat(const History& history, const Result& result,
                                               std::span<const stats::Pair> values);

}  // namespace assay::experiment

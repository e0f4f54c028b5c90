#include "experiment/analysis/tally.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "stats/describe.hpp"

namespace assay::experiment {
namespace {

bool has_single_samples(const ScaleHistory& scale, const Series& series) {
  const auto single = [&](const Run& run) {
    const bool compared = run.arm == 0 || run.arm == series.arm;
    return !compared || run.failure || run.metrics.at(series.metric).count <= 1;
  };
  return std::ranges::all_of(
      scale.pairs, [&](const Pair& pair) { return std::ranges::all_of(pair.runs, single); });
}

// The plainest name for what the worst rank's mean has come to.
Reduce name_of_reduction(const ScaleHistory& scale, const Series& series) {
  if (series.reduce != Reduce::rank) return series.reduce;
  for (const Reduce plain : {series.worst, Reduce::mean}) {
    const auto agrees = [&](const Pair& pair) {
      const auto own = values_in(pair, series);
      if (!own) return true;
      const stats::Pair other = values_in(pair, {series.arm, series.metric, plain}).value();
      const auto near = [](std::optional<double> first, std::optional<double> second) {
        return !first || !second || std::abs(*first - *second) <= 1e-12 * std::abs(*first);
      };
      return near(own->baseline, other.baseline) && near(own->arm, other.arm);
    };
    if (std::ranges::all_of(scale.pairs, agrees)) return plain;
  }
  return Reduce::rank;
}

}  // namespace

std::optional<Spread> spread_of_runs(std::vector<double> values, bool higher_is_better) {
  if (values.empty()) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(values);
  return Spread{.median = stats::median_in_place(values),
                .best = higher_is_better ? most : least,
                .worst = higher_is_better ? least : most};
}

Result tally(const History& history, std::size_t scale, const Series& series,
             std::span<const stats::Pair> values) {
  Result result{.scale = scale,
                .arm = series.arm,
                .metric = series.metric,
                .reduce = name_of_reduction(history.scales[scale], series),
                .unit = unit_of(history.scales[scale], series.metric),
                .single_samples = has_single_samples(history.scales[scale], series)};
  std::vector<double> baseline;
  std::vector<double> arm;
  double baseline_total = 0;
  double arm_total = 0;
  for (const stats::Pair& pair : values) {
    if (pair.baseline) baseline.push_back(*pair.baseline);
    if (pair.arm) arm.push_back(*pair.arm);
    if (!pair.baseline && !pair.arm) ++result.both_failed;
    if (pair.baseline && pair.arm) {
      baseline_total += *pair.baseline;
      arm_total += *pair.arm;
    }
  }
  result.pairs = values.size() - result.both_failed;
  result.baseline_failures = values.size() - baseline.size();
  result.arm_failures = values.size() - arm.size();
  if (stats::is_measurable(baseline_total) && stats::is_measurable(arm_total)) {
    result.total_ratio = arm_total / baseline_total;
  }
  const bool higher_is_better = history.design.metrics[series.metric].higher_is_better;
  result.baseline_spread = spread_of_runs(std::move(baseline), higher_is_better);
  result.arm_spread = spread_of_runs(std::move(arm), higher_is_better);
  return result;
}

}  // namespace assay::experiment

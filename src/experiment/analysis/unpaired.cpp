#include "experiment/analysis/unpaired.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "experiment/analysis/caveats.hpp"
#include "experiment/analysis/series.hpp"
#include "experiment/analysis/tally.hpp"
#include "stats/describe.hpp"
#include "stats/one_look.hpp"

namespace assay::experiment {
namespace {

std::vector<double> values_of_runs(const std::vector<std::optional<double>>& runs) {
  std::vector<double> values;
  for (const auto& run : runs) {
    if (run) values.push_back(*run);
  }
  return values;
}

Result unpaired_result(const History& history, std::size_t scale, const Series& series,
                       std::size_t rows) {
  const Design& design = history.design;
  const Metric& metric = design.metrics[series.metric];
  const Unpaired& data = history.scales[scale].unpaired.at(series.metric);
  const auto& baseline_runs = data.arms.at(0);
  const auto& arm_runs = data.arms.at(series.arm);
  const std::vector<double> baseline = values_of_runs(baseline_runs);
  const std::vector<double> arm = values_of_runs(arm_runs);
  Result result{.scale = scale,
                .arm = series.arm,
                .metric = series.metric,
                .reduce = series.reduce == Reduce::rank ? series.worst : series.reduce,
                .primary = is_primary(design, series.metric),
                .unit = data.unit,
                .baseline_failures = baseline_runs.size() - baseline.size(),
                .arm_failures = arm_runs.size() - arm.size(),
                .unpaired = stats::Counts{baseline_runs.size(), arm_runs.size()},
                .stopped = Stopped::data,
                .baseline_spread = spread_of_runs(baseline, metric.higher_is_better),
                .arm_spread = spread_of_runs(arm, metric.higher_is_better)};

  std::vector<double> all = baseline;
  all.insert(all.end(), arm.begin(), arm.end());
  const bool shared = !baseline_runs.empty() && !arm_runs.empty();
  const auto zeros = static_cast<std::size_t>(std::ranges::count(all, 0.0));
  // Zeros can be ranked, so they stand in the way only when there is nothing else.
  const bool all_zero = shared && zeros > 0 && zeros == all.size();
  std::optional<std::string> refusal;
  if (all_zero) refusal = always_zero_caveat(metric.name);
  if (shared &&
      std::ranges::any_of(all, [](double value) { return value < 0 || !std::isfinite(value); })) {
    refusal = fmt::format(
        "no ratio: {} is negative or not finite in some run; measure a quantity that is always "
        "above zero",
        metric.name);
  }
  result.no_ratio = refusal.has_value();
  if (!refusal && !baseline.empty() && !arm.empty()) {
    const double ratio = stats::mean(arm) / stats::mean(baseline);
    if (stats::is_measurable(ratio)) result.total_ratio = ratio;
  }

  const stats::Settings settings = test_settings(design, series.metric, rows);
  const stats::Finding finding =
      refusal ? stats::Finding{} : stats::compare_unpaired(baseline_runs, arm_runs, settings);
  Doubts doubts{.runs = *result.unpaired,
                .failures = {result.baseline_failures, result.arm_failures}};
  if (!refusal && zeros == 0)
    doubts.stalls = stats::stalls_of_runs(baseline, arm, metric.higher_is_better);
  const Ruling ruling = conclude(result, history, finding, doubts, settings.alpha, all_zero);
  result.warnings = caveats(history, result, ruling, finding.judgement, settings, {});
  if (refusal) {
    result.warnings.push_back(*refusal);
  } else if (shared && zeros > 0) {
    result.warnings.push_back(metric.name +
                              " is 0 in some runs: they rank below all others, which can prove a "
                              "direction, but may leave the ratio without a value or a bound");
  }
  return result;
}

}  // namespace

std::vector<Result> unpaired_results(const History& history, std::size_t scale, std::size_t arm) {
  const Design& design = history.design;
  // A case that an arm lacks can give no false verdict, and so takes no share of the error rate.
  std::map<std::string, std::size_t> rows;
  for (std::size_t metric = 0; metric < design.metrics.size(); ++metric) {
    const auto& arms = history.scales[scale].unpaired.at(metric).arms;
    if (!arms.at(0).empty() && !arms.at(arm).empty()) ++rows[design.metrics[metric].name];
  }
  std::vector<Result> results;
  results.reserve(design.metrics.size());
  for (std::size_t metric = 0; metric < design.metrics.size(); ++metric) {
    results.push_back(unpaired_result(history, scale, main_series(design, arm, metric),
                                      rows[design.metrics[metric].name]));
  }
  // A row of zeros is spared the gate only beside one that has a ratio.
  const auto has_ratio = [](const Result& row) {
    return row.primary && !row.no_ratio && row.unpaired->baseline > 0 && row.unpaired->arm > 0;
  };
  if (!in_table(design, 0) || std::ranges::any_of(results, has_ratio)) return results;
  for (Result& result : results) {
    result.stopped = Stopped::unmeasurable;
    if (result.primary) conclude(result, history, {}, {}, 1 - design.confidence, false);
  }
  return results;
}

}  // namespace assay::experiment

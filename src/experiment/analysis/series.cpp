#include "experiment/analysis/series.hpp"

#include <algorithm>
#include <cmath>

#include "stats/forecast.hpp"

namespace assay::experiment {
namespace {

std::optional<double> series_value(const Run& run, const Series& series) {
  if (run.failure) return std::nullopt;
  const readers::Summary& summary = run.metrics.at(series.metric);
  switch (series.reduce) {
    case Reduce::min:
      return summary.min;
    case Reduce::mean:
      return summary.sum / static_cast<double>(summary.count);
    case Reduce::median:
      return summary.median;
    case Reduce::sum:
      return summary.sum;
    case Reduce::max:
      break;
  }
  return summary.max;
}

std::optional<double> bounded_ratio(double log_ratio) {
  const double ratio = std::exp(log_ratio);
  return stats::is_measurable(ratio) ? std::optional(ratio) : std::nullopt;
}

}  // namespace

Reduce main_reduction(const Design& design, std::size_t metric) {
  if (metric == 0 && design.reduce) return *design.reduce;
  return design.metrics.at(metric).higher_is_better ? Reduce::min : Reduce::max;
}

stats::Settings test_settings(const Design& design, std::size_t metric) {
  const int comparisons = (static_cast<int>(design.arms.size()) - 1) * design.scales_sharing_error;
  return {.alpha = stats::shared_alpha(design.confidence, comparisons),
          .margin = design.margin,
          .higher_is_better = design.metrics.at(metric).higher_is_better,
          .exact = design.metrics.at(metric).exact,
          .randomised = design.randomised};
}

std::optional<stats::Pair> values_in(const Pair& pair, const Series& series) {
  const auto baseline = std::ranges::find(pair.runs, std::size_t{0}, &Run::arm);
  const auto arm = std::ranges::find(pair.runs, series.arm, &Run::arm);
  if (baseline == pair.runs.end() || arm == pair.runs.end()) return std::nullopt;
  return stats::Pair{series_value(*baseline, series), series_value(*arm, series), baseline < arm};
}

std::vector<stats::Pair> values_in(const ScaleHistory& scale, const Series& series) {
  std::vector<stats::Pair> all;
  for (const Pair& pair : scale.pairs) {
    if (const auto values = values_in(pair, series)) all.push_back(*values);
  }
  return all;
}

std::string unit_of(const ScaleHistory& scale, std::size_t metric) {
  for (const Pair& pair : scale.pairs) {
    for (const Run& run : pair.runs) {
      if (!run.failure) return run.metrics.at(metric).unit;
    }
  }
  return "";
}

Interval as_ratios(const stats::Interval& logs) {
  return {.ratio = logs.estimate ? bounded_ratio(*logs.estimate) : std::nullopt,
          .low = bounded_ratio(logs.low),
          .high = bounded_ratio(logs.high)};
}

std::optional<Forecast> forecast_for(const stats::Finding& finding, std::size_t pairs,
                                     const Design& design) {
  const stats::Judgement& judgement = finding.judgement;
  if (judgement.verdict != stats::Verdict::undecided || judgement.coarse_timer) return std::nullopt;
  const auto forecast = stats::forecast(pairs, finding.interval, design.margin);
  if (!forecast) return std::nullopt;
  return Forecast{forecast->likely, forecast->pessimistic};
}

}  // namespace assay::experiment

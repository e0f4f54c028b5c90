#include "workflow/analysis/summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stats/critical.hpp"
#include "stats/describe.hpp"
#include "stats/one_look.hpp"

namespace assay::workflow {
namespace {

CostSpread spread_of(const std::vector<const MeasuredRun*>& runs, const CostMetric& metric) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const MeasuredRun* run : runs) values.push_back(metric.of(*run));
  return {stats::median(values), std::ranges::min(values), std::ranges::max(values)};
}

bool did_the_same_work(const MeasuredRun& one, const MeasuredRun& other) {
  return one.record.replicate == other.record.replicate &&
         one.record.endpoint.process == other.record.endpoint.process &&
         one.work.gate.done == other.work.gate.done;
}

BaselineRatio ratio_to(const BackendSummary& baseline, const BackendSummary& arm,
                       const CostMetric& metric) {
  std::vector<stats::Pair> pairs;
  for (const MeasuredRun* run : arm.runs) {
    for (const MeasuredRun* base : baseline.runs) {
      if (did_the_same_work(*run, *base)) pairs.push_back({metric.of(*base), metric.of(*run)});
    }
  }
  BaselineRatio result{.blocks = pairs.size()};
  std::vector<double> logs;
  for (const stats::Pair& pair : pairs) {
    if (!stats::is_measurable(*pair.baseline) || !stats::is_measurable(*pair.arm)) return result;
    logs.push_back(std::log(*pair.arm / *pair.baseline));
  }
  if (logs.empty()) return result;
  const stats::Settings settings{.alpha = 1 - ratio_confidence, .exact = *metric.unit == '\0'};
  const stats::Interval interval = stats::compare_fixed(pairs, settings).interval;
  result.ratio = std::exp(interval.estimate.value_or(stats::median(logs)));
  if (std::isfinite(interval.low) && std::isfinite(interval.high)) {
    result.low = std::exp(interval.low);
    result.high = std::exp(interval.high);
  }
  return result;
}

}  // namespace

const std::array<CostMetric, 5> cost_metrics{{
    {"walltime_s", "walltime", "s", [](const MeasuredRun& run) { return run.walltime(); }},
    {"rpc_count", "user's RPCs", "",
     [](const MeasuredRun& run) { return static_cast<double>(run.load.window.user.count); }},
    {"rpc_seconds", "user's RPC time", "s",
     [](const MeasuredRun& run) {
       return static_cast<double>(run.load.window.user.microseconds) / 1e6;
     }},
    {"total_rpc_count", "total RPCs", "",
     [](const MeasuredRun& run) { return static_cast<double>(run.total().count); }},
    {"total_rpc_seconds", "total RPC time", "s",
     [](const MeasuredRun& run) { return static_cast<double>(run.total().microseconds) / 1e6; }},
}};

std::vector<BackendSummary> summarise_backends(const std::vector<MeasuredRun>& runs) {
  std::map<std::pair<std::string, Backend>, std::vector<const MeasuredRun*>> groups;
  for (const MeasuredRun& run : runs) {
    if (run.admitted()) groups[{run.record.venue, run.record.backend}].push_back(&run);
  }
  std::vector<BackendSummary> summaries;
  for (const auto& [key, members] : groups) {
    BackendSummary summary{key.first, key.second, key.second, members};
    const auto baseline = std::ranges::find(summaries, summary.venue, &BackendSummary::venue);
    for (const CostMetric& metric : cost_metrics) {
      summary.spreads.push_back(spread_of(members, metric));
      if (baseline == summaries.end()) continue;
      summary.baseline = baseline->backend;
      summary.ratios.push_back(ratio_to(*baseline, summary, metric));
    }
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

bool is_on_frontier(const BackendSummary& one, const std::vector<BackendSummary>& all,
                    std::size_t metric) {
  const std::pair own{one.spreads[0].median, one.spreads[metric].median};
  return std::ranges::none_of(all, [&](const BackendSummary& other) {
    const std::pair rival{other.spreads[0].median, other.spreads[metric].median};
    return other.venue == one.venue && rival != own && rival.first <= own.first &&
           rival.second <= own.second;
  });
}

std::size_t blocks_for_interval() {
  std::size_t blocks = 1;
  while (!stats::signed_rank_critical(blocks, 1 - ratio_confidence)) ++blocks;
  return blocks;
}

}  // namespace assay::workflow

#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "workflow/analysis/survey.hpp"

// Back ends side by side, over the admitted runs of each venue.
namespace assay::workflow {

struct CostMetric {
  const char* key;
  const char* title;
  const char* unit;
  double (*of)(const MeasuredRun&);
};

/// Walltime, then the user's RPCs and their time, then those of the user and root together.
extern const std::array<CostMetric, 5> cost_metrics;

/// The level of each interval on its own.
inline constexpr double ratio_confidence = 0.95;

struct CostSpread {
  double median = 0;
  double min = 0;
  double max = 0;
};

/// Back end ÷ baseline, paired by block.
struct BaselineRatio {
  std::size_t blocks = 0;
  std::optional<double> ratio;  ///< absent with no block, or with a zero in one
  std::optional<double> low;    ///< absent with too few blocks
  std::optional<double> high;
};

struct BackendSummary {
  std::string venue;
  Backend backend = Backend::native;
  Backend baseline = Backend::native;
  std::vector<const MeasuredRun*> runs;  ///< in the survey, which must outlive this
  std::vector<CostSpread> spreads;       ///< one for each of `cost_metrics`
  std::vector<BaselineRatio> ratios;     ///< the same; empty for the baseline
};

/// A venue's baseline is its first back end that has an admitted run.
std::vector<BackendSummary> summarise_backends(const std::vector<MeasuredRun>& runs);

/// Whether no back end of its venue has medians as good in walltime and in `metric`, and better in
/// one of them.
bool is_on_frontier(const BackendSummary& one, const std::vector<BackendSummary>& all,
                    std::size_t metric);

/// The fewest blocks that give an interval.
std::size_t blocks_for_interval();

}  // namespace assay::workflow

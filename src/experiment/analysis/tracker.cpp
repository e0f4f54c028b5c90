#include "experiment/analysis/tracker.hpp"

#include "experiment/analysis/series.hpp"
#include "experiment/analysis/stop_rule.hpp"

namespace assay::experiment {
namespace {

// Absent if any open row has none, since that row may be the slowest.
std::optional<Forecast> slowest_forecast(const Design& design,
                                         const std::vector<const RowTest*>& open) {
  std::optional<Forecast> slowest;
  for (const RowTest* row : open) {
    const auto forecast = forecast_for(row->finding(), row->test().sequential().pairs(), design);
    if (!forecast) return std::nullopt;
    slowest = later_of(slowest, *forecast);
  }
  return slowest;
}

}  // namespace

struct Tracker::State {
  struct Comparison {
    std::size_t arm;
    std::vector<RowTest> rows;
    PairCount pairs;
  };

  Design design;
  StopRule rule;
  std::vector<Comparison> comparisons;
};

Tracker::Tracker(const Design& design, const StopRule& rule, double start_up)
    : state_(std::make_unique<State>(State{design, rule, {}})) {
  for (std::size_t arm = 1; arm < design.arms.size(); ++arm) {
    state_->comparisons.push_back({arm, primary_tests(design, arm, start_up), {}});
  }
}

Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

void Tracker::add(const Pair& pair) {
  for (auto& [arm, rows, pairs] : state_->comparisons) {
    const auto first = values_in(pair, rows.front().series());
    if (!first) continue;
    for (RowTest& row : rows) row.add(pair);
    ++pairs.taken;
    if (first->baseline && first->arm) ++pairs.complete;
  }
}

std::vector<std::size_t> Tracker::active_arms() const {
  std::vector<std::size_t> arms{0};
  for (const auto& [arm, rows, pairs] : state_->comparisons) {
    if (!stop_reason(state_->design, state_->rule, rows, pairs)) arms.push_back(arm);
  }
  if (arms.size() == 1) arms.clear();
  return arms;
}

std::vector<ArmProgress> Tracker::progress() const {
  std::vector<ArmProgress> progress;
  for (const auto& [arm, rows, pairs] : state_->comparisons) {
    ArmProgress& so_far = progress.emplace_back(
        ArmProgress{.arm = arm,
                    .pairs = state_->rule.target ? pairs.complete : pairs.taken,
                    .rows = rows.size()});
    if (rows.size() == 1) {
      if (state_->design.fixed_pairs) continue;
      const stats::Finding finding = rows.front().finding();
      so_far.interval = as_ratios(finding.interval);
      so_far.forecast =
          forecast_for(finding, rows.front().test().sequential().pairs(), state_->design);
      continue;
    }
    std::vector<const RowTest*> open;
    for (const RowTest& row : rows) {
      if (needs_pairs(state_->design, state_->rule, row)) open.push_back(&row);
    }
    so_far.open_rows = open.size();
    so_far.forecast = slowest_forecast(state_->design, open);
  }
  return progress;
}

}  // namespace assay::experiment

#include "experiment/analysis/tracker.hpp"

#include "experiment/analysis/series.hpp"
#include "experiment/analysis/stop_rule.hpp"

namespace assay::experiment {

struct Tracker::State {
  struct Comparison {
    Series series;
    stats::Sequential test;
    PairCount pairs;
  };

  Design design;
  StopRule rule;
  std::vector<Comparison> comparisons;
};

Tracker::Tracker(const Design& design, const StopRule& rule)
    : state_(std::make_unique<State>(State{design, rule, {}})) {
  for (std::size_t arm = 1; arm < design.arms.size(); ++arm) {
    state_->comparisons.push_back(
        {Series{arm, 0, main_reduction(design, 0)}, stats::Sequential(test_settings(design, 0))});
  }
}

Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

void Tracker::add(const Pair& pair) {
  for (auto& [series, test, pairs] : state_->comparisons) {
    const auto values = values_in(pair, series);
    if (!values) continue;
    if (!state_->design.fixed_pairs) test.add(*values);
    ++pairs.taken;
    if (values->baseline && values->arm) ++pairs.complete;
  }
}

std::vector<std::size_t> Tracker::active_arms() const {
  std::vector<std::size_t> arms{0};
  for (const auto& [series, test, pairs] : state_->comparisons) {
    if (!stop_reason(state_->design, state_->rule, test, pairs)) arms.push_back(series.arm);
  }
  if (arms.size() == 1) arms.clear();
  return arms;
}

std::vector<Standing> Tracker::standings() const {
  std::vector<Standing> standings;
  for (const auto& [series, test, pairs] : state_->comparisons) {
    const stats::Finding finding{test.interval(), test.judgement()};
    standings.push_back({.arm = series.arm,
                         .pairs = state_->rule.target ? pairs.complete : pairs.taken,
                         .interval = as_ratios(finding.interval),
                         .forecast = forecast_for(finding, test.pairs(), state_->design)});
  }
  return standings;
}

}  // namespace assay::experiment

#include "stats/stalls.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/describe.hpp"

namespace assay::stats {
namespace {

constexpr double stall_factor = 1.5;

double cost_of(double value, bool higher_is_better) { return higher_is_better ? 1 / value : value; }

}  // namespace

bool arm_has_more(Counts events, Counts runs) {
  return events.arm * runs.baseline > events.baseline * runs.arm;
}

bool arm_proved_to_have_more(Counts events, Counts runs) {
  if (!arm_has_more(events, runs)) return false;
  constexpr double staked_on_arm = 0.925;
  const double share =
      static_cast<double>(runs.arm) / static_cast<double>(runs.arm + runs.baseline);
  return (static_cast<double>(events.arm) * std::log(staked_on_arm / share)) +
             (static_cast<double>(events.baseline) * std::log((1 - staked_on_arm) / (1 - share))) >=
         std::log(20.0);
}

bool Stalls::undo(Verdict verdict, double margin) const {
  return arm_has_more(stalled, runs) &&
         total > (verdict == Verdict::better ? std::exp(typical / 2) : 1 + margin);
}

std::size_t Stalls::pairs_to_look() const {
  return runs.arm == 0 || typical <= std::log(0.9) ? 0 : 30;
}

void StallCounter::add(const Pair& pair) {
  if (!pair.baseline || !pair.arm) return;
  const double baseline = cost_of(*pair.baseline, higher_is_better_);
  const double arm = cost_of(*pair.arm, higher_is_better_);
  baseline_total_ += baseline;
  arm_total_ += arm;
  log_ratios_.push_back(std::log(arm) - std::log(baseline));
}

Stalls StallCounter::stalls() const {
  std::vector<double>& all = log_ratios_;
  if (all.empty()) return {};
  std::sort(all.begin() + sorted_, all.end());
  std::inplace_merge(all.begin(), all.begin() + sorted_, all.end());
  sorted_ = std::ssize(all);
  const double typical = std::midpoint(all[(all.size() - 1) / 2], all[all.size() / 2]);
  const double reach = std::log(stall_factor);
  const auto below = std::ranges::lower_bound(all, typical - reach) - all.begin();
  const auto above = all.end() - std::ranges::upper_bound(all, typical + reach);
  return {.runs = {all.size(), all.size()},
          .stalled = {static_cast<std::size_t>(below), static_cast<std::size_t>(above)},
          .typical = typical,
          .total = arm_total_ / baseline_total_};
}

Stalls stalls_of_runs(std::span<const double> baseline, std::span<const double> arm,
                      bool higher_is_better) {
  if (baseline.empty() || arm.empty()) return {};
  struct Costs {
    double median;
    double mean;
    std::size_t stalled;
  };
  const auto costs_of = [&](std::span<const double> values) {
    std::vector<double> costs(values.begin(), values.end());
    for (double& cost : costs) cost = cost_of(cost, higher_is_better);
    const double middle = median_in_place(costs);
    const auto stalled =
        std::ranges::count_if(costs, [&](double cost) { return cost > stall_factor * middle; });
    return Costs{middle, mean(costs), static_cast<std::size_t>(stalled)};
  };
  const Costs before = costs_of(baseline);
  const Costs after = costs_of(arm);
  return {.runs = {baseline.size(), arm.size()},
          .stalled = {before.stalled, after.stalled},
          .typical = std::log(after.median / before.median),
          .total = after.mean / before.mean};
}

}  // namespace assay::stats

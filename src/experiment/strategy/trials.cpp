#include "experiment/strategy/trials.hpp"

#include <algorithm>
#include <cmath>

#include "experiment/analysis/proof.hpp"
#include "experiment/analysis/series.hpp"

namespace assay::experiment {

double Trial::median(std::size_t row) const {
  if (runs.empty()) return HUGE_VAL;
  std::vector<double> costs;
  costs.reserve(runs.size());
  for (const Costs& run : runs) costs.push_back(run.at(row));
  std::ranges::sort(costs);
  return (costs[(costs.size() - 1) / 2] + costs[costs.size() / 2]) / 2;
}

std::size_t Trials::rows() const { return rows_of(history_.design, 0).size(); }

const Setting& Trials::setting(std::size_t arm) const {
  return arm == 0 ? history_.tuning.value().space.baseline : history_.late_arms.at(arm - 1).setting;
}

Costs Trials::costs_of(const Run& run) const {
  Costs costs(rows(), HUGE_VAL);
  for (std::size_t row = 0; row < costs.size(); ++row) {
    const auto value = series_value(run, main_series(history_.design, run.arm, row));
    if (!value || !stats::is_measurable(*value)) continue;
    costs[row] =
        history_.design.metrics[row].higher_is_better ? -std::log(*value) : std::log(*value);
  }
  return costs;
}

double Trials::value_of(double cost, std::size_t row) const {
  return std::exp(history_.design.metrics.at(row).higher_is_better ? -cost : cost);
}

void Trials::add(const Run& run) {
  ++runs_;
  Trial& trial = trials_.at(run.arm);
  if (run.arm == 0) of_baseline_ |= run.non_finite;
  NonFinite together = of_baseline_;
  together |= run.non_finite;
  std::optional<Costs> costs;
  if (run.failure) {
    // The baseline's failures are the strategy's business.
    if (run.arm > 0) trial.failure = run.failure->cause;
  } else if (together != of_baseline_) {
    trial.failure = "printed nan or inf, which the baseline does not; --same says what must agree";
  } else {
    if (trial.runs.empty()) trial.elapsed = run.elapsed;
    costs = trial.runs.emplace_back(costs_of(run));
  }
  if (race_) race_->add(run.arm, costs);
}

// The finalists' own order is of all rows together, so in a table each row goes by its readings.
void Trials::begin_race() {
  std::vector<std::vector<std::size_t>> fields(rows(), history_.choices[0].arms);
  for (std::size_t row = 0; row < fields.size() && fields.size() > 1; ++row) {
    std::ranges::stable_sort(fields[row], {},
                             [&](std::size_t arm) { return trials_.at(arm).median(row); });
  }
  const std::size_t budget = history_.tuning.value().runs;
  race_.emplace(fields, budget - std::min(budget, runs_), history_.seed);
}

void Trials::follow() {
  for (std::size_t arm = trials_.size(); arm < history_.design.arms.size(); ++arm)
    trials_.emplace_back();
  for (const auto& [arm, build] : history_.builds) {
    if (build.failure && !trials_.at(arm).failure) trials_[arm].failure = build.failure;
  }
  const ScaleHistory& scale = history_.scales.at(0);
  for (;; ++blocks_) {
    if (!race_ && !history_.choices.empty() && history_.choices[0].after == blocks_) begin_race();
    if (blocks_ == scale.pairs.size()) break;
    const std::vector<Run>& runs = scale.pairs[blocks_].runs;
    if (runs.size() == 1) add(runs[0]);
    for (const Run& run : runs) {
      if (run.arm > 0 && has_wrong_output(run)) trials_[run.arm].failure = run.failure->cause;
    }
  }
  // A crash in a warm-up may be the watching's doing, and the next goes without it.
  std::map<std::size_t, int> failed_warmups;
  for (const Run& run : scale.failed_warmups) {
    if (run.arm > 0 && (++failed_warmups[run.arm] > 1 || has_wrong_output(run)))
      trials_[run.arm].failure = run.failure->cause;
  }
}

std::vector<std::size_t> Trials::order(std::size_t row) const {
  std::vector<std::size_t> order = race_ ? race_->order(row) : std::vector<std::size_t>();
  std::vector<std::pair<double, std::size_t>> others;
  for (std::size_t arm = 0; arm < trials_.size(); ++arm) {
    if (std::ranges::count(order, arm) == 0) others.emplace_back(trials_[arm].median(row), arm);
  }
  std::ranges::sort(others);
  for (const auto& [cost, arm] : others) order.push_back(arm);
  std::erase_if(order, [&](std::size_t arm) {
    return trials_[arm].failure || !std::isfinite(trials_[arm].median(row));
  });
  return order;
}

}  // namespace assay::experiment

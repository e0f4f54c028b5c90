#include "experiment/analysis/gate.hpp"

#include <algorithm>
#include <cmath>

#include "experiment/analysis/series.hpp"

namespace assay::experiment {
namespace {

bool is_harmful(const Doubts& doubts, double margin) {
  return stats::arm_has_more(doubts.failures, doubts.runs) ||
         (doubts.stalls.proved() && doubts.stalls.total > 1 + margin);
}

// Among many results some stray past the margin by chance alone. Each gets an allowance, from its
// own interval, that keeps that about as rare for all of them as it is for one.
double allowance_for(const Interval& interval, double comparisons) {
  if (!interval.low || !interval.high) return 0;
  return std::log(*interval.high / *interval.low) * std::log(comparisons) / 40;
}

bool estimate_is_bad(const Result& result, const Design& design, double alpha) {
  const bool higher_is_better = design.metrics[result.metric].higher_is_better;
  if (const auto& ratio = result.interval.ratio) {
    return std::log(higher_is_better ? 1 / *ratio : *ratio) >
           std::log1p(design.margin) +
               allowance_for(result.interval, (1 - design.confidence) / alpha);
  }
  if (!result.baseline_spread || !result.arm_spread) return false;
  const double baseline = result.baseline_spread->median;
  const double arm = result.arm_spread->median;
  return higher_is_better ? arm * (1 + design.margin) < baseline
                          : arm > baseline * (1 + design.margin);
}

// Whether a result that trips nothing still must not pass.
bool may_hide_regression(const Result& result, const History& history, const Doubts& doubts,
                         double alpha) {
  const Design& design = history.design;
  if (result.hold == Hold::reduction || result.hold == Hold::answers) return true;
  if (result.hold == Hold::stalls && doubts.stalls.total > 1 + design.margin) return true;
  if (result.hides_work && result.verdict != Verdict::better) return true;
  return !is_favourable(result.verdict) && estimate_is_bad(result, design, alpha);
}

}  // namespace

void apply_gate(Result& result, const History& history, const stats::Judgement& judgement,
                const Doubts& doubts, double alpha) {
  const Gate& gate = history.rule.gate;
  // A comparison that can still go on has not come out undecided.
  if (result.verdict == Verdict::undecided && !has_ended(result.stopped)) return;
  const auto listed = [&](Verdict verdict) {
    return std::ranges::count(gate.verdicts, verdict) > 0;
  };
  result.trips_gate =
      listed(result.verdict) || (result.verdict == Verdict::mixed && listed(Verdict::undecided)) ||
      (gate.regression && judgement.regression && result.hold != Hold::reduction) ||
      ((gate.regression || listed(Verdict::worse)) && is_harmful(doubts, history.design.margin));
  result.gate_undecided = gate.regression && !result.trips_gate && has_ended(result.stopped) &&
                          history.design.method != Method::betting_1 &&
                          may_hide_regression(result, history, doubts, alpha);
}

}  // namespace assay::experiment

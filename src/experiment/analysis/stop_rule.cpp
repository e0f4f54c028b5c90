#include "experiment/analysis/stop_rule.hpp"

#include <cmath>
#include <utility>

namespace assay::experiment {
namespace {

bool rule_is_met(const StopRule& rule, const stats::Sequential& test) {
  const stats::Judgement judgement = test.judgement();
  if (std::cmp_less(test.pairs(), rule.min_pairs)) return false;
  if (judgement.verdict == stats::Verdict::undecided) return false;
  if (rule.gate.regression && !judgement.regression && !judgement.no_regression) return false;
  return !rule.precision || test.narrower_than(2 * std::log1p(*rule.precision));
}

}  // namespace

std::optional<Stopped> stop_reason(const Design& design, const StopRule& rule,
                                   const stats::Sequential& test, PairCount pairs) {
  if (design.fixed_pairs) {
    if (std::cmp_less(pairs.taken, *design.fixed_pairs)) return std::nullopt;
    return Stopped::fixed;
  }
  if (rule.target) {
    if (std::cmp_less(pairs.complete, *rule.target)) return std::nullopt;
    return Stopped::cap;
  }
  if (rule_is_met(rule, test)) return Stopped::decided;
  if (std::cmp_less(pairs.taken, rule.max_pairs)) return std::nullopt;
  return Stopped::cap;
}

}  // namespace assay::experiment

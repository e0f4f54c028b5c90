#include "experiment/analysis/stop_rule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace assay::experiment {
namespace {

bool rule_is_met(const Design& design, const StopRule& rule, const RowTest& row) {
  if (!row.measurable()) return false;
  const stats::Sequential& test = row.test().sequential();
  const stats::Judgement judgement = test.judgement();
  if (std::cmp_less(test.pairs(), rule.min_pairs)) return false;
  if (judgement.verdict == stats::Verdict::undecided) return false;
  const Doubts doubts = row.doubts();
  const Ruling ruling = rule_on(judgement, doubts, design.margin);
  if (ruling.hold) return ruling.settled;
  const std::size_t fewest = std::min<std::size_t>(doubts.stalls.pairs_to_look(), rule.max_pairs);
  if (is_favourable(ruling.verdict) && doubts.runs.arm < fewest) return false;
  if (rule.gate.regression && !judgement.regression && !judgement.no_regression) return false;
  return !rule.precision || test.narrower_than(2 * std::log1p(*rule.precision));
}

}  // namespace

bool needs_pairs(const Design& design, const StopRule& rule, const RowTest& row) {
  if (!row.measurable()) return false;
  const stats::Judgement judgement = row.test().sequential().judgement();
  const bool beyond_timer =
      judgement.within_margin && judgement.verdict == stats::Verdict::undecided;
  return !beyond_timer && !rule_is_met(design, rule, row);
}

std::optional<Stopped> stop_reason(const Design& design, const StopRule& rule,
                                   std::span<const RowTest> rows, PairCount pairs) {
  if (rows.size() > 1 && std::ranges::none_of(rows, &RowTest::measurable))
    return Stopped::unmeasurable;
  if (design.fixed_pairs) {
    if (std::cmp_less(pairs.taken, *design.fixed_pairs)) return std::nullopt;
    return Stopped::fixed;
  }
  if (rule.target) {
    if (std::cmp_less(pairs.complete, *rule.target)) return std::nullopt;
    return Stopped::cap;
  }
  if (std::ranges::none_of(rows,
                           [&](const RowTest& row) { return needs_pairs(design, rule, row); }) &&
      std::ranges::any_of(rows,
                          [&](const RowTest& row) { return rule_is_met(design, rule, row); })) {
    return Stopped::decided;
  }
  if (std::cmp_less(pairs.taken, rule.max_pairs)) return std::nullopt;
  return Stopped::cap;
}

}  // namespace assay::experiment

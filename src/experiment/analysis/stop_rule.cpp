#include "experiment/analysis/stop_rule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace assay::experiment {
namespace {

bool rule_is_met(const StopRule& rule, const RowTest& row) {
  if (!row.measurable) return false;
  const stats::Sequential& test = row.test;
  const stats::Judgement judgement = test.judgement();
  if (std::cmp_less(test.pairs(), rule.min_pairs)) return false;
  if (judgement.verdict == stats::Verdict::undecided) return false;
  if (rule.gate.regression && !judgement.regression && !judgement.no_regression) return false;
  return !rule.precision || test.narrower_than(2 * std::log1p(*rule.precision));
}

}  // namespace

RowTest::RowTest(const Design& design, const Series& about, std::size_t rows)
    : series(about),
      test(test_settings(design, about.metric, rows)),
      sequential(!design.fixed_pairs) {}

void RowTest::add(const stats::Pair& pair) {
  measurable = measurable && is_measurable(pair);
  if (measurable && sequential) test.add(pair);
}

stats::Finding RowTest::finding() const {
  return measurable ? stats::Finding{test.interval(), test.judgement()} : stats::Finding{};
}

std::vector<RowTest> primary_tests(const Design& design, std::size_t arm) {
  const std::vector<std::size_t> rows = rows_of(design, 0);
  std::vector<RowTest> tests;
  tests.reserve(rows.size());
  for (const std::size_t row : rows) {
    tests.emplace_back(design, Series{arm, row, main_reduction(design, row)}, rows.size());
  }
  return tests;
}

bool needs_pairs(const StopRule& rule, const RowTest& row) {
  if (!row.measurable) return false;
  const stats::Judgement judgement = row.test.judgement();
  const bool beyond_timer =
      judgement.within_margin && judgement.verdict == stats::Verdict::undecided;
  return !beyond_timer && !rule_is_met(rule, row);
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
  if (std::ranges::none_of(rows, [&](const RowTest& row) { return needs_pairs(rule, row); }) &&
      std::ranges::any_of(rows, [&](const RowTest& row) { return rule_is_met(rule, row); })) {
    return Stopped::decided;
  }
  if (std::cmp_less(pairs.taken, rule.max_pairs)) return std::nullopt;
  return Stopped::cap;
}

}  // namespace assay::experiment

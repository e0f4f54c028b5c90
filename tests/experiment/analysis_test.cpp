#include "experiment/analysis/analysis.hpp"

#include <tuple>

#include <gmock/gmock.h>

#include "support/pairs.hpp"
#include "support/worked_examples.hpp"

namespace assay::experiment {
namespace {

// Every run gains a second rank, whose sample is 1 in both arms, and a second metric, a rate.
History with_ranks_and_a_rate(History history) {
  history.rule.max_pairs = static_cast<int>(history.scales[0].pairs.size());
  history.design.metrics.push_back({.name = "rate", .pattern = "(.*)", .higher_is_better = true});
  for (Pair& pair : history.scales[0].pairs) {
    for (auto& run : pair.runs) {
      const double time = run.metrics[0].max;
      run.metrics = {{2, 1, time, (1 + time) / 2, 1 + time, "s"},
                     {1, 1 / time, 1 / time, 1 / time, 1 / time, "B/s"}};
    }
  }
  return history;
}

void expect_no_finding(const Result& result) {
  EXPECT_EQ(result.verdict, Verdict::undecided);
  EXPECT_FALSE(result.interval.ratio || result.interval.low || result.interval.high);
  EXPECT_FALSE(result.trips_gate || result.beyond_margin);
  EXPECT_THAT(result.trace, testing::IsEmpty());
}

TEST(Analysis, TakesEachPairsOrderFromItsRuns) {
  History history = test::history_of(test::order_example());
  history.rule.max_pairs = 10;
  const Result result = analyse(history)[0];
  EXPECT_EQ(result.verdict, Verdict::equivalent);
  EXPECT_NEAR(result.interval.ratio.value(), 1.002424, 1e-6);
  EXPECT_NEAR(result.interval.low.value(), 0.989226, 1e-6);
}

TEST(Analysis, CountsFailuresAndKeepsThemOutOfTotalsAndSpreads) {
  const Result result = analyse(test::history_of(test::ties_and_failures_example()))[0];
  EXPECT_EQ(std::tuple(result.pairs, result.baseline_failures, result.arm_failures,
                       result.both_failed, result.values.size()),
            std::tuple(14U, 1U, 2U, 1U, 15U));
  EXPECT_DOUBLE_EQ(result.total_ratio.value(), 143.0 / 132);
  const Spread spread = result.arm_spread.value();
  EXPECT_EQ(std::tuple(spread.best, spread.median, spread.worst), std::tuple(10, 11, 12));
  EXPECT_EQ(result.unit, "s");
  EXPECT_EQ(result.trace.size(), 14U);
}

TEST(Analysis, GivesEachMetricItsMainRowAndTheExtremesOfSeveralSamples) {
  History history = with_ranks_and_a_rate(test::history_of(test::straggler_example()));
  history.design.reduce = Reduce::mean;
  std::vector<std::tuple<std::size_t, Reduce, bool, Verdict, bool>> rows;
  for (const Result& row : analyse(history)) {
    rows.emplace_back(row.metric, row.reduce, row.primary, row.verdict, row.single_samples);
    EXPECT_EQ(row.stopped, Stopped::decided);
    EXPECT_EQ(row.values.empty(), !row.primary);
  }
  EXPECT_THAT(rows,
              testing::ElementsAre(std::tuple(0U, Reduce::mean, true, Verdict::better, false),
                                   std::tuple(0U, Reduce::min, false, Verdict::undecided, false),
                                   std::tuple(0U, Reduce::max, false, Verdict::better, false),
                                   std::tuple(1U, Reduce::min, false, Verdict::better, true)));
  EXPECT_NEAR(analyse(history)[3].interval.ratio.value(), 1 / 0.896245, 1e-6);
}

TEST(Analysis, PrimaryRowsComeFirstAndAScaleNotBegunHasThem) {
  History history = test::history_of(test::straggler_example());
  history.scales.push_back({.scale = Scale{1, 2}});
  history.rule.gate.verdicts = {Verdict::better, Verdict::undecided};
  const auto results = analyse(history);
  ASSERT_EQ(results.size(), 2U);
  EXPECT_TRUE(results[0].trips_gate);
  EXPECT_TRUE(results[1].primary);
  EXPECT_EQ(results[1].scale, 1U);
  EXPECT_EQ(results[1].stopped, Stopped::unfinished);
  expect_no_finding(results[1]);
}

TEST(Analysis, SaysWhyAnUndecidedComparisonStopped) {
  History history = test::history_of(test::Noise::lognormal, 0, 30);
  history.rule.gate.verdicts = {Verdict::undecided};
  EXPECT_EQ(analyse(history)[0].stopped, Stopped::unfinished);
  EXPECT_GT(analyse(history)[0].forecast.value().likely, 30U);
  history.scales[0].halt = Halt::budget;
  EXPECT_EQ(analyse(history)[0].stopped, Stopped::budget);
  EXPECT_FALSE(analyse(history)[0].trips_gate);
  history.scales[0].halt.reset();
  history.scales[0].scale.reset();
  EXPECT_EQ(analyse(history)[0].stopped, Stopped::data);
  history.rule.max_pairs = 30;
  EXPECT_EQ(analyse(history)[0].stopped, Stopped::cap);
  EXPECT_TRUE(analyse(history)[0].trips_gate);
}

TEST(Analysis, TheFailureThatHaltsAScaleMakesNoVerdict) {
  auto values = test::Scenario(test::Noise::quiet, 0.5, 1).take(3);
  values.resize(8, {1, test::failed});
  History history = test::history_of(values);
  history.rule.gate = {.regression = true, .verdicts = {Verdict::worse, Verdict::undecided}};
  EXPECT_EQ(analyse(history)[0].verdict, Verdict::worse);
  history.scales[0].halt = Halt::failures;
  for (const Result& result : analyse(history)) {
    EXPECT_EQ(result.stopped, Stopped::failures);
    EXPECT_EQ(result.arm_failures, 5U);
    expect_no_finding(result);
  }
}

TEST(Analysis, AnArmThatHadStoppedKeepsItsVerdictWhenAnotherHalts) {
  History history = test::history_of(test::Noise::quiet, 0.5, 9);
  history.design.arms.emplace_back("c");
  history.scales[0].pairs.push_back({.runs = {test::run_of(0, 1), test::run_of(2, test::failed)}});
  history.scales[0].halt = Halt::failures;
  const auto results = analyse(history);
  EXPECT_EQ(results[0].verdict, Verdict::worse);
  EXPECT_EQ(results[0].stopped, Stopped::decided);
  EXPECT_EQ(results[1].stopped, Stopped::failures);
}

TEST(Analysis, FixedModeJudgesOnceAtItsLastPair) {
  History history = test::history_of(test::straggler_example());
  history.design.fixed_pairs = 9;
  expect_no_finding(analyse(history)[0]);
  history.scales[0].pairs.push_back(test::pair_of({}));
  const Result result = analyse(history)[0];
  EXPECT_EQ(result.stopped, Stopped::fixed);
  EXPECT_EQ(result.verdict, Verdict::better);
  EXPECT_NEAR(result.interval.low.value(), 0.750442, 1e-6);
  history.scales[0].pairs.push_back(test::pair_of({1, 9}));
  EXPECT_EQ(analyse(history)[0].interval.high, result.interval.high);
}

TEST(Analysis, ALongTraceIsThinnedAndEndsAtTheResult) {
  const Result result = analyse(test::history_of(test::Noise::lognormal, 0, 3000))[0];
  EXPECT_THAT(result.trace.size(), testing::AllOf(testing::Gt(60U), testing::Le(71U)));
  EXPECT_EQ(result.trace[49].pairs, 50U);
  EXPECT_EQ(result.trace.back().pairs, 3000U);
  EXPECT_EQ(result.trace.back().interval.low, result.interval.low);
}

TEST(Analysis, AZeroSpoilsOnlyItsOwnRow) {
  History history = with_ranks_and_a_rate(test::history_of(test::straggler_example()));
  history.scales[0].pairs[3].runs[1].metrics[0].min = 0;
  const auto results = analyse(history);
  EXPECT_EQ(results[0].verdict, Verdict::better);
  expect_no_finding(results[1]);
  EXPECT_THAT(results[1].warnings,
              testing::ElementsAre(testing::HasSubstr("the min of time was 0 for b in pair 4")));
}

}  // namespace
}  // namespace assay::experiment

#include "experiment/analysis/tracker.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "support/pairs.hpp"

namespace assay::experiment {
namespace {

/// Runs a tracker on one scenario until it stops, and keeps the pairs as a journal would.
History run_to_the_stop(test::Noise noise, double effect, const StopRule& rule,
                        const Design& design = test::two_arm_design()) {
  History history{.design = design, .rule = rule, .scales = {{.scale = Scale{}}}};
  test::Scenario scenario(noise, effect, 1);
  Tracker tracker(design, rule);
  while (!tracker.active_arms().empty()) {
    history.scales[0].pairs.push_back(test::pair_of(scenario.next()));
    tracker.add(history.scales[0].pairs.back());
  }
  return history;
}

Tracker replayed(const History& history, const StopRule& rule) {
  Tracker tracker(history.design, rule);
  for (const Pair& pair : history.scales[0].pairs) tracker.add(pair);
  return tracker;
}

double log_half_width(const Interval& interval) {
  return std::log(interval.high.value() / interval.low.value()) / 2;
}

TEST(Tracker, StopsAtTheFirstVerdictAtOrAfterTheMinimum) {
  const Result first = analyse(run_to_the_stop(test::Noise::quiet, 0.5, {}))[0];
  EXPECT_EQ(first.pairs, 8U);
  EXPECT_EQ(first.stopped, Stopped::decided);
  EXPECT_EQ(analyse(run_to_the_stop(test::Noise::quiet, 0.5, {.min_pairs = 13}))[0].pairs, 13U);
}

TEST(Tracker, RaisingTheCapExtendsAsIfNeverStopped) {
  const History capped = run_to_the_stop(test::Noise::bimodal, 0.02, {.max_pairs = 12});
  EXPECT_EQ(analyse(capped)[0].stopped, Stopped::cap);
  EXPECT_THAT(replayed(capped, capped.rule).active_arms(), testing::IsEmpty());

  const History unbroken = run_to_the_stop(test::Noise::bimodal, 0.02, {.max_pairs = 1000});
  Tracker resumed = replayed(capped, unbroken.rule);
  std::size_t next = 12;
  while (!resumed.active_arms().empty()) resumed.add(unbroken.scales[0].pairs.at(next++));
  EXPECT_EQ(next, unbroken.scales[0].pairs.size());
  EXPECT_EQ(resumed.progress()[0].interval.low, analyse(unbroken)[0].interval.low);
}

TEST(Tracker, PrecisionGoesOnUntilTheIntervalIsFirstThatNarrow) {
  const StopRule rule{.max_pairs = 5000, .precision = 0.01};
  EXPECT_THAT(replayed(run_to_the_stop(test::Noise::lognormal, 0.3, {}), rule).active_arms(),
              testing::ElementsAre(0, 1));
  History history = run_to_the_stop(test::Noise::lognormal, 0.3, rule);
  EXPECT_EQ(analyse(history)[0].stopped, Stopped::decided);
  EXPECT_LE(log_half_width(analyse(history)[0].interval), std::log(1.01));
  history.scales[0].pairs.pop_back();
  EXPECT_GT(log_half_width(analyse(history)[0].interval), std::log(1.01));
}

TEST(Tracker, ARegressionGateGoesOnUntilTheBadMarginIsSettled) {
  const StopRule gated{.max_pairs = 5000, .gate = {.regression = true}};
  const Result plain = analyse(run_to_the_stop(test::Noise::lognormal, 0.04, {}))[0];
  const Result slower = analyse(run_to_the_stop(test::Noise::lognormal, 0.04, gated))[0];
  EXPECT_GT(slower.pairs, plain.pairs);
  EXPECT_GT(slower.interval.low, 1.02);
  EXPECT_TRUE(slower.trips_gate);

  const Result slightly = analyse(run_to_the_stop(test::Noise::quiet, 0.012, gated))[0];
  EXPECT_LT(slightly.interval.high.value(), 1.02);
  EXPECT_FALSE(slightly.trips_gate);
}

TEST(Tracker, TheBadMarginIsTheLowerOneWhenHigherIsBetter) {
  const StopRule gated{.max_pairs = 5000, .gate = {.regression = true}};
  Design design = test::two_arm_design();
  design.metrics[0].higher_is_better = true;
  const Result higher = analyse(run_to_the_stop(test::Noise::lognormal, 0.04, gated, design))[0];
  EXPECT_EQ(higher.verdict, Verdict::better);
  EXPECT_EQ(higher.pairs,
            analyse(run_to_the_stop(test::Noise::lognormal, 0.04, {}, design))[0].pairs);
  EXPECT_FALSE(higher.trips_gate);
  EXPECT_TRUE(analyse(run_to_the_stop(test::Noise::lognormal, -0.04, gated, design))[0].trips_gate);
}

TEST(Tracker, FixedModeTakesExactlyItsPairsAndAllowsNoLook) {
  Design design = test::two_arm_design();
  design.fixed_pairs = 120;
  const History history = run_to_the_stop(test::Noise::quiet, 0.5, {}, design);
  const ArmProgress so_far = replayed(history, {}).progress()[0];
  EXPECT_EQ(so_far.pairs, 120U);
  EXPECT_FALSE(so_far.interval.ratio || so_far.interval.low || so_far.forecast);
}

TEST(Tracker, PairsInWhichBothFailedCountTowardsTheCap) {
  const History history = test::history_of(std::vector<stats::Pair>(3));
  EXPECT_THAT(replayed(history, {.max_pairs = 4}).active_arms(), testing::ElementsAre(0, 1));
  EXPECT_THAT(replayed(history, {.max_pairs = 3}).active_arms(), testing::IsEmpty());
}

TEST(Tracker, ADecidedArmLeavesAndTheRestKeepTheirShareOfTheError) {
  Design design = test::two_arm_design();
  design.arms.emplace_back("c");
  Tracker tracker(design, {});
  test::Scenario scenario(test::Noise::quiet, 0.5, 1);
  // For six pairs c ties with the baseline, which is no evidence; after that it loses every one.
  for (int taken = 0; !tracker.active_arms().empty(); ++taken) {
    const stats::Pair values = scenario.next();
    Pair pair{.runs = {test::run_of(2, taken < 6 ? values.baseline : values.arm),
                       test::run_of(0, values.baseline)}};
    if (tracker.active_arms()[1] == 1) pair.runs.push_back(test::run_of(1, values.arm));
    tracker.add(pair);
  }
  EXPECT_EQ(tracker.progress()[0].pairs, 9U);
  EXPECT_EQ(tracker.progress()[1].pairs, 15U);
}

TEST(Tracker, ScalesUnderOneGateShareTheError) {
  Design design = test::two_arm_design();
  design.scales_sharing_error = 4;
  EXPECT_EQ(analyse(run_to_the_stop(test::Noise::quiet, 0.5, {}, design))[0].pairs, 10U);
}

}  // namespace
}  // namespace assay::experiment

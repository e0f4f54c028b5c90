#include "stats/sequential.hpp"

#include <cmath>
#include <utility>

#include <gmock/gmock.h>

#include "support/scenarios.hpp"
#include "support/thrown.hpp"
#include "support/worked_examples.hpp"

namespace assay::stats {
namespace {

using test::ab;
using test::failed;
using test::Noise;

Sequential after(const std::vector<Pair>& pairs, const Settings& settings = {}) {
  Sequential sequential(settings);
  for (const Pair& pair : pairs) sequential.add(pair);
  return sequential;
}

std::size_t first_verdict_row(const std::vector<Pair>& pairs, const Settings& settings = {}) {
  Sequential sequential(settings);
  std::size_t row = 0;
  while (sequential.judgement().verdict == Verdict::undecided) sequential.add(pairs.at(row++));
  return row;
}

// The ratio, its two ends, and the log evidence for above and for below 1.
void expect_figures(const Sequential& sequential, const std::vector<double>& expected) {
  const Interval interval = sequential.interval();
  const std::vector figures{std::exp(interval.estimate.value()), std::exp(interval.low),
                            std::exp(interval.high),
                            Evidence(Side::above, 0, sequential.terms()).log(),
                            Evidence(Side::below, 0, sequential.terms()).log()};
  EXPECT_THAT(figures, testing::Pointwise(testing::DoubleNear(1e-6), expected));
}

// Calls `check` with 150 pairs of each kind of noise, for a few seeds.
template <typename Check>
void for_many_series(const Check& check) {
  for (std::size_t noise = 0; noise < test::noise_names.size(); ++noise) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      SCOPED_TRACE(testing::Message() << test::noise_names[noise] << ", seed " << seed);
      check(test::Scenario(static_cast<Noise>(noise), 0.03, seed).take(150));
    }
  }
}

const Settings one_scale{.two_scales = false};

TEST(Sequential, WorkedExampleWithAStraggler) {
  const Sequential sequential = after(test::straggler_example());
  EXPECT_EQ(sequential.judgement().verdict, Verdict::better);
  EXPECT_TRUE(sequential.judgement().beyond_margin);
  EXPECT_EQ(first_verdict_row(test::straggler_example()), 8U);
  expect_figures(sequential, {0.896245, 0.624576, 0.916500, -2.697466, 4.255247});
  expect_figures(after(test::straggler_example(), one_scale),
                 {0.896245, 0.624492, 0.916504, -2.697466, 4.255247});
}

TEST(Sequential, WorkedExampleWithAnOrderEffect) {
  const Sequential sequential = after(test::order_example());
  EXPECT_EQ(sequential.judgement().verdict, Verdict::equivalent);
  EXPECT_EQ(first_verdict_row(test::order_example()), 8U);
  expect_figures(sequential, {1.002424, 0.989226, 1.015227, -0.803904, -1.306927});
  expect_figures(after(test::order_example(), one_scale),
                 {1.002424, 0.989329, 1.015227, -0.847647, -1.346835});
}

TEST(Sequential, WorkedExampleWithTiesAndFailures) {
  const Sequential sequential = after(test::ties_and_failures_example());
  EXPECT_EQ(sequential.pairs(), 14U);
  EXPECT_EQ(sequential.judgement().verdict, Verdict::worse);
  EXPECT_FALSE(sequential.judgement().beyond_margin);
  EXPECT_EQ(first_verdict_row(test::ties_and_failures_example()), 15U);
  // The timer's step is the floor of every scale here, so the two methods agree.
  expect_figures(sequential, {1.1, 1.0, 1.244322, 3.761211, -2.667326});
  expect_figures(after(test::ties_and_failures_example(), one_scale),
                 {1.1, 1.0, 1.244322, 3.761211, -2.667326});
}

TEST(Sequential, ScalesThatRefuteEachOtherLeaveAnIntervalBetweenThem) {
  auto pairs = test::Scenario(Noise::quiet, 0, 1).take(20'000);
  for (std::size_t i = 0; i < pairs.size(); i += 3) *pairs[i].arm *= 1.3;
  const Interval interval = after(pairs).interval();
  EXPECT_LT(interval.low, interval.high);
  EXPECT_GE(interval.estimate.value(), interval.low);
  EXPECT_LE(interval.estimate.value(), interval.high);
}

TEST(Sequential, SwappingTheArmsInvertsTheInterval) {
  for_many_series([](std::vector<Pair> pairs) {
    const Interval plain = after(pairs).interval();
    for (Pair& pair : pairs) pair = {pair.arm, pair.baseline, !pair.baseline_first};
    const Interval swapped = after(pairs).interval();
    EXPECT_NEAR(swapped.low, -plain.high, 1e-9);
    EXPECT_NEAR(swapped.high, -plain.low, 1e-9);
    EXPECT_NEAR(swapped.estimate.value(), -plain.estimate.value(), 1e-9);
  });
}

TEST(Sequential, TheUnitChangesNothing) {
  for_many_series([](std::vector<Pair> pairs) {
    const Interval plain = after(pairs).interval();
    for (Pair& pair : pairs) {
      if (pair.baseline) *pair.baseline *= 3.7e9;
      if (pair.arm) *pair.arm *= 3.7e9;
    }
    const Interval scaled = after(pairs).interval();
    EXPECT_NEAR(scaled.low, plain.low, 1e-6);
    EXPECT_NEAR(scaled.high, plain.high, 1e-6);
    EXPECT_NEAR(scaled.estimate.value(), plain.estimate.value(), 1e-6);
  });
}

TEST(Sequential, EveryLookAgreesWithTheIntervalAndLeavesNoTrace) {
  for_many_series([](const std::vector<Pair>& pairs) {
    Sequential watched({});
    for (const Pair& pair : pairs) {
      watched.add(pair);
      const Interval interval = watched.interval();
      ASSERT_EQ(watched.narrower_than(0.06), interval.high - interval.low <= 0.06);
      ASSERT_EQ(watched.judgement().beyond_margin, judge(interval, 0, {}).beyond_margin);
      ASSERT_EQ(watched.judgement().within_margin, judge(interval, 0, {}).within_margin);
      ASSERT_GE(interval.estimate.value_or(interval.low), interval.low);
      ASSERT_LE(interval.estimate.value_or(interval.high), interval.high);
    }
    EXPECT_EQ(watched.interval().low, after(pairs).interval().low);
    EXPECT_EQ(watched.interval().high, after(pairs).interval().high);
  });
}

TEST(Sequential, TheClearestEffectNeedsEightPairsAndMoreWhenTheErrorIsShared) {
  const auto pairs = test::Scenario(Noise::quiet, 9, 1).take(20);
  EXPECT_EQ(first_verdict_row(pairs), 8U);
  EXPECT_EQ(first_verdict_row(pairs, {.alpha = shared_alpha(0.95, 2)}), 9U);
  EXPECT_EQ(first_verdict_row(pairs, {.alpha = shared_alpha(0.95, 5)}), 10U);
  const Interval at_seven = after({pairs.begin(), pairs.begin() + 7}).interval();
  EXPECT_EQ(at_seven.low, -infinity);
  EXPECT_EQ(at_seven.high, infinity);
}

TEST(Sequential, ConstantValuesAreEquivalentOnlyWhenExact) {
  const std::vector<Pair> pairs(200, {5, 5, ab});
  const Judgement timed = after(pairs).judgement();
  EXPECT_EQ(timed.verdict, Verdict::undecided);
  EXPECT_TRUE(timed.within_margin && timed.coarse_timer);
  EXPECT_EQ(after(pairs, {.exact = true}).judgement().verdict, Verdict::equivalent);
}

TEST(Sequential, RoundingErrorDoesNotPassForAFineTimer) {
  std::vector<Pair> pairs(20, {0.3, 0.3, ab});
  pairs[3].arm = 0.3 * (1 + 1e-15);
  EXPECT_EQ(after(pairs).judgement().verdict, Verdict::undecided);
}

TEST(Sequential, HigherIsBetterSwapsTheVerdictButNotTheRatio) {
  const Sequential sequential = after(test::straggler_example(), {.higher_is_better = true});
  EXPECT_EQ(sequential.judgement().verdict, Verdict::worse);
  EXPECT_TRUE(sequential.judgement().regression);
  EXPECT_NEAR(std::exp(sequential.interval().high), 0.916500, 1e-6);
}

TEST(Sequential, AFailedRunLosesInEitherDirection) {
  for (const bool higher_is_better : {false, true}) {
    const Settings settings{.higher_is_better = higher_is_better};
    const Sequential lost = after(std::vector<Pair>(8, {1, failed, ab}), settings);
    EXPECT_EQ(lost.judgement().verdict, Verdict::worse);
    EXPECT_EQ(lost.interval().estimate, std::nullopt);
    EXPECT_EQ(lost.interval().low, higher_is_better ? -infinity : infinity);
    EXPECT_FALSE(lost.narrower_than(1));
    EXPECT_EQ(after(std::vector<Pair>(8, {failed, 1, ab}), settings).judgement().verdict,
              Verdict::better);
  }
}

TEST(Sequential, WithoutACoinNoOrderEffectIsTakenOut) {
  const auto pairs = test::order_example();
  const double plain = std::log(100.19 / 100.77);
  EXPECT_NEAR(after(pairs, {.randomised = false}).terms()[6].log_ratio, plain, 1e-12);
  EXPECT_NEAR(after(pairs).terms()[6].log_ratio, 0.004981, 1e-6);
}

TEST(Sequential, RefusesAValueThatHasNoLogAndKeepsItsState) {
  Sequential sequential = after(test::straggler_example());
  for (const double value : {0.0, -1.0, std::nan(""), infinity}) {
    EXPECT_THAT(test::thrown([&] { sequential.add({1, value, ab}); }),
                testing::StartsWith("2: a ratio needs positive values"));
  }
  EXPECT_EQ(sequential.pairs(), 8U);
}

void expect_no_overflow(std::size_t pairs, double widest) {
  const Sequential sequential = after(test::Scenario(Noise::lognormal, 0.3, 1).take(pairs));
  const Interval interval = sequential.interval();
  EXPECT_EQ(sequential.judgement().verdict, Verdict::worse);
  EXPECT_LT(interval.low, std::log(1.3));
  EXPECT_GT(interval.high, std::log(1.3));
  EXPECT_LT(interval.high - interval.low, widest);
  EXPECT_TRUE(std::isfinite(Evidence(Side::above, 0, sequential.terms()).log()));
}

TEST(Sequential, EvidenceBeyondADoublesRangeDoesNotOverflow) { expect_no_overflow(10'000, 0.01); }
TEST(SlowSequential, AMillionPairsDoNotOverflow) { expect_no_overflow(1'000'000, 0.001); }

}  // namespace
}  // namespace assay::stats

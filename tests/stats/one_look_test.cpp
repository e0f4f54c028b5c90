#include "stats/one_look.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "stats/critical.hpp"
#include "stats/shift.hpp"
#include "support/scenarios.hpp"
#include "support/worked_examples.hpp"

namespace assay::stats {
namespace {

using test::ab;
using test::failed;
using test::Noise;
using Runs = std::vector<std::optional<double>>;

void expect_ratios(const Interval& interval, double ratio, double low, double high) {
  EXPECT_NEAR(std::exp(interval.estimate.value()), ratio, 1e-6);
  EXPECT_NEAR(std::exp(interval.low), low, 1e-6);
  EXPECT_NEAR(std::exp(interval.high), high, 1e-6);
}

void expect_order_statistics(const Interval& interval, std::vector<double> all, std::size_t k) {
  std::ranges::sort(all);
  EXPECT_EQ(interval.low, all[k]);
  EXPECT_EQ(interval.high, all[all.size() - 1 - k]);
  EXPECT_EQ(interval.estimate, (all[(all.size() - 1) / 2] + all[all.size() / 2]) / 2);
}

TEST(Critical, MatchesThePrintedTables) {
  EXPECT_EQ(signed_rank_critical(0, 0.05), std::nullopt);
  EXPECT_EQ(signed_rank_critical(5, 0.05), std::nullopt);
  EXPECT_EQ(signed_rank_critical(6, 0.05), 0U);
  EXPECT_EQ(signed_rank_critical(8, 0.05), 3U);
  EXPECT_EQ(signed_rank_critical(30, 0.05), 137U);
  EXPECT_EQ(signed_rank_critical(50, 0.01), 373U);
  EXPECT_EQ(sign_critical(5, 0.05), std::nullopt);
  EXPECT_EQ(sign_critical(6, 0.05), 0U);
  EXPECT_EQ(sign_critical(100, 0.05), 39U);
  EXPECT_EQ(rank_sum_critical(3, 4, 0.05), std::nullopt);
  EXPECT_EQ(rank_sum_critical(8, 8, 0.05), 13U);
  EXPECT_EQ(rank_sum_critical(20, 10, 0.05), 55U);
  EXPECT_EQ(rank_sum_critical(20, 20, 0.01), 105U);
  EXPECT_NEAR(student_critical(9, 0.05), 2.262157, 1e-6);
}

TEST(Critical, TheExactValuesMeetTheNormalOnes) {
  const auto signed_rank_z = [](std::size_t pairs) {
    const auto n = static_cast<double>(pairs);
    return (n * (n + 1) / 4 - static_cast<double>(signed_rank_critical(pairs, 0.05).value())) /
           std::sqrt(n * (n + 1) * (2 * n + 1) / 24);
  };
  EXPECT_NEAR(signed_rank_z(1000), 1.96, 0.001);
  EXPECT_NEAR(signed_rank_z(1001), 1.96, 0.001);
  for (const auto& [m, n] : {std::pair(50U, 50U), {50U, 300U}, {50U, 10'000U}, {51U, 51U}}) {
    const double z = (m * n / 2.0 - static_cast<double>(rank_sum_critical(m, n, 0.05).value())) /
                     std::sqrt(1.0 * m * n * (m + n + 1) / 12);
    EXPECT_NEAR(z, 1.96, 0.012) << m << " and " << n;
  }
}

TEST(Shift, CountingGivesWhatSortingEveryCombinationGives) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    std::vector<double> from;
    std::vector<double> to;
    const Noise noise = seed % 2 == 0 ? Noise::ties : Noise::straggler;
    for (const Pair& pair : test::Scenario(noise, 0, seed).take(9 + seed)) {
      from.push_back(std::log(pair.baseline.value()));
      to.push_back(std::log(pair.arm.value()));
    }
    if (seed % 3 == 0) to.push_back(infinity);
    std::vector<double> means;
    std::vector<double> differences;
    for (std::size_t i = 0; i < to.size(); ++i) {
      for (std::size_t j = i; j < to.size(); ++j) means.push_back((to[i] + to[j]) / 2);
      for (const double value : from) differences.push_back(to[i] - value);
    }
    expect_order_statistics(centre_interval(to, seed), means, seed);
    expect_order_statistics(shift_interval(from, to, seed), differences, seed);
  }
}

TEST(Shift, OppositeInfinitiesDoNotCancel) {
  std::vector<double> values(50, infinity);
  values.resize(100, -infinity);
  const Interval interval = centre_interval(values, signed_rank_critical(100, 0.05).value());
  EXPECT_EQ(interval.low, -infinity);
  EXPECT_EQ(interval.high, infinity);
}

TEST(Fixed, WorkedExample) {
  const auto pairs = test::straggler_example();
  expect_ratios(compare_fixed(pairs, {}).interval, 0.898945, 0.750442, 0.913880);
  // The p-value is the least error rate at which there is a verdict.
  EXPECT_EQ(compare_fixed(pairs, {.alpha = 0.0078125}).judgement.verdict, Verdict::better);
  EXPECT_EQ(compare_fixed(pairs, {.alpha = 0.0078124}).judgement.verdict, Verdict::undecided);
}

TEST(Fixed, NeedsSixPairs) {
  std::vector<Pair> pairs(5, {10, 20, ab});
  pairs.push_back({failed, failed, ab});
  EXPECT_EQ(compare_fixed(pairs, {}).interval.low, -infinity);
  pairs.push_back({10, 20, ab});
  EXPECT_EQ(compare_fixed(pairs, {}).judgement.verdict, Verdict::worse);
}

TEST(Fixed, ProvesEquivalenceOnlyWithAFineTimerOrAnExactCount) {
  const auto quiet = test::Scenario(Noise::quiet, 0, 1).take(30);
  EXPECT_EQ(compare_fixed(quiet, {}).judgement.verdict, Verdict::equivalent);
  const std::vector<Pair> constant(30, {5, 5, ab});
  EXPECT_EQ(compare_fixed(constant, {}).judgement.verdict, Verdict::undecided);
  EXPECT_EQ(compare_fixed(constant, {.exact = true}).judgement.verdict, Verdict::equivalent);
}

TEST(Fixed, ACoarseTimerGetsTheTInterval) {
  std::vector<Pair> pairs(5, {10, 10, ab});
  pairs.resize(10, {10, 11, ab});
  // Half the log-ratios are ln 1.1, so their mean's standard error is a sixth of that.
  const double reach = 2.262157 / 6;
  expect_ratios(compare_fixed(pairs, {}).interval, std::sqrt(1.1), std::pow(1.1, 0.5 - reach),
                std::pow(1.1, 0.5 + reach));
}

TEST(Fixed, RoundedReadingsThatAgreeStillLeaveDoubt) {
  const Interval interval = compare_fixed(std::vector<Pair>(6, {10, 11, ab}), {}).interval;
  EXPECT_LT(std::exp(interval.low), 1.06);
  EXPECT_GT(std::exp(interval.high), 1.14);
}

TEST(Fixed, ACoarseTimerDoesNotDropLostPairs) {
  std::vector<Pair> pairs(12, {11, 10, ab});
  pairs.resize(16, {11, failed, ab});
  const Finding finding = compare_fixed(pairs, {});
  EXPECT_EQ(finding.judgement.verdict, Verdict::undecided);
  EXPECT_EQ(finding.interval.high, infinity);
}

TEST(Fixed, FailuresLeaveAnEndUnboundedRatherThanHuge) {
  auto pairs = test::Scenario(Noise::quiet, 0.5, 1).take(8);
  pairs[2].arm = failed;
  const Finding finding = compare_fixed(pairs, {});
  EXPECT_EQ(finding.judgement.verdict, Verdict::worse);
  EXPECT_NEAR(std::exp(finding.interval.low), 1.5, 0.05);
  EXPECT_EQ(finding.interval.high, infinity);
}

TEST(Fixed, FailuresOnBothSidesDoNotCancelIntoEquivalence) {
  std::vector<Pair> pairs = test::Scenario(Noise::quiet, 0, 1).take(100);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    (i % 2 == 0 ? pairs[i].arm : pairs[i].baseline) = failed;
  }
  const Finding finding = compare_fixed(pairs, {});
  EXPECT_EQ(finding.judgement.verdict, Verdict::undecided);
  EXPECT_EQ(finding.interval.estimate, std::nullopt);
  EXPECT_EQ(finding.interval.low, -infinity);
  EXPECT_EQ(finding.interval.high, infinity);
}

TEST(Fixed, TakesMorePairsThanItsCombinationsWouldFitInMemory) {
  const auto pairs = test::Scenario(Noise::lognormal, 0.05, 1).take(200'000);
  const Interval interval = compare_fixed(pairs, {}).interval;
  EXPECT_NEAR(std::exp(interval.low), 1.05, 0.001);
  EXPECT_NEAR(std::exp(interval.high), 1.05, 0.001);
}

TEST(Unpaired, WorkedExample) {
  Runs baseline;
  Runs arm;
  for (const Pair& pair : test::straggler_example()) {
    baseline.push_back(pair.baseline);
    arm.push_back(pair.arm);
  }
  const Finding finding = compare_unpaired(baseline, arm, {});
  expect_ratios(finding.interval, 0.900803, 0.874521, 0.919403);
  EXPECT_EQ(finding.judgement.verdict, Verdict::better);
}

TEST(Unpaired, FailedRunsRankLast) {
  const Finding finding = compare_unpaired(Runs{1.0, 1.1, 1.25, 1.3}, Runs(5, failed), {});
  EXPECT_EQ(finding.judgement.verdict, Verdict::worse);
  EXPECT_EQ(finding.interval.estimate, std::nullopt);
  EXPECT_EQ(compare_unpaired(Runs(9, failed), Runs(9, failed), {}).interval.high, infinity);
}

TEST(Unpaired, ACoarseTimerWidensTheIntervalByAStep) {
  expect_ratios(compare_unpaired(Runs(9, 10), Runs(9, 11), {}).interval, 1.1, 1.0, 1.21);
}

}  // namespace
}  // namespace assay::stats

#include "stats/forecast.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "stats/sequential.hpp"
#include "support/scenarios.hpp"

namespace assay::stats {
namespace {

using test::Noise;

// The median pairs that experiments on fresh noise take to prove that effect's direction.
double median_pairs_taken(Noise noise, double effect) {
  std::vector<std::size_t> taken;
  for (std::uint64_t seed = 1; seed <= 101; ++seed) {
    test::Scenario scenario(noise, effect, seed);
    Sequential sequential({.margin = 0});
    while (sequential.judgement().verdict == Verdict::undecided) sequential.add(scenario.next());
    taken.push_back(sequential.pairs());
  }
  std::ranges::sort(taken);
  return static_cast<double>(taken[50]);
}

// Under heavy tails a few hundred pairs misjudge the noise itself, so this gives it many.
void expect_honest_prediction(Noise noise, const std::vector<double>& effects,
                              double most_excess = 1.6) {
  const auto predicted = pairs_to_detect(test::Scenario(noise, 0, 7).take(10'000), effects, {});
  for (std::size_t i = 0; i < effects.size(); ++i) {
    const auto pairs = static_cast<double>(predicted[i].value());
    const double taken = median_pairs_taken(noise, effects[i]);
    fmt::print("needed: {:<10} effect {:<5} predicted {:<6} taken {}\n",
               test::noise_names[static_cast<std::size_t>(noise)], effects[i], pairs, taken);
    EXPECT_GT(pairs, taken / 1.6);
    EXPECT_LT(pairs, taken * most_excess);
  }
}

TEST(Forecast, ScalesWithTheSquareOfTheWidth) {
  const auto result = forecast(40, {0.005, -0.025, 0.035}, 0.02).value();
  EXPECT_EQ(result.likely, 200U);       // 40 × (0.03 / 0.0148)² = 164
  EXPECT_EQ(result.pessimistic, 400U);  // 40 × (0.03 / 0.0099)² = 367
}

TEST(Forecast, AlwaysExceedsThePairsTaken) {
  EXPECT_EQ(forecast(100, {0.02, -0.001, 0.041}, 0.02).value().likely, 200U);
  EXPECT_EQ(forecast(95, {0.02, -0.0001, 0.0401}, 0.02).value().likely, 100U);
}

TEST(Forecast, NeedsTwentyPairsABoundedIntervalAndAMargin) {
  EXPECT_FALSE(forecast(19, {0.0, -0.1, 0.1}, 0.02));
  EXPECT_TRUE(forecast(20, {0.0, -0.1, 0.1}, 0.02));
  EXPECT_FALSE(forecast(20, {0.0, -0.1, infinity}, 0.02));
  EXPECT_FALSE(forecast(20, {0.0, -0.1, 0.1}, 0));
}

TEST(PairsToDetect, MatchesExperimentsOnFreshNoise) {
  expect_honest_prediction(Noise::lognormal, {0.01, 0.02, 0.05, 0.1});
  expect_honest_prediction(Noise::orderquiet, {0.01});
  // Coarse readings are rounded again once the effect is added, so the prediction errs high.
  expect_honest_prediction(Noise::ties, {0.02, 0.05}, 2.5);
}

TEST(SlowPairsToDetect, ExtrapolatesHonestlyPastWhatItRehearses) {
  expect_honest_prediction(Noise::lognormal, {0.003, 0.01});
  expect_honest_prediction(Noise::straggler, {0.02, 0.05, 0.1});
  expect_honest_prediction(Noise::straggler2, {0.02, 0.05, 0.1});
}

TEST(PairsToDetect, ConstantReadingsPromiseNothingUnlessTheyAreExact) {
  const std::vector<Pair> constant(30, {5, 5});
  const std::vector effects{0.01};
  EXPECT_EQ(pairs_to_detect(constant, effects, {})[0], std::nullopt);
  EXPECT_EQ(pairs_to_detect(constant, effects, {.exact = true})[0], 9U);
}

}  // namespace
}  // namespace assay::stats

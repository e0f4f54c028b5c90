#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>
#include <string>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "stats/one_look.hpp"
#include "stats/sequential.hpp"
#include "support/scenarios.hpp"

namespace assay::stats {
namespace {

using test::Noise;

constexpr int experiments = 2000;
constexpr std::uint64_t other_seeds = 1'000'001;

/// In percent of experiments, but for the pairs.
struct Rates {
  double better = 0;
  double worse = 0;
  double equivalent = 0;
  double undecided = 0;
  double coverage = 0;
  double mean_pairs = 0;
};

struct Row {
  Noise noise;
  double effect;
  Rates expected;
  double most_mean_pairs = 100;
};

std::string name_of(Noise noise, double effect) {
  return fmt::format("{}_{}{:.0f}", test::noise_names[static_cast<std::size_t>(noise)],
                     effect < 0 ? "minus" : "", std::abs(effect) * 100);
}

std::ostream& operator<<(std::ostream& out, const Row& row) {
  return out << name_of(row.noise, row.effect);
}

// Each experiment stops at its first verdict, or at the cap.
Rates simulate(Noise noise, double effect, std::uint64_t first_seed, int cap = 100,
               const Settings& settings = {}) {
  constexpr double share = 100.0 / experiments;
  Rates rates;
  std::map<Verdict, double> verdicts;
  for (std::uint64_t seed = first_seed; seed < first_seed + experiments; ++seed) {
    test::Scenario scenario(noise, effect, seed);
    Sequential sequential(settings);
    int taken = 0;
    for (; taken < cap && sequential.judgement().verdict == Verdict::undecided; ++taken) {
      sequential.add(scenario.next());
    }
    const auto refuted = [&](Side side) {
      return Evidence(side, std::log1p(effect), sequential.terms()).reaches(40);
    };
    verdicts[sequential.judgement().verdict] += share;
    if (!refuted(Side::above) && !refuted(Side::below)) rates.coverage += share;
    rates.mean_pairs += static_cast<double>(taken) / experiments;
  }
  rates.better = verdicts[Verdict::better];
  rates.worse = verdicts[Verdict::worse];
  rates.equivalent = verdicts[Verdict::equivalent];
  rates.undecided = verdicts[Verdict::undecided];
  fmt::print(
      "rates: {:<18} cap {:<4} better {:5.1f}  worse {:5.1f}  equivalent {:5.1f}  undecided {:5.1f}"
      "  coverage {:5.1f}  pairs {:6.2f}\n",
      name_of(noise, effect), cap, rates.better, rates.worse, rates.equivalent, rates.undecided,
      rates.coverage, rates.mean_pairs);
  return rates;
}

void expect_honest(const Rates& rates, double effect) {
  const double false_verdicts = (effect >= 0 ? rates.better : 0) + (effect <= 0 ? rates.worse : 0) +
                                (std::abs(effect) >= 0.02 ? rates.equivalent : 0);
  EXPECT_LE(false_verdicts, 5.0);
  EXPECT_GE(rates.coverage, 95.0);
}

// The expected rates are those of an independent implementation of the bet at one scale.
const std::array acceptance_table{
    Row{Noise::lognormal, 0, {1.6, 1.1, 0.6, 96.8, 97.3, 97.90}},
    Row{Noise::straggler, 0, {1.1, 1.7, 0.0, 97.2, 97.2, 98.17}},
    Row{Noise::drift, 0, {1.4, 1.2, 20.7, 76.7, 97.3, 94.56}},
    Row{Noise::bimodal, 0, {1.8, 1.4, 6.4, 90.4, 96.8, 96.54}},
    Row{Noise::orderquiet, 0, {1.0, 0.7, 98.3, 0.0, 98.3, 24.70}},
    Row{Noise::ties, 0, {1.4, 1.0, 0.0, 97.5, 97.5, 98.64}},
    Row{Noise::variance, 0, {1.4, 1.2, 0.0, 97.4, 97.4, 97.94}},
    Row{Noise::timeout, 0, {1.2, 1.3, 0.0, 97.5, 97.5, 97.99}},
    Row{Noise::lognormal, 0.02, {0.2, 39.2, 0.0, 60.5, 99.4, 81.95}},
    Row{Noise::lognormal, 0.05, {0.0, 100.0, 0.0, 0.0, 99.5, 26.83}, 28.5},
    Row{Noise::lognormal, -0.1, {100.0, 0.0, 0.0, 0.0, 99.6, 10.22}},
    Row{Noise::lognormal, 0.3, {0.0, 100.0, 0.0, 0.0, 99.4, 8.00}},
    Row{Noise::straggler, 0.1, {0.1, 58.7, 0.0, 41.2, 99.7, 69.73}},
    Row{Noise::straggler, 0.3, {0.0, 99.9, 0.0, 0.1, 99.8, 26.52}, 28.5},
    Row{Noise::drift, 0.05, {0.0, 100.0, 0.0, 0.0, 99.7, 18.71}},
    Row{Noise::bimodal, 0.05, {0.0, 91.8, 0.0, 8.2, 99.5, 42.63}},
    Row{Noise::orderquiet, 0.02, {0.0, 99.3, 0.7, 0.0, 99.2, 20.72}, 22},
    Row{Noise::ties, 0.05, {0.0, 99.8, 0.0, 0.1, 99.8, 30.03}},
    Row{Noise::quiet, 0, {0.8, 0.5, 98.7, 0.0, 98.5, 12.82}}};

class Acceptance : public testing::TestWithParam<Row> {};

TEST_P(Acceptance, HasAtMostFivePercentFalseVerdicts) {
  const Rates rates = simulate(GetParam().noise, GetParam().effect, 1);
  expect_honest(rates, GetParam().effect);
  EXPECT_LE(rates.mean_pairs, GetParam().most_mean_pairs);
}

TEST_P(Acceptance, AtOneScaleMatchesTheReference) {
  const auto& [noise, effect, expected, most_mean_pairs] = GetParam();
  const Rates rates = simulate(noise, effect, 1, 100, {.two_scales = false});
  EXPECT_NEAR(rates.better, expected.better, 0.3);
  EXPECT_NEAR(rates.worse, expected.worse, 0.3);
  EXPECT_NEAR(rates.equivalent, expected.equivalent, 0.3);
  EXPECT_NEAR(rates.undecided, expected.undecided, 0.3);
  EXPECT_NEAR(rates.coverage, expected.coverage, 0.3);
  EXPECT_NEAR(rates.mean_pairs, expected.mean_pairs, 0.2);
  expect_honest(rates, effect);
  EXPECT_LE(rates.mean_pairs, most_mean_pairs);
}
INSTANTIATE_TEST_SUITE_P(Table, Acceptance, testing::ValuesIn(acceptance_table),
                         testing::PrintToStringParamName());

class SlowAcceptance : public Acceptance {};

TEST_P(SlowAcceptance, HoldsOnOtherSeeds) {
  const Rates rates = simulate(GetParam().noise, GetParam().effect, other_seeds);
  expect_honest(rates, GetParam().effect);
  EXPECT_LE(rates.mean_pairs, GetParam().most_mean_pairs);
}
INSTANTIATE_TEST_SUITE_P(SlowTable, SlowAcceptance, testing::ValuesIn(acceptance_table),
                         testing::PrintToStringParamName());

class Power : public testing::TestWithParam<Row> {};

TEST_P(Power, ADirectionIsProvedInTheExpectedPairs) {
  const Row& row = GetParam();
  const Rates rates =
      simulate(row.noise, row.effect, 1, 5000, {.margin = row.effect == 0 ? 0.02 : 0});
  EXPECT_NEAR(rates.mean_pairs, row.expected.mean_pairs, 0.05 * row.expected.mean_pairs);
}
INSTANTIATE_TEST_SUITE_P(Table, Power,
                         testing::Values(Row{Noise::lognormal, 0.02, {.mean_pairs = 144}},
                                         Row{Noise::lognormal, 0.05, {.mean_pairs = 27.2}},
                                         Row{Noise::lognormal, 0.1, {.mean_pairs = 11.3}},
                                         Row{Noise::straggler, 0.1, {.mean_pairs = 73}},
                                         Row{Noise::straggler, 0.3, {.mean_pairs = 26.2}},
                                         Row{Noise::bimodal, 0.05, {.mean_pairs = 34.7}},
                                         Row{Noise::drift, 0.05, {.mean_pairs = 18.7}},
                                         Row{Noise::quiet, 0, {.mean_pairs = 12.8}}),
                         testing::PrintToStringParamName());

TEST(ErrorRate, HoldsUnderHeavyTailsAndANoisyOrderEffect) {
  expect_honest(simulate(Noise::straggler2, 0, 1), 0);
  expect_honest(simulate(Noise::order, 0, 1), 0);
}

TEST(ErrorRate, AnEffectOnTheMarginIsRarelyCalledEquivalent) {
  EXPECT_LE(simulate(Noise::quiet, 0.02, other_seeds).equivalent, 2.5);
}

TEST(SlowErrorRate, HoldsAtACapOfAThousand) {
  expect_honest(simulate(Noise::straggler, 0, 1, 1000), 0);
  expect_honest(simulate(Noise::timeout, 0, 1, 1000), 0);
}

double fixed_coverage(Noise noise, double effect, std::size_t pairs) {
  int covered = 0;
  for (std::uint64_t seed = 1; seed <= experiments; ++seed) {
    const auto [interval, _] = compare_fixed(test::Scenario(noise, effect, seed).take(pairs), {});
    if (interval.low <= std::log1p(effect) && std::log1p(effect) <= interval.high) ++covered;
  }
  const double coverage = 100.0 * covered / experiments;
  fmt::print("rates: {:<18} {} fixed pairs  coverage {:5.1f}\n", name_of(noise, effect), pairs,
             coverage);
  return coverage;
}

// Its nominal rate is 95%, and 2,000 experiments measure that to half a point.
TEST(ErrorRate, TheFixedIntervalCoversTheTruth) {
  for (const Noise noise : {Noise::lognormal, Noise::straggler, Noise::ties}) {
    EXPECT_NEAR(fixed_coverage(noise, 0.05, 30), 95, 1.5);
  }
}

TEST(ErrorRate, TimeOutsOfTheMoreVariableArmDoNotBiasTheFixedInterval) {
  EXPECT_GE(fixed_coverage(Noise::timeout, 0, 30), 93.5);
  EXPECT_GE(fixed_coverage(Noise::timeout, 0, 300), 93.5);
}

}  // namespace
}  // namespace assay::stats

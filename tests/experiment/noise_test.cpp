#include "experiment/analysis/noise.hpp"

#include <gmock/gmock.h>

#include "support/pairs.hpp"

namespace assay::experiment {
namespace {

TEST(Noise, FivePercentNoiseNeedsAboutTwentyFivePairsForFivePercent) {
  const Noise noise = analyse_noise(test::history_of(test::Noise::lognormal, 0, 300)).at(0);
  EXPECT_NEAR(noise.cv, 0.05, 0.004);
  EXPECT_NEAR(noise.median, 1, 0.01);
  EXPECT_EQ(noise.pairs_needed.at(0).effect, 0.01);
  EXPECT_NEAR(static_cast<double>(noise.pairs_needed.at(0).pairs.value()), 500, 200);
  EXPECT_EQ(noise.pairs_needed.at(2).effect, 0.05);
  EXPECT_NEAR(static_cast<double>(noise.pairs_needed.at(2).pairs.value()), 25, 6);
  EXPECT_THAT(noise.warnings, testing::IsEmpty());
}

TEST(Noise, IsTheSameEveryTime) {
  const History history = test::history_of(test::Noise::bimodal, 0, 30);
  EXPECT_EQ(analyse_noise(history)[0].pairs_needed[1].pairs.value(),
            analyse_noise(history)[0].pairs_needed[1].pairs.value());
}

TEST(Noise, LeavesOutAScaleWithTooFewPairs) {
  EXPECT_THAT(analyse_noise(test::history_of(test::Noise::quiet, 0, 4)), testing::IsEmpty());
}

TEST(Noise, WarnsOfFewPairsFailuresAndACoarseTimer) {
  std::vector<stats::Pair> values(6, {2, 2});
  values[0].arm.reset();
  const Noise noise = analyse_noise(test::history_of(values)).at(0);
  EXPECT_EQ(noise.failures, 1U);
  EXPECT_EQ(noise.pairs_needed.at(3).pairs, std::nullopt);
  EXPECT_THAT(noise.warnings, testing::ElementsAre(testing::HasSubstr("6 pairs give only a rough"),
                                                   testing::HasSubstr("1 of 12 runs failed"),
                                                   testing::HasSubstr("timer too coarse")));
}

}  // namespace
}  // namespace assay::experiment

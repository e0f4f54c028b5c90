#include <cmath>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "experiment/view/study.hpp"
#include "experiment/view/study_pipeline.hpp"

namespace assay::experiment::study {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

struct Measured {
  int ranks = 1;
  std::vector<double> values;
  double work = 1;
};

Study study_of(const std::vector<Measured>& points, MeritKind kind = MeritKind::time,
               Mode mode = Mode::strong) {
  Study stored{.header = {.app = "toy", .mode = mode, .merit = {"figure", "s", kind}},
               .start = {.repeats = 3}};
  for (const auto& [ranks, values, work] : points) {
    for (const double value : values)
      stored.runs.push_back({stored.header.points.size(), false, {CheckState::passed, value}});
    stored.header.points.push_back({.scale = {1, ranks}, .work = work});
  }
  return stored;
}

double last_efficiency(const Study& stored) {
  return analyse(stored).points.back().efficiency.value().value;
}

TEST(StudyAnalysis, EfficiencyIsRelativeToTheSmallestPointAndNotToOneRank) {
  const Study stored = study_of({{4, {12}}, {16, {4}}});
  const Analysis analysis = analyse(stored);
  EXPECT_EQ(analysis.points[0].efficiency->value, 1);
  EXPECT_NEAR(analysis.points[1].speedup->value, 3, 1e-12);
  EXPECT_NEAR(analysis.points[1].efficiency->value, 0.75, 1e-12);
  EXPECT_NEAR(*analysis.points[1].ideal, 3, 1e-12);
}

TEST(StudyAnalysis, ATimeARateAndARateOfOneRankGiveTheSameEfficiency) {
  EXPECT_NEAR(last_efficiency(study_of({{2, {10}}, {8, {5}}})), 0.5, 1e-12);
  EXPECT_NEAR(last_efficiency(study_of({{2, {100}}, {8, {200}}}, MeritKind::rate)), 0.5, 1e-12);
  EXPECT_NEAR(last_efficiency(study_of({{2, {50}}, {8, {25}}}, MeritKind::rate_per_rank)), 0.5,
              1e-12);
}

TEST(StudyAnalysis, AWeakProblemThatGrowsUnevenlyDoesNotDistortTheEfficiency) {
  // A cube of side 13 is 2.197 times one of side 10.
  EXPECT_NEAR(last_efficiency(
                  study_of({{1, {10}, 1000}, {2, {10.985}, 2197}}, MeritKind::time, Mode::weak)),
              1, 1e-12);
  EXPECT_NEAR(
      last_efficiency(study_of({{1, {10}, 1000}, {2, {20}, 2197}}, MeritKind::rate, Mode::weak)), 1,
      1e-12);
}

TEST(StudyAnalysis, TheIntervalCountsTheNoiseOfBothPoints) {
  // Each point's logarithms have a standard deviation of ln 1.1; t(4) is 2.776445.
  const Study stored = study_of({{1, {10 / 1.1, 10, 11}}, {2, {5 / 1.1, 5, 5.5}}});
  const Estimate efficiency = analyse(stored).points[1].efficiency.value();
  const double reach = std::exp(2.776445 * std::log(1.1) * std::sqrt(2.0 / 3));
  EXPECT_NEAR(*efficiency.low, 1 / reach, 1e-5);
  EXPECT_NEAR(*efficiency.high, reach, 1e-5);
}

TEST(StudyAnalysis, IntervalsCoverTheTrueEfficiencyAsOftenAsTheySay) {
  std::mt19937_64 random(7);
  for (const auto& [repeats, spread] : {std::pair(3, 0.02), {5, 0.05}, {5, 0.25}}) {
    std::lognormal_distribution<double> quiet(0, 0.05);
    std::lognormal_distribution<double> noisy(0, spread);
    int covered = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::vector<Measured> points{{1}, {4}};
      for (int run = 0; run < repeats; ++run) {
        points[0].values.push_back(7 * quiet(random));
        points[1].values.push_back(2.5 * noisy(random));
      }
      const Estimate efficiency = analyse(study_of(points)).points[1].efficiency.value();
      covered += static_cast<int>(*efficiency.low <= 0.7 && 0.7 <= *efficiency.high);
    }
    EXPECT_GE(covered, 935) << repeats << " runs, spread " << spread;
    EXPECT_LE(covered, 990);
  }
}

TEST(StudyAnalysis, OneRunOrEqualReadingsGiveNoInterval) {
  const Study stored = study_of({{1, {9, 10, 11}}, {2, {0.1, 0.1, 0.1}}, {4, {3}}});
  const Analysis analysis = analyse(stored);
  EXPECT_EQ(analysis.points[1].efficiency->low, std::nullopt);
  EXPECT_EQ(analysis.points[2].efficiency->low, std::nullopt);
  EXPECT_THAT(analysis.warnings, ElementsAre(HasSubstr("at 2 ranks: all runs gave the same"),
                                             HasSubstr("at 4 ranks: one run gives no interval")));
}

TEST(StudyAnalysis, AFallIsSureOnlyWithItsWholeIntervalUnderTheThreshold) {
  const Study sure = study_of({{1, {8, 8.1, 7.9}}, {2, {4, 4.1, 4.2}}, {4, {4, 4.1, 3.9}}});
  EXPECT_THAT(headline_of(sure, analyse(sure)).detail, HasSubstr("falls under 80% at 4 ranks"));
  const Study open = study_of({{1, {8, 9, 7}}, {2, {5, 6, 4.5}}});
  EXPECT_THAT(headline_of(open, analyse(open)).detail, HasSubstr("seems to fall"));
}

TEST(StudyAnalysis, OneWrongAnswerTakesAllOfItsPointsFigures) {
  Study stored = study_of({{1, {8, 9}}, {2, {4, 5}}, {4, {2, 3}}});
  stored.runs.push_back({0, false, {CheckState::wrong}});
  stored.runs.push_back({0, false, {CheckState::passed, 8}});
  const Analysis analysis = analyse(stored);
  EXPECT_EQ(analysis.points[0].check, CheckState::wrong);
  EXPECT_FALSE(analysis.points[0].merit);
  EXPECT_THAT(analysis.warnings, Contains(HasSubstr("relative to 2 ranks")));
  EXPECT_EQ(figures_of(stored, analysis).at(0).data.rows.size(), 2);
}

TEST(StudyAnalysis, AWarmUpIsNoDataPointAndAFailureIsCounted) {
  Study stored = study_of({{1, {8, 9}}});
  stored.runs.push_back({0, true, {CheckState::passed, 80}});
  stored.runs.push_back({0, false, {CheckState::failed}});
  const Analysis analysis = analyse(stored);
  EXPECT_THAT(analysis.points[0].values, ElementsAre(8, 9));
  EXPECT_THAT(analysis.warnings, ElementsAre(HasSubstr("leaves out 1 failed run")));
}

TEST(StudyAnalysis, ReplicasHaveAThroughputAndNoEfficiency) {
  Study stored = study_of({{1, {8, 9}}, {2, {16, 17}}}, MeritKind::rate, Mode::weak);
  stored.header.type = Type::replicas;
  const Analysis analysis = analyse(stored);
  EXPECT_FALSE(analysis.points[1].efficiency || analysis.points[1].speedup);
  const auto figures = figures_of(stored, analysis);
  ASSERT_EQ(figures.size(), 1);
  EXPECT_EQ(figures[0].name, "throughput");
  EXPECT_THAT(present(stored, {}), testing::Not(testing::ContainsRegex("scaling|efficiency")));
}

TEST(StudyAnalysis, TheThroughputOfReplicasIsOfAllRanksWhateverTheKindOfMerit) {
  for (const auto& [kind, due] : {std::pair(MeritKind::time, 0.5),
                                  {MeritKind::rate, 8.0},
                                  {MeritKind::rate_per_rank, 32.0}}) {
    Study stored = study_of({{1, {7, 9}}, {4, {4, 8, 16}}}, kind, Mode::weak);
    stored.header.type = Type::replicas;
    const Analysis analysis = analyse(stored);
    const Estimate throughput = analysis.points[1].throughput.value();
    // t(2) is 4.302653.
    const double reach = std::exp(4.302653 * std::log(2.0) / std::sqrt(3.0));
    EXPECT_NEAR(throughput.value, due, 1e-9);
    EXPECT_NEAR(throughput.low.value(), due / reach, 1e-3);
    EXPECT_NEAR(throughput.high.value(), due * reach, 1e-3);
    EXPECT_NEAR(std::stod(figures_of(stored, analysis).at(0).data.rows.at(1).at(1)), due, 1e-9);
  }
}

TEST(StudyAnalysis, AnEfficiencyWhoseAnswersNothingProvedIsNoGoodNews) {
  Study stored = study_of({{1, {10, 10.1, 10.2}}, {2, {5, 5.1, 5.2}}});
  EXPECT_EQ(headline_of(stored, analyse(stored)).tone, report::Tone::good);
  for (auto& run : stored.runs) run.judgement.state = CheckState::unchecked;
  EXPECT_EQ(headline_of(stored, analyse(stored)).tone, report::Tone::open);
  EXPECT_THAT(present(stored, {}), HasSubstr("]; nothing proved its answer"));
}

TEST(StudyAnalysis, ALargeRateIsShownInPowersOfTenAndExportedAsItIs) {
  Study stored = study_of({{1, {3.5e7}}, {2, {6e7}}}, MeritKind::rate);
  stored.header.merit.unit = "zones/s";
  EXPECT_THAT(present(stored, {}), testing::ContainsRegex("10\\^6 zones/s.*\n.* 35\\.0 "));
  const Figure merit = figures_of(stored, analyse(stored)).at(2);
  EXPECT_EQ(merit.plot.y.label, "figure (10^6 zones/s)");
  EXPECT_EQ(merit.plot.series.at(0).points.at(1).y, 70.0);
  EXPECT_EQ(merit.data.rows.at(1).at(1), "60000000");
}

TEST(StudyAnalysis, InAHistoryMoreIsBetterOfEitherKindOfRate) {
  const auto rises = [](MeritKind kind) {
    return past_of(study_of({{1, {8}}}, kind), "out").results.at(0).key.higher_is_better;
  };
  EXPECT_FALSE(rises(MeritKind::time));
  EXPECT_TRUE(rises(MeritKind::rate));
  EXPECT_TRUE(rises(MeritKind::rate_per_rank));
}

}  // namespace
}  // namespace assay::experiment::study

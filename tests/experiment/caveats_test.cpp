#include <gmock/gmock.h>

#include "experiment/analysis/analysis.hpp"
#include "support/pairs.hpp"
#include "support/worked_examples.hpp"

namespace assay::experiment {
namespace {

std::vector<std::string> first_warnings(const History& history) {
  return analyse(history)[0].warnings;
}

auto warns_of(const std::string& text) { return testing::Contains(testing::HasSubstr(text)); }

History built_in_timer(const std::string& name, double seconds) {
  History history = test::history_of({{seconds, seconds * 1.1}});
  history.design.metrics[0] = {.name = name};
  return history;
}

TEST(Caveats, AClearResultHasNone) {
  EXPECT_THAT(first_warnings(test::history_of(test::Noise::quiet, 0.5, 8)), testing::IsEmpty());
}

TEST(Caveats, StallsThatTheArmCuresShowInTheTotals) {
  auto values = test::Scenario(test::Noise::quiet, 0.05, 1).take(30);
  *values[4].baseline *= 10;
  const Result result = analyse(test::history_of(values))[0];
  EXPECT_EQ(result.verdict, Verdict::worse);
  EXPECT_THAT(result.warnings, warns_of("rare stalls, so compare the worst runs"));
}

TEST(Caveats, ACoarseTimerIsNamedAndGetsNoForecast) {
  History history = test::history_of(std::vector<stats::Pair>(30, {2, 2}));
  const Result result = analyse(history)[0];
  EXPECT_TRUE(result.timer_too_coarse);
  EXPECT_FALSE(result.forecast);
  EXPECT_THAT(result.warnings, testing::ElementsAre(testing::HasSubstr("timer too coarse")));
  EXPECT_THAT(first_warnings(test::history_of(test::Noise::ties, 0, 30)), warns_of("too coarse"));
  history.design.metrics[0].exact = true;
  EXPECT_THAT(first_warnings(history), testing::Not(warns_of("too coarse")));
}

TEST(Caveats, ABetterArmThatFailsMoreIsFlagged) {
  auto values = test::Scenario(test::Noise::quiet, -0.3, 1).take(30);
  values[4].arm = test::failed;
  EXPECT_THAT(first_warnings(test::history_of(values)),
              testing::ElementsAre(testing::HasSubstr(
                  "b failed more often than a (1 of 30 runs, against 0 of 30)")));
}

TEST(Caveats, AVerdictWonByFailuresSaysSo) {
  auto values = test::Scenario(test::Noise::quiet, -0.3, 1).take(3);
  values.resize(10, {test::failed, 1});
  EXPECT_THAT(first_warnings(test::history_of(values)),
              warns_of("rests mostly on failures: a failed in 7 of the 10 pairs that it lost"));
  EXPECT_THAT(first_warnings(test::history_of(values)), warns_of("--timeout, and pass --fresh"));
}

TEST(Caveats, PairsWithNoCoinAreLabelled) {
  History history = test::history_of(test::order_example());
  history.design.randomised = false;
  EXPECT_THAT(first_warnings(history),
              testing::Contains("not randomised: drift cannot be told from the change"));
}

TEST(Caveats, WallOnAShortMpiRunSuggestsTheProgramsOwnTimer) {
  for (const double seconds : {0.5, 60.0}) {
    History history = built_in_timer("wall", seconds);
    EXPECT_THAT(first_warnings(history), testing::IsEmpty());
    history.scales[0].mpi = true;
    EXPECT_EQ(testing::Value(first_warnings(history), warns_of("MPI's start-up")), seconds < 1);
  }
}

TEST(Caveats, OnlyBuiltInTimersCanBeTooShortToResolve) {
  EXPECT_THAT(first_warnings(built_in_timer("wall", 0.001)), warns_of("too short to resolve"));
  EXPECT_THAT(first_warnings(built_in_timer("cpu", 0.001)), warns_of("too short to resolve"));
  EXPECT_THAT(first_warnings(test::history_of({{0.001, 0.002}})), testing::IsEmpty());
  History imported = built_in_timer("wall", 0.001);
  imported.scales[0].scale.reset();
  EXPECT_THAT(first_warnings(imported), testing::IsEmpty());
}

TEST(Caveats, SampleCountsThatDifferBetweenArmsOrRunsNameExpect) {
  History history = test::history_of(test::Noise::quiet, 0.5, 8);
  auto& pairs = history.scales[0].pairs;
  for (auto& run : pairs[0].runs) run.metrics[0].count = 3;
  EXPECT_THAT(first_warnings(history), warns_of("(1 to 3 for a, 1 to 3 for b)"));
  history.design.reduce = Reduce::sum;
  for (Pair& pair : pairs) {
    for (auto& run : pair.runs) run.metrics[0].count = 2 + run.arm;
  }
  EXPECT_THAT(first_warnings(history), warns_of("(2 for a, 3 for b), so its sum"));
  EXPECT_THAT(first_warnings(history), warns_of("--expect"));
}

}  // namespace
}  // namespace assay::experiment

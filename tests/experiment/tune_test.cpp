#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "experiment/fake_lane.hpp"
#include "experiment/spec/space_options.hpp"
#include "experiment/view/tuned.hpp"

namespace assay::experiment {
namespace {

using testing::ElementsAre;

class Tuner : public testing::Test {
 public:
  using Time = std::function<double(const std::vector<double>&)>;

  test::TempDir dir{"/dev/shm"};
  FakeStart start;

  void vary(const std::vector<std::string>& declarations, std::size_t runs) {
    std::vector<Parameter> parameters;
    parameters.reserve(declarations.size());
    for (const std::string& text : declarations) parameters.push_back(read_parameter({text}));
    start.search_in(parameters, runs);
  }

  std::vector<double> numbers_of(std::size_t arm) const {
    const Space& space = start.plan.tuning->space;
    const Setting& setting = arm == 0 ? space.baseline : start.history->late_arms[arm - 1].setting;
    std::vector<double> numbers;
    for (const auto& [name, value] : space.values_of(setting)) numbers.push_back(std::stod(value));
    return numbers;
  }

  // A time of zero is a crash.
  History search(const Time& time, double noise, const std::string& journal = "journal") {
    std::mt19937_64 dice(start.plan.seed);
    return start.run(dir / journal, [&](const Turn& turn) {
      const double seconds = time(numbers_of(turn.arm));
      if (seconds == 0) return RunResult{.run = {.failure = Failure{"crashed"}}};
      return run_taking(seconds * std::exp(noise * std::normal_distribution()(dice)));
    });
  }

  static double bowl(const std::vector<double>& x) {
    return 1 + 0.2 * std::abs(x[0] - 7) + 0.05 * std::abs(x[1] - 3);
  }
};

TEST_F(Tuner, ASmallSpaceIsRacedWholeAndItsWinnerIsProvedOnFreshPairs) {
  vary({"A=1..8", "B=1..4"}, 160);
  const History history = search(bowl, 0.01);
  const Tuned tuned(history);
  EXPECT_EQ(tuned.describe(tuned.best[0]), "A=7 B=3");
  EXPECT_EQ(tuned.tried(), 32);
  EXPECT_LE(tuned.trials.runs(), 160);
  const Result& result = *tuned.result_of(0);
  EXPECT_EQ(tuned.runs(), tuned.trials.runs() + 2 * result.pairs);
  EXPECT_LT(*result.interval.low, 1 / 2.3);
  EXPECT_GT(*result.interval.high, 1 / 2.3);
  EXPECT_EQ(tuned.space.parameters[tuned.effects[0].parameter].name(), "A");
  EXPECT_GT(tuned.effects[0].share, 0.9);
}

TEST_F(Tuner, ABillionSettingsAreSearchedWithoutBeingListed) {
  vary({"A=1..1000", "B=1..1000", "C=1..1000"}, 200);
  const Time time = [](const auto& x) {
    return 1 + (std::abs(x[0] - 700) + std::abs(x[1] - 250) + std::abs(x[2] - 900)) / 500;
  };
  const History history = search(time, 0.02);
  start.history = &history;
  EXPECT_LT(time(numbers_of(Tuned(history).best[0])), 1.15);
}

TEST_F(Tuner, AmongEqualSettingsAGainIsSeldomClaimed) {
  vary({"A=1..6"}, 24);
  start.orders.rule.max_pairs = 30;
  int claims = 0;
  for (; start.plan.seed <= 200; ++start.plan.seed) {
    const History history =
        search([](const auto&) { return 1.0; }, 0.05, std::to_string(start.plan.seed));
    claims += Tuned(history).best[0] > 0 ? 1 : 0;
  }
  EXPECT_LE(claims, 8);
}

TEST_F(Tuner, ASettingThatFailsIsLeftBehindThoughItsNeighboursAreBest) {
  vary({"A=1..9", "B=1..9"}, 60);
  const History history = search([](const auto& x) { return x[0] == 7 ? 0 : bowl(x); }, 0);
  const Tuned tuned(history);
  EXPECT_GT(tuned.failed(), 0);
  EXPECT_THAT(tuned.describe(tuned.best[0]), testing::AnyOf("A=6 B=3", "A=8 B=3"));
}

TEST_F(Tuner, AWinnerThatOnlyTheSearchFavouredIsNotRecommended) {
  vary({"A=1,2"}, 8);
  const auto time = [&](const auto& x) {
    return x[0] == 1 ? 1 : start.history->choices.size() > 1 ? 1.3 : 0.5;
  };
  const History history = search(time, 0.01);
  const Tuned tuned(history);
  EXPECT_EQ(tuned.result_of(0)->verdict, Verdict::worse);
  EXPECT_THAT(tuned.best, ElementsAre(0));
  EXPECT_EQ(headline_of(tuned).claim, "Keep the baseline, A=1");
}

TEST_F(Tuner, AWinnerThatFailsItsWarmUpGivesWayToTheNext) {
  vary({"A=3,1,2"}, 12);
  const History history = search(
      [&](const auto& x) { return x[0] == 1 && start.history->choices.size() > 1 ? 0 : x[0]; },
      0.01);
  const Tuned tuned(history);
  EXPECT_EQ(tuned.describe(tuned.best[0]), "A=2");
}

TEST_F(Tuner, AWinnerThatBreaksDownInItsPairsEndsTheSearchUnproved) {
  vary({"A=2,1"}, 8);
  const History history = search(
      [&](const auto& x) { return x[0] == 1 && start.history->scales[0].attempts > 10 ? 0 : x[0]; },
      0.01);
  const Tuned tuned(history);
  EXPECT_TRUE(tuned.finished);
  EXPECT_THAT(tuned.best, ElementsAre(0));
}

TEST_F(Tuner, CutAfterAnyRecordItResumesToTheSameWinnerAndRunsNoSettingAgain) {
  for (const std::size_t runs : {14, 36}) {
    vary({"A=6..8", "B=2..4"}, runs);
    const History unbroken = search(bowl, 0, std::to_string(runs));
    const Tuned whole(unbroken);
    for_each_cut(dir.read(std::to_string(runs)), [&](const auto& cut, bool /*in_flight*/) {
      const History resumed = search(bowl, 0, cut);
      const Tuned tuned(resumed);
      EXPECT_EQ(resumed.design.arms, unbroken.design.arms);
      EXPECT_EQ(tuned.best, whole.best);
      EXPECT_EQ(tuned.runs(), whole.runs());
    });
  }
}

TEST_F(Tuner, EachRowHasItsOwnWinnerAndTheRowsShareTheErrorRate) {
  vary({"A=0..2"}, 30);
  start.plan.design.metrics.clear();
  for (const std::uint64_t bytes : {8, 64, 512})
    start.plan.design.metrics.push_back({.name = "t", .row = {{std::to_string(bytes), bytes}}});
  const History history = start.run(dir / "journal", [&](const Turn& turn) {
    RunResult result;
    for (std::size_t row = 0; row < 3; ++row) {
      const double wobble =
          0.001 * static_cast<double>((turn.attempt.value_or(0) * 7 + turn.arm) % 5);
      result.run.metrics.push_back(readers::summarise({(turn.arm == row ? 1 : 2) + wobble}, "s"));
    }
    return result;
  });
  const Tuned tuned(history);
  EXPECT_THAT(tuned.best, ElementsAre(0, 1, 2));
  EXPECT_EQ(tuned.result_of(0), nullptr);
  // With the whole error rate, 8 pairs would do.
  EXPECT_GT(tuned.result_of(2)->pairs, 8);
  EXPECT_NEAR(*tuned.result_of(2)->interval.ratio, 0.5, 0.01);
}

std::vector<std::string> values_listed(const std::string& declaration) {
  const Parameter parameter = read_parameter({declaration, "--vary"});
  std::vector<std::string> values;
  values.reserve(parameter.levels());
  for (std::uint32_t level = 0; level < parameter.levels(); ++level)
    values.push_back(parameter.value(level));
  return values;
}

TEST(Vary, ListsValuesAndRangesWithNoneTwice) {
  EXPECT_THAT(values_listed("N=64, 16..200*2"), ElementsAre("64", "16", "32", "128"));
  EXPECT_THAT(values_listed("N=,-1..1,0..50+25"), ElementsAre("", "-1", "0", "1", "25", "50"));
  EXPECT_THAT(values_listed(R"(N=a\,b,../x,1.\.2)"), ElementsAre("a,b", "../x", "1..2"));
  const auto many = values_listed("N=7,1..20000");
  EXPECT_EQ(std::set(many.begin(), many.end()).size(), 20'000);
  EXPECT_EQ(many.size(), 20'000);
  EXPECT_EQ(many.back(), "20000");
}

TEST(SpaceTable, AsPeopleSaveItGivesTheSameSettings) {
  for (const char* text : {"A,B\n1,x\n2,\n", "sep=;\nA;B\n1;x\n2;\n;\n",
                           "# title\nA\tB\n\n1\tx\n2\t\n", "\"A\",\"B\"\n1, \"x\"\n2,\n1,x",
                           ",A,B\n0,1,x\n1,2,\n", "| A | B |\n|---|---|\n| 1 | x |\n| 2 | |\n",
                           "A,B\n1,x\nA,B\n2,\n", "A,Notes,B\n1,ok,x\n2,,\n"}) {
    const Space space = parse_space_table(text, "t");
    ASSERT_EQ(space.rows.size(), 2) << text;
    EXPECT_EQ(space.describe(space.rows[0]), "A=1 B=x") << text;
    EXPECT_EQ(space.describe(space.rows[1]), "A=2 B=") << text;
  }
  EXPECT_EQ(parse_space_table("A\n\"\"\n1\n", "t").rows.size(), 2);
  const Space unset_first = parse_space_table("A,B\n,\n1,2\n", "t");
  EXPECT_EQ(unset_first.describe(unset_first.rows.at(0)), "A= B=");
}

}  // namespace
}  // namespace assay::experiment

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "experiment/analysis/stop_rule.hpp"
#include "experiment/view/cases.hpp"
#include "experiment/view/present.hpp"

namespace assay::experiment {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Sizes of 1 B, 4 B, 16 B and so on.
Design sized_design(std::size_t rows) {
  Design design{.arms = {"a", "b"}};
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t bytes = row < 24 ? std::uint64_t{1} << (2 * row) : 1000 + row;
    design.metrics.push_back(
        {.name = "osu", .row = readers::Case{std::to_string(bytes), bytes, ""}, .reader = "osu"});
  }
  return design;
}

// In each row b takes its factor times as long as a. A factor of 0 makes a row of zeros.
Pair table_pair(const std::vector<double>& factors, double noise, std::mt19937& random) {
  Pair pair{.runs = {{.arm = 0}, {.arm = 1}}};
  for (auto& run : pair.runs) {
    for (const double factor : factors) {
      const double scatter = std::exp(noise * ((static_cast<double>(random()) * 0x1p-32) - 0.5));
      const double time = 2e-6 * (run.arm == 1 || factor == 0 ? factor : 1) * scatter;
      run.metrics.push_back({1, time, time, time, time, "s"});
    }
  }
  if (random() % 2 == 0) std::ranges::reverse(pair.runs);
  return pair;
}

// As the live loop would run it.
History run_table(const std::vector<double>& factors, double noise, const StopRule& rule = {},
                  std::optional<int> fixed = {}) {
  History history{
      .design = sized_design(factors.size()), .rule = rule, .scales = {{.scale = Scale{}}}};
  history.design.fixed_pairs = fixed;
  std::mt19937 random(1);
  Tracker tracker(history.design, rule);
  while (!tracker.active_arms().empty()) {
    tracker.add(history.scales[0].pairs.emplace_back(table_pair(factors, noise, random)));
  }
  return history;
}

std::string table_report(const History& history, report::Format format = report::Format::text) {
  return present(history, analyse(history), {.format = format});
}

TEST(Rows, EachHasOneResultAndTheHeadlineGivesTheirRange) {
  const History history = run_table({1, 1, 1, 1, 1, 1, 1, 1, 0.8, 0.7, 0.6}, 0.01);
  const auto results =
      nlohmann::json::parse(table_report(history, report::Format::json)).at("results");
  ASSERT_EQ(results.size(), 11U);
  EXPECT_EQ(results[8]["case"], "65536");
  EXPECT_EQ(results[8]["bytes"], 65536);
  EXPECT_EQ(results[8]["stopped"], "decided");
  EXPECT_EQ(results[7]["verdict"], "equivalent");
  EXPECT_THAT(table_report(history), StartsWith("b is faster from 64 KiB up: of 11 sizes"));
  EXPECT_THAT(table_report(history, report::Format::csv), HasSubstr("\na,b,65536,osu,s,max,true,"));
  EXPECT_THAT(table_report(history, report::Format::html), HasSubstr("<title>Ratio against size"));
  EXPECT_THAT(table_report(run_table({2, 2, 1, 0.5}, 0.01)),
              StartsWith("b is faster at 64 B, but slower up to 4 B"));
}

TEST(Rows, IdenticalArmsSeldomGiveAFalseVerdictInAnyOfTwenty) {
  constexpr unsigned experiments = 200;
  const std::vector<double> alike(20, 1);
  const StopRule rule{.max_pairs = 40};
  unsigned wrong = 0;
  for (unsigned seed = 1; seed <= experiments; ++seed) {
    // So noisy that no row is equivalent. A verdict at any pair counts, even if it lapses.
    std::mt19937 random(seed);
    std::vector<RowTest> rows = primary_tests(sized_design(alike.size()), 1, 0);
    bool any = false;
    for (int taken = 0; taken < rule.max_pairs && !any; ++taken) {
      const Pair pair = table_pair(alike, 0.5, random);
      for (RowTest& row : rows) {
        row.add(pair);
        any = any || row.test().judgement().verdict != stats::Verdict::undecided;
      }
    }
    wrong += any ? 1 : 0;
  }
  RecordProperty("wrong", static_cast<int>(wrong));
  EXPECT_LE(wrong, experiments / 20);
}

TEST(Rows, OneThatIsAlwaysZeroHoldsNothingBackAndTripsNoGate) {
  const History history =
      run_table({0, 0.5, 0.5}, 0.01, {.gate = {.verdicts = {Verdict::undecided}}});
  const auto results = analyse(history);
  EXPECT_LT(history.scales[0].pairs.size(), 15U);
  EXPECT_EQ(results[1].verdict, Verdict::better);
  EXPECT_TRUE(std::ranges::none_of(results, &Result::trips_gate));
  EXPECT_THAT(warnings_of(history, results),
              Contains("(at 1 B) no ratio: osu is 0 in every run of both arms"));

  const History empty = run_table({0, 0}, 0.01, history.rule);
  EXPECT_EQ(analyse(empty)[0].stopped, Stopped::unmeasurable);
  EXPECT_TRUE(analyse(empty)[0].trips_gate);
  EXPECT_THAT(table_report(empty), StartsWith("b has no verdict"));
}

TEST(Rows, OneThatOnlyAFinerTimerCouldDecideHoldsNothingBack) {
  const auto results = analyse(run_table({1, 0.5}, 0));
  EXPECT_TRUE(results[0].timer_too_coarse);
  EXPECT_EQ(results[0].verdict, Verdict::undecided);
  EXPECT_EQ(results[1].stopped, Stopped::decided);
}

TEST(Rows, AnOpenOneRunsToTheCapAndAllUseEveryPair) {
  const History history = run_table({1, 3}, 0.3, {.max_pairs = 30});
  const auto results = analyse(history);
  EXPECT_EQ(results[1].stopped, Stopped::cap);
  EXPECT_EQ(results[1].pairs, 30U);
  EXPECT_THAT(table_report(history), HasSubstr("Raise --max-pairs above 30"));
  Tracker tracker(history.design, {});
  for (const Pair& pair : history.scales[0].pairs) tracker.add(pair);
  EXPECT_THAT(progress_line(history.design, {}, tracker.progress(), {}),
              HasSubstr("b: 1 of 2 rows open"));
  EXPECT_EQ(tracker.progress()[0].forecast.value().likely, results[0].forecast.value().likely);
}

TEST(Rows, PrecisionAndTheGateApplyToEach) {
  const History history =
      run_table({0.5, 1.5, 0.5}, 0.03, {.precision = 0.01, .gate = {.regression = true}});
  for (const Result& row : analyse(history)) {
    EXPECT_EQ(row.stopped, Stopped::decided);
    EXPECT_LE(row.interval.high.value() / row.interval.low.value(), 1.0202);
    EXPECT_EQ(row.trips_gate, row.metric == 1);
  }
  EXPECT_THAT(table_report(history), HasSubstr("(at 4 B) This result trips"));
}

TEST(Rows, TooFewFixedPairsSayHowManyAreNeeded) {
  const std::vector<double> factors(20, 0.5);
  const History history = run_table(factors, 0.01, {}, 9);
  EXPECT_THAT(warnings_of(history, analyse(history)),
              testing::ElementsAre(
                  "too few pairs for any verdict: 95% confidence for all rows together needs 10"));
  EXPECT_THAT(table_report(run_table(factors, 0.01, {}, 10)),
              StartsWith("b is faster at every size"));
}

TEST(Rows, HundredsRepeatNoSentenceAndMakeASmallPage) {
  std::vector<double> factors(300, 1);
  for (std::size_t row = 0; row < factors.size(); row += 3) factors[row] = 2;
  const History history = run_table(factors, 0.1, {.max_pairs = 22});
  const std::string text = table_report(history);
  EXPECT_THAT(text, StartsWith("b is slower at 100 of 300 sizes"));
  EXPECT_LT(std::ranges::count(text, '\n'), 320);
  EXPECT_LT(table_report(history, report::Format::html).size(), 120'000U);
}

TEST(Rows, NoiseIsThatOfTheNoisiest) {
  History history = run_table({0, 1, 1}, 0.001, {}, 10);
  history.scales[0].pairs[0].runs[0].metrics[2].max *= 1.01;
  const auto noise = analyse_noise(history);
  EXPECT_THAT(present_noise(history, noise, {}), HasSubstr("at 16 B, its noisiest size"));
  EXPECT_EQ(warnings_of(history, noise).size(), 1U);
  const auto top =
      nlohmann::json::parse(present_noise(history, noise, {.format = report::Format::json}));
  EXPECT_EQ(top["scales"].size(), 1U);
  EXPECT_EQ(top["rows"].size(), 2U);
}

TEST(Cases, ARangeHoldsOnlyTheRowsGiven) {
  Design design = sized_design(8);
  EXPECT_EQ(where_in_table(design, {0, 1, 3, 6, 7}), "up to 4 B, at 64 B and from 4 KiB up");
  EXPECT_EQ(where_in_table(design, {4, 5, 6}), "from 256 B to 4 KiB");
  EXPECT_EQ(where_in_table(design, {0, 2, 4, 6}), "at 4 of 8 sizes");
  std::ranges::reverse(design.metrics);
  EXPECT_EQ(where_in_table(design, {0, 1}), "from 4 KiB up");

  for (std::size_t row = 0; row < 8; ++row)
    design.metrics[row].row = readers::Case{"", 1 << (row % 4), row < 4 ? "Bcast" : "Gather"};
  EXPECT_EQ(where_in_table(design, {2, 3, 6, 7}), "from 4 B up in all 2 curves");
  EXPECT_EQ(where_in_table(design, {2, 3}), "in Bcast from 4 B up");
  EXPECT_EQ(where_in_table(design, {0, 1, 2, 3, 4}), "in Bcast at every size and in Gather at 1 B");

  for (std::size_t row = 0; row < 8; ++row)
    design.metrics[row].row = readers::Case{"k" + std::to_string(row)};
  EXPECT_EQ(where_in_table(design, {1, 5}), "in k1 and k5");
  EXPECT_EQ(where_in_table(design, {1, 2, 3, 4}), "in 4 of 8 cases");
}

using RunValues = std::vector<std::optional<double>>;
using UnpairedCases = std::vector<std::vector<RunValues>>;

History unpaired_history(const UnpairedCases& cases) {
  History history{.design = {.arms = {"a", "b"}, .randomised = false, .paired = false},
                  .scales = {{}}};
  for (const auto& arms : cases) {
    history.design.metrics.push_back(
        {.name = "time",
         .row = readers::Case{"k" + std::to_string(history.design.metrics.size())}});
    history.scales[0].unpaired.push_back({"s", arms});
  }
  return history;
}

const std::vector<RunValues> clear_win{{115, 114, 115, 115, 115}, RunValues(5, 78.8)};

TEST(UnpairedRuns, TiesAndZeroVarianceAreAClearWin) {
  for (const auto& arms : {clear_win, {RunValues(5, 115), RunValues(5, 78.8)}}) {
    const Result result = analyse(unpaired_history({arms})).at(0);
    EXPECT_EQ(result.verdict, Verdict::better);
    EXPECT_TRUE(result.beyond_margin);
    EXPECT_NEAR(result.interval.ratio.value(), 78.8 / 115, 1e-9);
  }
  // One step of a coarse timer proves a direction, and nothing of the size.
  const Result step = analyse(unpaired_history({{RunValues(5, 10), RunValues(5, 11)}})).at(0);
  EXPECT_EQ(step.verdict, Verdict::worse);
  EXPECT_FALSE(step.beyond_margin);
  const Result same = analyse(unpaired_history({{RunValues(5, 10), RunValues(5, 10)}})).at(0);
  EXPECT_EQ(same.verdict, Verdict::undecided);
  EXPECT_THAT(same.warnings, Contains(StartsWith("timer too coarse")));
}

TEST(UnpairedRuns, AreCountedForEachArmAndNeverCalledPairs) {
  const std::vector<RunValues> alike{{100.1, 100.2, 100.3, 100.4, 100.5},
                                     {100.15, 100.25, 100.35, 100.45, 100.55, 100}};
  const std::vector<RunValues> open{{1, 2, 3, 4, 50}, {1.5, 2.5, 3.5, 4.5, std::nullopt}};
  for (const auto& cases :
       std::vector<UnpairedCases>{{clear_win}, {alike}, {open}, {clear_win, alike, open}}) {
    for (const report::Format format :
         {report::Format::text, report::Format::markdown, report::Format::html}) {
      const std::string text = table_report(unpaired_history(cases), format);
      EXPECT_THAT(text, Not(HasSubstr("pair")));
      EXPECT_THAT(text, HasSubstr("drift cannot be told from the change"));
    }
  }
  const History history = unpaired_history({alike});
  EXPECT_THAT(table_report(history), HasSubstr("6 runs of b and 5 of a"));
  const auto row = nlohmann::json::parse(table_report(history, report::Format::json))["results"][0];
  EXPECT_EQ(row["method"], "unpaired");
  EXPECT_EQ(row["runs"], nlohmann::json({{"a", 5}, {"b", 6}}));
  EXPECT_TRUE(row["pairs"].is_null());
}

TEST(UnpairedRuns, TooFewSayHowManyAreNeeded) {
  const Result single = analyse(unpaired_history({{{2}, {1}}})).at(0);
  EXPECT_NEAR(single.interval.ratio.value(), 0.5, 1e-9);
  EXPECT_THAT(single.warnings,
              Contains("too few runs for any verdict: 95% confidence needs 4 of each arm"));
  EXPECT_THAT(analyse(unpaired_history(std::vector(7, clear_win))).at(0).warnings,
              Contains(HasSubstr("all rows together needs 6 of each arm")));
}

TEST(UnpairedRuns, ACaseThatAnArmLacksIsNamedAndTakesNoShare) {
  std::vector cases(6, clear_win);
  cases.push_back({{1, 2}, {}});
  const History history = unpaired_history(cases);
  EXPECT_THAT(table_report(history), StartsWith("b is faster in 6 of 7 cases"));
  EXPECT_THAT(table_report(history), HasSubstr("(in k6) b has no runs"));
}

TEST(UnpairedRuns, ZerosGiveADirectionOrAReason) {
  const RunValues zeros(6, 0);
  const auto results =
      analyse(unpaired_history({{zeros, RunValues(6, 100)}, {zeros, zeros}, {zeros, {-1}}}));
  EXPECT_EQ(results[0].verdict, Verdict::worse);
  EXPECT_FALSE(results[0].interval.ratio);
  EXPECT_THAT(results[1].warnings, Contains(HasSubstr("0 in every run")));
  EXPECT_THAT(results[2].warnings, Contains(HasSubstr("negative")));
}

TEST(UnpairedRuns, NothingButZerosTripsAGateOnUndecided) {
  const std::vector<RunValues> zeros(2, RunValues(6, 0));
  const auto gated = [](const UnpairedCases& cases) {
    History history = unpaired_history(cases);
    history.rule.gate = {.verdicts = {Verdict::undecided}};
    return analyse(history);
  };
  EXPECT_TRUE(gated({zeros}).at(0).trips_gate);
  for (const Result& row : gated({zeros, zeros})) {
    EXPECT_EQ(row.stopped, Stopped::unmeasurable);
    EXPECT_TRUE(row.trips_gate);
  }
  EXPECT_TRUE(std::ranges::none_of(gated({zeros, clear_win}), &Result::trips_gate));
}

TEST(UnpairedRuns, AHundredThousandResolveASmallChange) {
  std::mt19937 random(1);
  std::vector<RunValues> arms(2);
  for (int run = 0; run < 100'000; ++run) {
    arms[0].emplace_back(1 + (static_cast<double>(random()) * 0x1p-35));
    arms[1].emplace_back(1.03 * (1 + (static_cast<double>(random()) * 0x1p-35)));
  }
  EXPECT_NEAR(analyse(unpaired_history({arms})).at(0).interval.low.value(), 1.03, 1e-3);
}

TEST(DataWithoutACoin, TripsAGateAndKeepsItsLabel) {
  History paired = run_table({0.5}, 0.01);
  paired.design.randomised = false;
  for (History history : {paired, unpaired_history({clear_win})}) {
    history.rule.gate.verdicts = {Verdict::better};
    EXPECT_TRUE(analyse(history)[0].trips_gate);
    EXPECT_THAT(table_report(history), HasSubstr("not randomised"));
  }
}

}  // namespace
}  // namespace assay::experiment

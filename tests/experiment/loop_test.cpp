#include "experiment/run/loop.hpp"

#include <functional>
#include <map>

#include <gmock/gmock.h>

#include "experiment/analysis/analysis.hpp"
#include "readers/scan.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::experiment {
namespace {

using testing::HasSubstr;

class ScriptedRunner : public Runner {
 public:
  explicit ScriptedRunner(std::function<RunResult(const Turn&)> script)
      : script_(std::move(script)) {}

  bool make_ready(std::optional<base::Seconds> /*needed*/) override { return false; }
  RunResult run(const Turn& turn) override {
    RunResult result = script_(turn);
    result.run.arm = turn.arm;
    return result;
  }
  std::optional<std::string> confirm_pair() override { return std::nullopt; }

 private:
  std::function<RunResult(const Turn&)> script_;
};

RunResult run_taking(double seconds) {
  return {.run = {.metrics = {readers::summarise({seconds}, "s")}}};
}

class Loop : public testing::Test {
 public:
  test::TempDir dir;
  std::filesystem::path path = dir / "journal.jsonl";
  Spec spec = resolve_spec({.commands = {"x", "y"}}, Purpose::compare);

  Stored run(const std::function<RunResult(const Turn&)>& script) const {
    const auto earlier = load_journal(path);
    Recorder recorder(path, earlier.value_or(Stored()));
    if (!earlier) recorder.experiment(spec, 1, {}, false);
    recorder.start(spec.rule, "", "mark", {});
    ScriptedRunner runner(script);
    run_scale(spec, 0, runner, recorder);
    return recorder.stored();
  }
};

TEST_F(Loop, AJournalCutAtEveryByteResumesWithEveryWholePairAndNoCoinTwice) {
  spec.warmup = 0;
  spec.rule.max_pairs = 3;
  const auto script = [](double from) {
    return
        [from](const Turn& turn) { return run_taking(from + static_cast<double>(*turn.attempt)); };
  };
  run(script(100));
  const std::string whole = dir.read("journal.jsonl");
  testing::internal::CaptureStderr();
  for (std::size_t cut = 0; cut < whole.size() && !HasFailure(); ++cut) {
    const test::TempDir scratch("/dev/shm");
    path = scratch.write("journal.jsonl", whole.substr(0, cut));
    std::size_t kept = 0;
    for (std::size_t at = 0; (at = whole.find(R"({"type":"pair")", at)) < cut; ++at) {
      kept += whole.find('\n', at) < cut ? 1 : 0;
    }
    run(script(200));
    const auto pairs = load_journal(path)->history.scales[0].pairs;
    EXPECT_EQ(pairs.size(), 3) << cut;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      EXPECT_EQ(pairs[i].runs[0].metrics[0].max < 200, i < kept) << cut;
      EXPECT_TRUE(i == 0 || pairs[i].attempt > pairs[i - 1].attempt) << cut;
    }
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("cut short; it is kept in"));
}

TEST_F(Loop, AnExtendedExperimentEqualsAnUnbrokenOne) {
  const auto script = [](const Turn& turn) {
    const auto noise = static_cast<double>((turn.attempt.value_or(0) * 37 + turn.arm * 11) % 23);
    return run_taking(100 + noise + 3 * static_cast<double>(turn.arm));
  };
  const Result unbroken = analyse(run(script).history)[0];
  path = dir / "in-steps.jsonl";
  for (spec.rule.max_pairs = 1; spec.rule.max_pairs <= 100; spec.rule.max_pairs += 9) run(script);
  const Result in_steps = analyse(load_journal(path)->history)[0];
  EXPECT_GT(unbroken.pairs, 10);
  EXPECT_EQ(in_steps.pairs, unbroken.pairs);
  EXPECT_EQ(in_steps.interval.low, unbroken.interval.low);
  EXPECT_EQ(in_steps.interval.high, unbroken.interval.high);
}

TEST_F(Loop, AVoidPairCountsForNobodyAndFiveInARowEndWithNoVerdict) {
  const auto script = [](const Turn& turn) {
    const std::uint64_t attempt = turn.attempt.value_or(1);
    if (turn.arm == 1 && (attempt == 2 || attempt > 4))
      return RunResult{.outside_cause = "node lost"};
    return run_taking(1);
  };
  EXPECT_THAT(test::thrown([&] { run(script); }), HasSubstr("1: 5 pairs in a row were void"));
  const History history = load_journal(path)->history;
  EXPECT_EQ(history.scales[0].voids.size(), 6);
  const Result result = analyse(history)[0];
  EXPECT_EQ(result.pairs, 3);
  EXPECT_EQ(result.arm_failures, 0);
  EXPECT_EQ(result.stopped, Stopped::failures);
}

TEST_F(Loop, FailuresThatAreNotInARowOnlyLoseTheirPairs) {
  spec.rule.max_pairs = spec.rule.min_pairs = 20;
  const Stored stored = run([](const Turn& turn) {
    if (turn.arm == 0 || turn.attempt.value_or(0) % 5 == 0) return run_taking(1);
    return RunResult{.run = {.failure = Failure{"no sample"}}, .fix_for_spec = "check the pattern"};
  });
  EXPECT_EQ(analyse(stored.history)[0].arm_failures, 16);
}

TEST(Coin, EveryOrderOfThreeArmsIsEquallyLikely) {
  std::map<std::vector<std::size_t>, int> seen;
  for (std::uint64_t attempt = 1; attempt <= 60'000; ++attempt)
    ++seen[coin_order({0, 1, 2}, 5, 0, attempt)];
  ASSERT_EQ(seen.size(), 6);
  for (const auto& [order, count] : seen) EXPECT_NEAR(count, 10'000, 400);
}

}  // namespace
}  // namespace assay::experiment

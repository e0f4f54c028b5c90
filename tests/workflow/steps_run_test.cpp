#include <fmt/format.h>

#include "workflow/steps_lab.hpp"

namespace assay::test {
namespace {

using SlowStepsRun = StepsLab;

TEST_F(SlowStepsRun, BothRunnersWriteTheSameArtifacts) {
  validate_with("true");
  const auto artifacts = [&] {
    std::set<std::string> names;
    for (const auto& [name, bytes] : files_in(folder())) {
      names.insert(name.substr(0, name.find("sdiag_")));
    }
    Json run = record();
    for (auto& time : run["times"]) time = time.is_null();
    for (const char* key :
         {"replicate", "by_hand", "position", "job", "observer_calls", "trace_sha256"}) {
      run.erase(key);
    }
    return Json{names, run, rpcs_of("alice")};
  };
  go_through("close");
  const Json by_hand = artifacts();
  replicate = 2;
  ASSERT_THAT(as("root", block()), exits_saying(0, "2 runs complete"));
  EXPECT_EQ(artifacts(), by_hand);

  const Json order = Json::parse(dir.read("monitor/site/rep2/order.json"))["order"];
  double closed = 0;
  for (int position = 1; position <= 2; ++position) {
    backend = order.at(position - 1);
    EXPECT_EQ(record()["position"], position);
    EXPECT_GT(record()["times"]["before"], closed);
    closed = record()["times"]["closed"];
  }
  const auto finished = files_in("monitor");
  EXPECT_THAT(as("root", block()), exits_saying(0, "2 runs complete"));
  EXPECT_EQ(files_in("monitor"), finished);
}

TEST_F(SlowStepsRun, AKilledRunResumesWithTheSameJob) {
  plan("row MERGE; await go; row MERGE; exec sleep 600");
  Background first(workflow_as("root", block()), dir / "first");
  ASSERT_TRUE(eventually([&] { return !queue().empty(); }));
  EXPECT_THAT(as("root", block()), exits_saying(1, "another step is at work"));
  first.end(SIGKILL);
  dir.write("go", "");
  ASSERT_THAT(as("root", block()), exits_saying(0, "2 runs complete"));
  EXPECT_EQ(all_jobs(), "1\n2");
  expect_nothing_left();
}

TEST_F(SlowStepsRun, APipelineWithNothingAfterItsEndpointIsLeftToEnd) {
  endpoint.erase("after");
  write_campaign();
  plan("row MERGE; row MERGE; sleep 0.5");
  ASSERT_THAT(as("root", block() + Words{"--through-rep", "2"}),
              exits_saying(0, "4 runs complete"));
  EXPECT_EQ(record()["state"], "COMPLETED");
  EXPECT_EQ(rpcs_of("alice"), 1);
}

TEST_F(SlowStepsRun, AKilledJobOrOneOverTheLimitEndsTheBlockAndIsNeverRunAgain) {
  plan("kill -KILL $PPID");
  EXPECT_THAT(as("root", block()), exits_saying(1, "without its finish marker"));
  EXPECT_FALSE(locked());
  plan("exec sleep 600");
  timing["run-limit"] = "'5s'";
  write_campaign();
  EXPECT_THAT(as("root", block()), exits_saying(1, "cancelled_before_endpoint"));
  EXPECT_THAT(as("root", block()), exits_saying(1, "0 runs complete; failed: site/rep1/"));
  EXPECT_EQ(all_jobs(), "1\n2");
}

class SlowStepsKilled : public StepsLab {
 public:
  /// Kills a step after its nth write, if it has that many, and then repeats it until `is_done`.
  /// What the first try wrote must still be there, at most moved aside or appended to.
  void interrupt(const std::string& name, int write, const std::function<bool()>& is_done,
                 const Words& flags = {}) {
    SCOPED_TRACE(fmt::format("{}, killed after write {}", name, write));
    variables = {{"LD_PRELOAD", ASSAY_BUILD_DIR "/tests/libdie_after_write.so"},
                 {"ASAN_OPTIONS", "verify_asan_link_order=0"},
                 {"DIE_AFTER_WRITE", std::to_string(write)}};
    const Reply first = step(name, flags);
    variables.clear();
    ASSERT_THAT(first.status, testing::AnyOf(0, 128 + SIGKILL)) << first.out << first.err;
    (first.status == 0 ? outlived : killed).insert(name);
    const auto written = files_in(block_folder());
    if (!is_done()) {
      ASSERT_THAT(step(name, flags), exits_saying(0, ""));
    }
    ASSERT_TRUE(is_done());
    const auto now = files_in(block_folder());
    for (const auto& file : written) {
      const auto holds_it = [&](const auto& kept) { return kept.second.starts_with(file.second); };
      EXPECT_TRUE(std::ranges::any_of(now, holds_it)) << file.first;
    }
  }
  std::string block_folder() const { return "monitor/site/rep" + std::to_string(replicate); }
  std::function<bool()> has(const std::string& name) const {
    return [this, name] { return exists(folder() + "/" + name); };
  }

  std::set<std::string> killed;
  std::set<std::string> outlived;
};

TEST_F(SlowStepsKilled, EveryStepGoesOnFromEachOfItsWrites) {
  validate_with("true");
  for (; outlived.size() < 4 && !HasFailure(); ++replicate) {
    interrupt("open", replicate, has("opened.json"));
    interrupt("launch", replicate, has("handoff/submitted.json"));
    ASSERT_THAT(step("watch", {"--follow"}), exits_saying(0, "reached"));
    interrupt("stop", replicate, has("handoff/finished.json"));
    interrupt("close", replicate, [&] { return !locked(); });
    EXPECT_EQ(record()["failure"], "");
    EXPECT_EQ(rpcs_of("alice"), 1);
  }
  EXPECT_EQ(killed, outlived);
  expect_nothing_left();
}

TEST_F(SlowStepsKilled, AbortAndReplaceGoOnFromEachOfTheirWrites) {
  for (; outlived.size() < 2 && !HasFailure(); ++replicate) {
    go_through("launch");
    interrupt("abort", replicate, [&] { return !locked(); }, {"--reason", "a drill"});
    EXPECT_TRUE(eventually([&] { return queue().empty(); }));
    interrupt("replace", replicate, [&] { return !exists(folder()); }, {"--reason", "a drill"});
    EXPECT_TRUE(exists(work() + ".invalidated-01") && exists(folder() + ".invalidated-01"));
  }
  EXPECT_EQ(killed, outlived);
}

TEST_F(SlowStepsKilled, ALaunchThatDiesDuringSbatchFindsItsJobAgain) {
  dir.script("bin/sbatch", R"(kill -KILL $PPID; exec /usr/bin/sbatch "$@")");
  variables["PATH"] = (dir / "bin").string() + ":/usr/bin";
  go_through("open");
  EXPECT_EQ(step("launch").status, 128 + SIGKILL);
  ASSERT_THAT(step("watch", {"--follow"}), exits_saying(0, "reached"));
  EXPECT_THAT(step("launch"), exits_saying(0, "job 1 was submitted"));
  step("stop");
  EXPECT_THAT(step("close"), exits_saying(0, "complete"));
  EXPECT_EQ(rpcs_of("alice"), 1);
}

}  // namespace
}  // namespace assay::test

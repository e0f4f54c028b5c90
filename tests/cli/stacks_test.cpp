#include "support/deadlock.hpp"
#include "support/flux.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

const std::string two_apart = "rank 1 is in `compute_halo`; rank 0 waits in `MPI_Allreduce`";

class Deadlock : public AssayTest {
 public:
  void SetUp() override {
    if (!std::filesystem::exists(program)) GTEST_SKIP() << "this MPI is not installed: mpich";
    variables["XDG_STATE_HOME"] = dir / "state";
  }

  const std::string program = deadlock_program("mpich");
  const Words two_ranks{"--ranks", "2", "--allow-oversubscribe"};
};

TEST_F(Deadlock, ALiveRunIsSampledAndThenFinishes) {
  Background live(command(Words{"run"} + two_ranks + Words{program, "1"}), dir / "live");
  const Json stacks = live_stacks(*this, 2, {}, two_apart);
  EXPECT_EQ(stacks["schema"], "assay.stacks/1");
  EXPECT_EQ(stacks["groups"][1]["rank_set"], "0");
  EXPECT_EQ(stacks["groups"][1]["frames"], Json::parse(R"(["main", "MPI_Allreduce"])"));
  EXPECT_THAT(assay({"stacks", "--rank", "0"}).out,
              HasSubstr(": rank 0 waits in `MPI_Allreduce`\n"));
  EXPECT_THAT(assay({"stacks", "--full", "--format", "html"}).out, HasSubstr("__libc_start_main"));
  const Reply beyond = assay({"stacks", "--rank", "1-2"});
  EXPECT_EQ(beyond.status, 2);
  EXPECT_THAT(beyond.err, HasSubstr("choose among ranks 0-1"));

  const std::string files = shell("find state | sort").out;
  const Reply dry = assay({"stacks", "--dry-run"});
  EXPECT_EQ(shell("find state | sort").out, files);
  EXPECT_THAT(shell(dry.out).out, HasSubstr("compute_halo")) << dry.out;

  dir.write("go", "");
  const Reply done = live.wait();
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_EQ(done.out, "sum 1\n");
  EXPECT_NE(assay({"stacks"}).status, 0);
}

TEST_F(Deadlock, AComparisonThatGivesUpKeepsTheStacksForEveryReport) {
  const Reply reply = timed_out(*this, 2, 2, [&](const std::string& time) {
    return comparison(two_ranks + Words{"--fresh", "--timeout", time, "--fail-max", "1", "--warmup",
                                        "0", program + " 9", program + " 1"});
  });
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.json()["message"].get<std::string>(), HasSubstr(two_apart));
  EXPECT_THAT(reply.err, HasSubstr("At the time-out: " + two_apart));
  EXPECT_THAT(dir.read("out/report.html"), HasSubstr(two_apart));
  for (const char* format : {"text", "markdown"})
    EXPECT_THAT(assay({"report", "out", "--format", format}).out, HasSubstr("├─ rank 1 on "));
  const Json failed = assay({"report", "out", "--json"}).json()["failed_runs"].back();
  EXPECT_EQ(failed["stacks"]["groups"][0]["frames"][1], "compute_halo");
}

using Stacks = AssayTest;

TEST_F(Stacks, WrongFlagsAreRefusedBeforeAnyJobIsLookedFor) {
  EXPECT_THAT(assay({"stacks", "--rank", "3-1"}).err, HasSubstr("is not a set of numbers"));
  EXPECT_THAT(assay({"stacks", "--json", "--format", "html"}).err, HasSubstr("cannot go with"));
  EXPECT_EQ(assay({"stacks", "one", "two"}).status, 2);
}

using SlowDeadlock = Deadlock;

TEST_F(SlowDeadlock, AFluxJobIsSampledAndThenFinishes) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({.distinct_hosts = false});
  variables["FLUX_URI"] = instance.uri();
  const std::string job(base::trim(shell("flux submit -N2 -n2 " + program + " 1").out));
  live_stacks(*this, 2, {"--job", job}, two_apart);
  dir.write("go", "");
  const Reply done = shell("flux job attach " + job);
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_EQ(done.out, "sum 1\n");
}

TEST_F(SlowDeadlock, FluxNodesThatShareAHostAreSampledUnderTheirOwnNames) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({});
  variables["FLUX_URI"] = instance.uri();
  const std::string job(
      base::trim(shell("flux submit -N2 -n2 --requires=rank:1-2 " + program + " 1").out));
  const Json groups = live_stacks(*this, 2, {"--job", job}, two_apart)["groups"];
  EXPECT_EQ(groups[0]["hosts"], "node03");
  EXPECT_EQ(groups[1]["hosts"], "node02");
  shell("flux cancel " + job + "; flux job wait-event " + job + " clean");
}

TEST_F(SlowDeadlock, NoiseShowsTheStacksOfATimeOut) {
  const Reply reply = timed_out(*this, 2, 2, [&](const std::string& time) {
    return Words{"noise", "--out", "out", "--fresh", "--timeout", time, "--fail-max", "1"} +
           two_ranks + Words{program + " 1"};
  });
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("At the time-out: " + two_apart));
  EXPECT_THAT(assay({"report", "out"}).out, HasSubstr(two_apart));
}

}  // namespace
}  // namespace assay::test

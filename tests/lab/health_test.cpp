#include "lab/cluster.hpp"

// Nodes that are not fit to measure on, and ranks that go wrong.
namespace assay::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string busy_loop = "sh -c 'while :; do :; done'";

using Gate = ClusterTest;

TEST_F(Gate, ANodeWithAStuckProcessIsSwappedForASpareBetweenPairs) {
  hold(false);
  Background live = start(experiment(slurm + Words{"--spare", "1", "--pairs", "3"}));
  await_held(live);
  start_stuck_process("node1");
  dir.write("go", "");
  expect_whole(live.wait(), 3);
  EXPECT_EQ(alice("head -n 8 ranks | cut -d ' ' -f 3 | sort -u | xargs"), "node1 node2");
  EXPECT_EQ(alice("tail -n 4 ranks | cut -d ' ' -f 3 | sort -u | xargs"), "node2 node3");
  EXPECT_EQ(all_jobs(), "1");
  EXPECT_THAT(remarks(), AllOf(HasSubstr("node1"), HasSubstr("D state")));
  EXPECT_THAT(dir.read("out/report.html"), HasSubstr("D state"));
}

TEST_F(Gate, WithNoneInReserveOtherNodesAreAcquired) {
  start_stuck_process("node2");
  expect_whole(assay(experiment(slurm)), 2);
  EXPECT_THAT(hosts_used(), Not(HasSubstr("node2")));
  EXPECT_EQ(all_jobs(), "1\n2");
}

TEST_F(Gate, WithNoOtherNodeItStopsAndSaysWhy) {
  start_stuck_process("node2");
  const Reply reply = assay(experiment(slurm + Words{"--nodes", "4"}));
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, AllOf(HasSubstr("node2"), HasSubstr("D state")));
  EXPECT_FALSE(exists("ranks"));
  expect_nothing_left();
}

TEST_F(Gate, InABorrowedJobItStopsUnlessToldOnlyToWarn) {
  const std::string job = allocate("-N2");
  start_stuck_process("node2");
  const Reply strict = assay(experiment(slurm + Words{"--job", job}));
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.err, HasSubstr("D state"));
  EXPECT_FALSE(exists("ranks"));
  const Reply warned =
      assay(experiment(slurm + Words{"--job", job, "--health", "warn", "--fresh"}));
  expect_counts(warned, 2);
  EXPECT_THAT(warned.err, HasSubstr("D state"));
  EXPECT_EQ(all_jobs("%i %T"), job + " RUNNING");
}

TEST_F(Gate, ABusyStrangerIsAvoidedAndLeftAlone) {
  // Its share of a core must not depend on what else the machine is doing.
  const std::string pid = start_stranger("node1", busy_loop);
  run("root", "node1", "renice -n -15 " + pid + "; echo -15 >/proc/" + pid + "/autogroup || true");
  expect_whole(assay(experiment(slurm + Words{"--spare", "1"})), 2);
  EXPECT_EQ(hosts_used(), "node2 node3");
  EXPECT_THAT(remarks(), AllOf(HasSubstr("node1"), HasSubstr("other users'")));
  EXPECT_THAT(lab({"ps", "bob"}).out, HasSubstr("while"));
}

// A process in D state adds exactly 1 to the load, however busy the machine is.
TEST_F(Gate, TheLoadCountsOnlyOnceALimitIsSet) {
  start_stuck_process("node1");
  start_stuck_process("node1");
  const auto warnings = [&](const Words& flags) {
    expect_whole(assay(experiment(slurm + Words{"--health", "warn", "--fresh"} + flags)), 2);
    return remarks();
  };
  EXPECT_THAT(warnings({}), Not(HasSubstr("the load")));
  EXPECT_THAT(
      warnings({"--load-max", "1.5"}),
      testing::ContainsRegex("node1 is not clean: the load is [0-9.]+, over the limit of 1.5"));
}

TEST_F(Gate, AWaitForADirtySpareIsRecordedAfterAHostIsLost) {
  start_stuck_process("node3");
  hold(false);
  wrap("ssh", R"(case "$*" in *--name=node2*) [ ! -e go ] || exit 255 ;; esac)");
  Background live = start(experiment({"--cluster", "ssh", "--hosts", "node[1-3]", "--launcher",
                                      "none", "--pairs", "3", "--settle", "5s"}));
  await_held(live);
  dir.write("go", "");
  EXPECT_EQ(live.wait().status, 1);
  EXPECT_EQ(journal_records("pair"), 2);
  EXPECT_THAT(remarks(), testing::ContainsRegex("waiting up to 5[^\n]*node2[^\n]*node3"));
}

TEST_F(Gate, OverSshADirtyHostAndAnUnreachableOneArePassedOver) {
  start_stuck_process("node1");
  run("root", "node3", "kill $(ss -Hltnp sport = 22 | sed -n '1s/.*pid=\\([0-9]*\\).*/\\1/p')");
  expect_whole(assay(experiment(ssh)), 2);
  EXPECT_EQ(hosts_used(), "node2 node4");
}

class RankFault : public ClusterTest, public testing::WithParamInterface<const char*> {
 public:
  static Words route() { return GetParam() == std::string("ssh") ? ssh : slurm; }

  void expect_one_failure_of_b(const Reply& reply) const {
    ASSERT_EQ(reply.status, 0) << reply.err;
    EXPECT_EQ(reply.primary()["pairs"], 3);
    EXPECT_EQ(reply.primary()["failures"], Json::parse(R"({"a": 0, "b": 1})")) << reply.err;
    EXPECT_EQ(journal_records("void"), 0);
    EXPECT_THAT(dir.read("out/journal.jsonl"), Not(HasSubstr(R"("max":777)")));
    expect_nothing_left();
  }

  /// Rank 1 of the second arm does this in its first run.
  static std::string once(const std::string& fault) {
    return "if [ $ASSAY_RANK = 1 ] && mkdir once 2>/dev/null; then " + fault + "; else ./arm 2; fi";
  }
};

INSTANTIATE_TEST_SUITE_P(Cluster, RankFault, testing::Values("srun", "ssh"),
                         [](const auto& test) { return test.param; });

TEST_P(RankFault, AHungRankTimesOutWithItsChildrenAndTheExperimentGoesOn) {
  const Reply reply = assay(experiment(route() + Words{"--pairs", "3", "--timeout", "5s"},
                                       once("trap '' TERM; setsid sleep 1000 & sleep 1000")));
  expect_one_failure_of_b(reply);
  EXPECT_THAT(reply.err, HasSubstr("rank 1 timed out"));
}

TEST_P(RankFault, ASampleBeforeAFailureNeverCounts) {
  const Reply reply =
      assay(experiment(route() + Words{"--pairs", "3"}, once("echo t=777; exit 3")));
  expect_one_failure_of_b(reply);
  EXPECT_THAT(reply.err, testing::ContainsRegex("rank 1 .*3"));
}

TEST_P(RankFault, AFailureEndsTheRanksThatWouldWaitForEver) {
  const std::string arm =
      "if [ -e failed ]; then ./arm 2; elif [ $ASSAY_RANK = 0 ]; then touch failed; sleep 1000; fi";
  const std::string other = "until [ -e failed ]; do sleep 0.1; done; exit 3";
  const Reply reply = assay(experiment(
      route() + Words{"--pairs", "3"},
      "if [ $ASSAY_RANK = 1 ] && mkdir once 2>/dev/null; then " + other + "; fi; " + arm));
  expect_one_failure_of_b(reply);
  EXPECT_THAT(reply.err, testing::ContainsRegex("rank 1 .*3"));
}

class SlowSurvivor : public ClusterTest {
 public:
  void SetUp() override {
    if (access("/sys/fs/cgroup/freezer", W_OK) != 0) {
      GTEST_SKIP() << "a process that outlives SIGKILL needs the version 1 cgroup freezer";
    }
    ClusterTest::SetUp();
  }
};

TEST_F(SlowSurvivor, ItsNodeIsNamedAndStaysExcludedAfterAResume) {
  const std::string arm =
      "if [ $ASSAY_RANK = 1 ] && mkdir once 2>/dev/null; then sleep 1000 & echo $! >child; "
      "until [ -e frozen ]; do sleep 0.1; done; exit 3; fi; ./arm 2";
  const auto words = [&](const char* cap) {
    return comparison(printed(slurm + Words{"--nodes", "2", "--spare", "1", "--warmup", "0",
                                            "--settle", "1s", "--max-pairs", cap, "./arm 1", arm}));
  };
  Background live = start(words("2"));
  ASSERT_TRUE(eventually([&] { return lines_in("child") == 1; }));
  Background freezer(lab_command({"freeze", "node2", alice("cat child")}), dir / "freezer");
  ASSERT_TRUE(eventually([&] { return lines_in("freezer.out") == 1; })) << freezer.err();
  dir.write("frozen", "");
  const Reply first = live.wait();
  EXPECT_EQ(first.status, 0) << first.err;
  EXPECT_THAT(first.err, AllOf(HasSubstr("node2"), HasSubstr("administrator")));
  freezer.end(SIGTERM);
  expect_nothing_left();

  // The node is clean and idle again, so only the journal can keep it out.
  root("scontrol update nodename=node2 state=resume || true; rm ranks");
  const Reply resumed = assay(words("3"));
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(resumed.primary()["pairs"], 3);
  EXPECT_EQ(hosts_used(), "node1 node3");
  expect_nothing_left();
}

}  // namespace
}  // namespace assay::test

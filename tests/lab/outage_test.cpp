#include <tuple>

#include "base/process_list.hpp"
#include "lab/cluster.hpp"

// What befalls an experiment from outside. None of it is an arm's fault.
namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using Outage = ClusterTest;

TEST_F(Outage, ACancelledJobVoidsThePairThoughItsRanksExitWithZero) {
  hold();
  Background live = start(experiment(slurm));
  await_held(live);
  root("scancel 1");
  expect_whole(live.wait(), 2, 1);
  EXPECT_EQ(jobs_used(), "1 2");
}

// Like a rank whose wrapper was killed, it bears the run's mark, and Slurm has no sight of it.
void leave_orphan(const ClusterTest& test) {
  test.run("alice", "node1",
           "setsid env $(grep -z ^" + std::string(base::mark_variable) +
               "= /proc/$(sed -n 's/^node1 //p' held)/environ | tr -d '\\0') sleep 600 "
               ">/dev/null 2>&1 &");
}

TEST_F(Outage, AProcessThatOutlivesACancelledJobIsEndedByTheNextJob) {
  hold();
  Background live = start(experiment(slurm));
  await_held(live);
  leave_orphan(*this);
  root("scancel 1");
  expect_whole(live.wait(), 2, 1);
}

TEST_F(Outage, AStopWhileAFailureIsLookedIntoStillEndsTheRunsProcesses) {
  wrap("squeue", "if rm armed 2>/dev/null; then kill -INT $(cat assay.pid); exec sleep 60; fi");
  hold();
  Background live = start(experiment(slurm));
  await_held(live);
  leave_orphan(*this);
  dir.write("armed", "");
  run("alice", "node1", "kill -KILL $(sed -n 's/^node1 //p' held)");
  EXPECT_EQ(live.wait().status, 130);
  expect_nothing_left();
}

TEST_F(Outage, ACancelledBorrowedJobStopsTheExperimentAndGetsNoReplacement) {
  const std::string job = allocate("-N2");
  hold();
  Background live = start(experiment(slurm + Words{"--job", job}));
  await_held(live);
  root("scancel " + job);
  const Reply stopped = live.wait();
  EXPECT_NE(stopped.status, 0);
  EXPECT_THAT(stopped.err, HasSubstr("job " + job));
  EXPECT_EQ(all_jobs(), job);
  expect_nothing_left();
  expect_whole(assay(experiment(slurm)), 2, 1);
}

TEST_F(Outage, ANodeThatGoesDownVoidsThePairAndASpareTakesOver) {
  hold();
  Background live = start(experiment(slurm + Words{"--spare", "1"}));
  const std::string lost = await_held(live);
  root("scontrol update state=down reason=test nodename=" + lost);
  expect_whole(live.wait(), 2, 1);
  EXPECT_EQ(all_jobs(), "1");
  EXPECT_EQ(alice("tail -n 4 ranks | cut -d ' ' -f 3 | sort -u | xargs"), "node1 node3");
  EXPECT_THAT(remarks(), HasSubstr(lost));
}

TEST_F(Outage, ANodeThatGoesDownWithNoneInReserveIsReplacedByANewJob) {
  hold();
  Background live = start(experiment(slurm));
  root("scontrol update state=down reason=test nodename=" + await_held(live));
  expect_whole(live.wait(), 2, 1);
  EXPECT_EQ(jobs_used(), "1 2");
}

TEST_F(Outage, AKilledLauncherVoidsThePair) {
  for (const auto& [route, signal, cause] : {std::tuple{slurm, SIGKILL, "killed by SIGKILL"},
                                             {slurm, SIGTERM, "told to stop"},
                                             {ssh, SIGTERM, "killed by SIGTERM"}}) {
    alice("rm -rf out held");
    hold();
    Background live = start(experiment(route));
    await_held(live);
    alice("kill -" + std::to_string(signal) + " $(ps -o pid= --ppid $(cat assay.pid))");
    expect_whole(live.wait(), 2, 1);
    EXPECT_THAT(remarks(), HasSubstr(cause));
  }
}

TEST_F(Outage, AKilledAssayResumesAndLeavesNoJob) {
  hold();
  Background live = start(experiment(slurm));
  await_held(live);
  signal_assay("KILL");
  live.wait();
  EXPECT_EQ(queue(), "1 RUNNING");
  const Reply resumed = assay(experiment(slurm));
  EXPECT_THAT(resumed.err, HasSubstr("resuming"));
  expect_whole(resumed, 2, 1);
}

TEST_F(Outage, AKilledAssayResumesOverSsh) {
  hold();
  Background live = start(experiment(ssh));
  await_held(live);
  const std::string sockets =
      alice("ps -eo args | grep -o '/tmp/assay-ssh-[[:alnum:]]\\{6\\}' | sort -u");
  ASSERT_EQ(alice("test -d " + sockets + " && echo there"), "there");
  signal_assay("KILL");
  live.wait();
  EXPECT_TRUE(eventually([&] { return shell("test -e " + sockets).status != 0; }));
  expect_whole(assay(experiment(ssh)), 2, 1);
}

TEST_F(Outage, AFreshStartReleasesTheJobThatWasLeft) {
  hold();
  Background live = start(experiment(slurm));
  await_held(live);
  signal_assay("KILL");
  live.wait();
  expect_whole(assay(experiment(slurm + Words{"--fresh"})), 2);
}

TEST_F(Outage, AStopSignalInARunEndsItsRanksAndReleasesTheJob) {
  for (const auto& [route, signal] : {std::pair{slurm, SIGINT}, {slurm, SIGHUP}, {ssh, SIGTERM}}) {
    alice("rm -rf out held");
    hold();
    Background live = start(experiment(route));
    await_held(live);
    signal_assay(std::to_string(signal));
    EXPECT_EQ(live.wait().status, 128 + signal);
    expect_nothing_left();
    expect_whole(assay(experiment(route)), 2, 1);
  }
}

TEST_F(Outage, CtrlCInTheQueueWithdrawsTheJobAfterSayingWhyItWaits) {
  allocate("-N3", "bob");
  Background live = start(experiment(slurm));
  await_message(live, "Resources");
  signal_assay("INT");
  EXPECT_EQ(live.wait().status, 130);
  EXPECT_EQ(all_jobs("%T"), "CANCELLED");
  expect_nothing_left();
}

TEST_F(Outage, AnAssayKilledInTheQueueResumesAndLeavesNoJob) {
  const std::string blocker = allocate("-N3", "bob");
  Background live = start(experiment(slurm));
  ASSERT_TRUE(eventually([&] { return !queue().empty(); }));
  EXPECT_EQ(queue("%T %l"), "PENDING 2:00:00");
  signal_assay("KILL");
  live.wait();
  root("scancel " + blocker);
  expect_whole(assay(experiment(slurm)), 2);
}

TEST_F(Outage, AnAnswerThatCannotBeReadIsNotTakenForAnEmptyQueue) {
  wrap("squeue", R"(case "$*" in *--name=*) [ -e mended ] || { echo try later; exit 0; } ;; esac)");
  const Reply reply = assay(experiment(slurm));
  expect_counts(reply, 2);
  EXPECT_THAT(reply.err, HasSubstr("may still hold nodes"));
  EXPECT_EQ(queue(), "1 RUNNING");
  dir.write("mended", "");
  EXPECT_EQ(assay({"stop", "out"}).status, 0);
  expect_nothing_left();
}

TEST_F(Outage, AGateThatASuspensionCutShortIsPassedAgain) {
  wrap("srun", R"(case "$*" in *-probe*) if [ -e go ] && mkdir asked 2>/dev/null; then
  until [ -e suspended ]; do sleep 0.1; done; exit 1
fi ;; esac)");
  hold(false);
  Background live = start(experiment(slurm + Words{"--spare", "1", "--pairs", "3"}));
  await_held(live);
  dir.write("go", "");
  ASSERT_TRUE(eventually([&] { return exists("asked"); }));
  root("scontrol suspend 1");
  start_stuck_process("node1");
  dir.write("suspended", "");
  await_message(live, "is held up");
  root("scontrol resume 1");
  expect_whole(live.wait(), 3);
  EXPECT_EQ(alice("tail -n 4 ranks | cut -d ' ' -f 3 | sort -u | xargs"), "node2 node3");
  EXPECT_THAT(remarks(), HasSubstr("job 1 was held up for"));
}

/// Slurm's own commands give up sooner, and nodes report sooner to a controller that is back.
class ControllerOutage : public ClusterTest {
 public:
  ControllerOutage() { lab_settings["LAB_CONF"] = "MessageTimeout=2\nSlurmdTimeout=30"; }
};

// Most of its minute is Slurm's: a step that ended unheard stays until its node tells again.
TEST_F(ControllerOutage, IsWaitedOutAndBlamesNoArm) {
  hold(false);
  Background live = start(experiment(slurm + Words{"--pairs", "3"}));
  await_held(live);
  ASSERT_EQ(lab({"controller", "stop"}).status, 0);
  dir.write("go", "");
  await_message(live, "Unable to contact slurm controller");
  ASSERT_EQ(lab({"controller", "start"}).status, 0);
  const Reply reply = live.wait();
  EXPECT_LE(journal_records("void"), 1);
  expect_whole(reply, 3, journal_records("void"));
  EXPECT_EQ(all_jobs(), "1");
  EXPECT_THAT(remarks(), HasSubstr("for Slurm to answer"));
}

TEST_F(ControllerOutage, ThatOutlastsThePatienceIsNotTakenForAnEndedJob) {
  const std::string job = allocate("-N2");
  ASSERT_EQ(lab({"controller", "stop"}).status, 0);
  const Reply reply = assay(experiment(slurm + Words{"--job", job, "--retry-for", "1s"}));
  EXPECT_NE(reply.status, 0);
  EXPECT_THAT(reply.err, HasSubstr("Unable to contact slurm controller"));
  EXPECT_THAT(reply.err, Not(HasSubstr("not running")));
  ASSERT_EQ(lab({"controller", "start"}).status, 0);
  expect_counts(assay(experiment(slurm + Words{"--job", job})), 2);
}

class SlowOutage : public ClusterTest {
 public:
  SlowOutage() { lab_settings["LAB_CONF"] = "SlurmdTimeout=20"; }
};

// Slurm 22.05's srun exits with 0 when it gives up on such a node.
TEST_F(SlowOutage, ANodeThatIsCutOffIsBlamedOnNoArm) {
  hold();
  Background live = start(experiment(slurm + Words{"--spare", "1"}));
  const std::string lost = await_held(live);
  ASSERT_EQ(lab({"cut", lost}).status, 0);
  expect_counts(live.wait(), 2, 1);
  EXPECT_THAT(remarks(), HasSubstr(lost));
  ASSERT_EQ(lab({"mend", lost}).status, 0);
  expect_nothing_left();
}

TEST_F(SlowOutage, AHostThatIsCutOffFromSshIsBlamedOnNoArm) {
  hold();
  Background live = start(experiment(ssh));
  const std::string lost = await_held(live);
  ASSERT_EQ(lab({"cut", lost}).status, 0);
  expect_counts(live.wait(), 2, 1);
  EXPECT_THAT(remarks(), HasSubstr(lost));
}

TEST_F(SlowOutage, WhatStayedOnAHostThatWasCutOffIsEndedOnceItAnswersAgain) {
  hold();
  Background live =
      start(experiment(ssh + Words{"--prepare", "while [ -e pause ]; do sleep 0.1; done"}));
  await_held(live);
  leave_orphan(*this);
  dir.write("pause", "");
  ASSERT_EQ(lab({"cut", "node1"}).status, 0);
  await_message(live, "swapped in");
  ASSERT_EQ(lab({"mend", "node1"}).status, 0);
  std::filesystem::remove(dir / "pause");
  expect_counts(live.wait(), 2, 1);
  expect_nothing_left();
}

}  // namespace
}  // namespace assay::test

#include <set>

#include "support/lab.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

const Words tell_place{"sh", "-c",
                       "echo $ASSAY_RANK $(hostname) $CUDA_VISIBLE_DEVICES "
                       "$(sed -n 's/Cpus_allowed_list:.//p' /proc/self/status)"};

class LabRun : public LabTest {
 public:
  std::string places(const Words& flags) const {
    const Reply reply = assay(Words{"run"} + flags + tell_place);
    EXPECT_EQ(reply.status, 0) << reply.err;
    const auto lines = base::split(base::trim(reply.out), '\n');
    const std::set<std::string> sorted(lines.begin(), lines.end());
    return base::join({sorted.begin(), sorted.end()}, "; ");
  }
};

TEST_F(LabRun, RanksGetDistinctGpusAndThePlannedCores) {
  const std::string job = allocate("-N2 -w node[1-2] --gpus-per-node=4");
  const Words four{"--job", job, "--gpus", "4", "--gpus-per-node", "2"};
  const std::string blocks = "0 node1 0 0; 1 node1 1 1; 2 node2 0 0; 3 node2 1 1";
  EXPECT_EQ(places(four), blocks);
  EXPECT_EQ(places(four + Words{"--launcher", "mpirun", "--mpi", "mpich"}), blocks);
  EXPECT_EQ(places(four + Words{"--order", "cyclic"}),
            "0 node1 0 0; 1 node2 0 0; 2 node1 1 1; 3 node2 1 1");
  EXPECT_EQ(places({"--job", job, "--gpus", "3", "--gpus-per-node", "2"}),
            "0 node1 0 0; 1 node1 1 1; 2 node2 0 0");
  EXPECT_EQ(places({"--job", job, "--gpus", "2", "--gpu-bind", "all"}),
            "0 node1 0,1 0; 1 node1 0,1 1");
  EXPECT_EQ(places({"--job", job, "--gpus", "2", "--launcher-arg=--gpu-bind=map_gpu:3,2"}),
            "0 node1 3 0; 1 node1 2 1");

  const Reply dry = assay(Words{"run", "--dry-run"} + four + tell_place);
  EXPECT_THAT(shell(dry.out).out, HasSubstr("3 node2 1 1")) << dry.out;
  EXPECT_THAT(assay(Words{"run"} + four + Words{"true"}).err,
              testing::Not(HasSubstr("assay-node")));
}

TEST_F(LabRun, AJobsOwnGpusAreUsedAndNoOthers) {
  const std::string share = "salloc --no-shell -N1 -w node1 -n1 --mem=10 --gpus-per-node=";
  run("bob", "ctl", share + "3");
  const std::string job = alice(share + "1 2>&1 | sed -n 's/.*Granted job allocation //p'");
  for (const char* launcher : {"srun", "mpirun"}) {
    EXPECT_EQ(places({"--job", job, "--gpus", "all", "--launcher", launcher}), "0 node1 3 1");
  }
}

TEST_F(LabRun, WhatCannotBeRightIsRefusedByItsExitCode) {
  const std::string job = allocate("-N2 --gpus-per-node=4");
  const Reply too_many = assay({"run", "--job", job, "--gpus", "9", "true"});
  EXPECT_EQ(too_many.status, 12);
  EXPECT_THAT(too_many.err, HasSubstr("9 ranks need 9 GPUs, but job " + job + " holds 8"));
  EXPECT_EQ(assay({"run", "--job", job, "--gpus", "all", "true"}).status, 12);
  EXPECT_EQ(assay({"run", "--job", job, "--gpus", "all", "--allow-oversubscribe", "true"}).status,
            0);
  const Reply rebound =
      assay({"run", "--job", job, "--gpus", "2", "--json", "taskset", "-c", "0", "sleep", "0.3"});
  EXPECT_EQ(rebound.status, 14);
  EXPECT_EQ(rebound.json()["processes"][1]["audit"], "mismatch");
  EXPECT_EQ(compare({"--job", job, "--gpus", "2", "true", "taskset -c 0 sleep 0.3"}).status, 14);
  EXPECT_EQ(journal_records("pair"), 0);

  const auto shared_job = [&](const std::string& options) {
    return alice("salloc --no-shell --mem=10 " + options +
                 " 2>&1 | sed -n 's/.*Granted job allocation //p'");
  };
  EXPECT_EQ(assay({"run", "--job", shared_job("-N1 -n1"), "--gpus", "1", "true"}).status, 13);
  const Reply uneven =
      assay({"run", "--job", shared_job("-N2 -n2 --gpus=5"), "--gpus", "all", "true"});
  EXPECT_EQ(uneven.status, 2);
  EXPECT_THAT(uneven.err,
              testing::AllOf(HasSubstr("differ"), HasSubstr("node3"), HasSubstr("node4")));
}

TEST_F(LabRun, ABlockedSiteAsksForNoJobAndAnOwnJobIsGivenBack) {
  dir.write("site.toml", "multi-node = 'blocked'\nmulti-node-reason = 'the switch is out'\n");
  const Words two{"--cluster", "slurm", "--gpus", "2", "--nodes", "2"};
  EXPECT_THAT(assay(Words{"run", "--site", "site.toml"} + two + Words{"true"}).err,
              HasSubstr("the switch is out"));
  EXPECT_EQ(all_jobs(), "");
  EXPECT_EQ(places(two), "0 node1 0 0; 1 node2 0 0");
  expect_nothing_left();

  Background live = start(Words{"run"} + two + Words{"sh", "-c", "echo >>up; sleep 1000"});
  ASSERT_TRUE(eventually([&] { return lines_in("up") == 2; }));
  signal_assay("KILL");
  live.wait();
  places(two);
  expect_nothing_left();
}

TEST_F(LabRun, InputOutputSignalsAndStatusPassAsThroughSrun) {
  const std::string job = allocate("-N2");
  const Words launch{"run", "--job", job, "--nodes", "2"};
  const Reply piped =
      shell("echo hello | " + base::quote_all(Words{assay_program} + launch + Words{"cat"}));
  EXPECT_EQ(piped.out, "hello\nhello\n");
  EXPECT_EQ(assay(launch + Words{"cat"}).status, 0);
  EXPECT_EQ(assay(launch + Words{"sh", "-c", "test $ASSAY_RANK = 0 && sleep 1000; exit 7"}).status,
            7);
  EXPECT_EQ(assay(launch + Words{"--timeout", "1s", "sleep", "1000"}).status, 124);

  dir.script("app",
             "trap 'echo usr1 >&2' USR1; trap 'echo term; exit 0' TERM; echo ready >&2; while :; "
             "do sleep 0.1; done");
  Background live = start(launch + Words{"./app"});
  ASSERT_TRUE(eventually([&] { return occurrences(live.err(), "ready") == 2; }));
  signal_assay("USR1");
  EXPECT_TRUE(eventually([&] { return occurrences(live.err(), "usr1") == 2; }));
  signal_assay("TERM");
  const Reply stopped = live.wait();
  EXPECT_EQ(stopped.status, 143);
  EXPECT_EQ(stopped.out, "term\nterm\n");
  alice("scancel " + job);
  expect_nothing_left();
}

}  // namespace
}  // namespace assay::test

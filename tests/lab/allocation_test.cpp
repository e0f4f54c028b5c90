#include "lab/cluster.hpp"

// Which nodes are asked for, for how long, and whose job it is.
namespace assay::test {
namespace {

using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;

using Allocation = ClusterTest;

TEST_F(Allocation, TakesWholeNodesForALimitedTimeUnderANameOfItsOwn) {
  expect_whole(assay(experiment(slurm)), 2);
  expect_whole(assay(experiment(slurm + Words{"--fresh", "--time", "30m", "--spare", "1"})), 2);
  EXPECT_EQ(all_jobs("%D %C %l"), "2 4 2:00:00\n3 6 30:00");
  EXPECT_EQ(root("squeue -h -t all -o %j | sort -u | wc -l"), "2");
}

TEST_F(Allocation, APartitionAnAccountAndAQosAreNamedOnlyWhenSet) {
  root("scontrol create partitionname=second nodes=node[3-4]");
  wrap("salloc", "echo \"$*\" >asked");
  expect_whole(assay(experiment(slurm)), 2);
  EXPECT_THAT(dir.read("asked"), HasSubstr("--nodes=2"));
  EXPECT_THAT(dir.read("asked"), Not(testing::ContainsRegex("partition|account|qos")));
  const Words named{"--partition", "second", "--account", "physics", "--qos", "normal", "--fresh"};
  expect_whole(assay(experiment(slurm + named)), 2);
  EXPECT_THAT(dir.read("asked"), HasSubstr("--partition=second --account=physics --qos=normal"));
  EXPECT_EQ(all_jobs("%P %a %N"), "main (null) node[1-2]\nsecond physics node[3-4]");
}

TEST_F(Allocation, ADamagedNoteOfAJobIsNamedByStatusAndNeverActedOn) {
  expect_whole(assay(experiment(slurm)), 2);
  const std::string job = allocate("-N1 -J mine");
  dir.write("out/allocation.json",
            R"({"schema": "assay.allocation/1", "cluster": "slurm", "name": "mine"})");
  const Json status = assay({"status", "--json", "out"}).json();
  EXPECT_EQ(status["job"], nullptr);
  EXPECT_THAT(status["warnings"].dump(), HasSubstr("allocation.json is not a note"));
  EXPECT_EQ(assay({"stop", "out"}).status, 2);
  EXPECT_EQ(queue(), job + " RUNNING");
}

TEST_F(Allocation, NothingIsSpentUnlessAClusterIsNamed) {
  EXPECT_NE(assay(experiment({})).status, 0);
  EXPECT_EQ(all_jobs(), "");
}

TEST_F(Allocation, AJobThatIsNotRunningStopsItAndGetsNoReplacement) {
  const std::string ended = allocate("-N2");
  alice("scancel " + ended);
  const std::string pending = alice("sbatch --parsable --hold -N2 --wrap 'sleep 1000'");
  for (const std::string& job : {ended, pending, std::string("999")}) {
    const Reply reply = assay(experiment(slurm + Words{"--job", job}));
    EXPECT_THAT(reply.status, AnyOf(1, 2, 75)) << reply.err;
    EXPECT_THAT(reply.err, HasSubstr("job " + job));
  }
  EXPECT_EQ(all_jobs("%T"), "CANCELLED\nPENDING");
  EXPECT_FALSE(exists("ranks"));
}

TEST_F(Allocation, ASweepRunsInsideABorrowedJobAndLeavesItsOtherStepsAlone) {
  const std::string job = allocate("-N3");
  alice("srun --jobid " + job +
        " -J mine -N1 sh -c 'touch started; exec sleep 1000' >/dev/null 2>&1 &");
  ASSERT_TRUE(eventually([&] { return exists("started"); }));
  const Reply reply = assay(experiment(slurm + Words{"--job", job, "--nodes", "1,3"}));
  expect_counts(reply, 2);
  EXPECT_EQ(journal_records("pair"), 4);
  EXPECT_EQ(all_jobs("%i %T"), job + " RUNNING");
  EXPECT_TRUE(eventually([&] { return root("squeue -h -s -o %j") == "mine"; }));
}

TEST_F(Allocation, ABorrowedJobOutlivesCtrlC) {
  const std::string job = allocate("-N2");
  hold();
  Background live = start(experiment(slurm + Words{"--job", job}));
  await_held(live);
  signal_assay("INT");
  EXPECT_EQ(live.wait().status, 130);
  EXPECT_TRUE(eventually([&] { return processes().empty(); })) << processes();
  EXPECT_EQ(queue(), job + " RUNNING");
}

// Slurm would let nine nodes wait for ever.
TEST_F(Allocation, ASweepHasAJobPerScaleAndGoesOnPastAnImpossibleOne) {
  const Reply reply = assay(experiment(slurm + Words{"--nodes", "1,9,3"}));
  EXPECT_NE(reply.status, 0);
  EXPECT_THAT(reply.err, HasSubstr("9 nodes"));
  EXPECT_EQ(journal_records("pair"), 4);
  EXPECT_EQ(root("squeue -h -t all -S i -o '%D %N' | grep node"), "1 node1\n3 node[1-3]");
  expect_nothing_left();
}

TEST_F(Allocation, ARequestThatCanNeverStartIsRefusedWithTheReason) {
  root("scontrol update partitionname=main maxtime=10 maxnodes=3");
  for (const auto& [flags, reason] :
       {std::pair{Words{"--time", "1h"}, "can never start: Partition"},
        {Words{"--time", "5m", "--nodes", "4"}, "can never start: Partition"},
        {Words{"--partition", "absent"}, "absent"},
        {Words{"--feature", "switchC"}, "switchC"}}) {
    const Reply reply = assay(experiment(slurm + flags + Words{"--fresh"}));
    EXPECT_THAT(reply.status, AnyOf(1, 2)) << reply.err;
    EXPECT_THAT(reply.err, HasSubstr(reason));
    expect_nothing_left();
  }
}

// sinfo lists a drained node as idle, which would make the first switch look as good as the second.
TEST_F(Allocation, AFeatureKeepsAllRanksUnderOneSwitchThatHasNodesInService) {
  root("scontrol update nodename=node1 state=drain reason=test");
  expect_whole(assay(experiment(slurm + Words{"--feature", "switch."})), 2);
  EXPECT_EQ(hosts_used(), "node3 node4");
  const Reply wide = assay(experiment(slurm + Words{"--feature", "switch.", "--nodes", "3"}));
  EXPECT_THAT(wide.status, AnyOf(1, 2)) << wide.err;
  expect_nothing_left();
}

TEST_F(Allocation, AFeatureAlsoChoosesAmongTheNodesOfABorrowedJob) {
  const std::string job = allocate("-N3 -w 'node[2-4]'");
  expect_counts(assay(experiment(slurm + Words{"--job", job, "--feature", "switch."})), 2);
  EXPECT_EQ(hosts_used(), "node3 node4");
}

TEST_F(Allocation, ABudgetEndsTheExperimentWithFourAndALargerOneResumesIt) {
  const auto words = [](const char* budget, const char* cap) {
    return comparison(printed(slurm + Words{"--nodes", "2", "--warmup", "0", "--budget", budget,
                                            "--max-pairs", cap, "./arm 1", "./arm 1"}));
  };
  const Reply spent = assay(words("0.002", "1000") + Words{"--min-pairs", "1000"});
  EXPECT_EQ(spent.status, 4) << spent.err;
  EXPECT_THAT(spent.err, HasSubstr("--budget"));
  expect_nothing_left();
  const std::string more = std::to_string(journal_records("pair") + 1);
  const Reply resumed = assay(words("1", more.c_str()) + Words{"--min-pairs", more});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(resumed.primary()["pairs"].dump(), more);
  expect_nothing_left();
}

class AlikeNames : public ClusterTest {
 public:
  AlikeNames() { lab_nodes = "1,10,11"; }
};

TEST_F(AlikeNames, ExcludingANodeExcludesNoOtherWhoseNameStartsTheSame) {
  for (const Words& route :
       {slurm, Words{"--cluster", "ssh", "--hosts", "node[1,10-11]", "--launcher", "none"}}) {
    alice("rm -rf out ranks");
    expect_whole(assay(experiment(route + Words{"--exclude", "node1,elsewhere7"})), 2);
    EXPECT_EQ(hosts_used(), "node10 node11");
  }
}

// Slurm's shortest limit is a minute.
using SlowTimeLimit = ClusterTest;

TEST_F(SlowTimeLimit, ABatchJobThatRunsOutExitsWithFourAndTheNextOneResumes) {
  const Words words = experiment({"--pairs", "7"}, "sleep 10; ./arm 2");
  dir.script("batch", "assay " + base::quote_all(words) + " >reply 2>errors; echo $? >status");
  alice("sbatch -N2 --exclusive -t 1 batch");
  ASSERT_TRUE(eventually([&] { return queue().empty(); }));
  EXPECT_EQ(dir.read("status"), "4\n") << dir.read("errors");
  EXPECT_GT(journal_records("pair"), 0);
  alice("sbatch -N2 --exclusive -t 10 batch");
  ASSERT_TRUE(eventually([&] { return queue().empty(); }));
  expect_whole({std::stoi(dir.read("status")), dir.read("reply"), dir.read("errors")}, 7);
  EXPECT_EQ(all_jobs("%T"), "COMPLETED\nCOMPLETED");
}

TEST_F(SlowTimeLimit, AnAllocationOfItsOwnIsRenewedBeforeAPairWouldBeCut) {
  expect_whole(
      assay(experiment(slurm + Words{"--pairs", "7", "--time", "1m"}, "sleep 10; ./arm 2")), 7);
  EXPECT_THAT(jobs_used(), testing::StartsWith("1 2"));
  EXPECT_THAT(all_jobs("%T"), Not(HasSubstr("TIMEOUT")));
}

}  // namespace
}  // namespace assay::test

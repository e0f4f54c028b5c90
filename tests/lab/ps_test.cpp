#include "support/lab.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

class PsInLab : public LabTest {
 public:
  void SetUp() override {
    lab_nodes = "3";
    LabTest::SetUp();
    // The launcher starts `outer`, but the rank's program is its child.
    dir.script("outer", "./inner \"$@\"; true");
    dir.script("inner", R"sh(
rank=${ASSAY_RANK:-${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}}}
local=${ASSAY_LOCAL_RANK:-${OMPI_COMM_WORLD_LOCAL_RANK:-${MPI_LOCALRANKID:-$SLURM_LOCALID}}}
echo "${rank:-0} $(hostname) ${local:-0} $$" >>$1
exec sleep 300)sh");
  }

  void await_ranks(const std::string& file, std::size_t ranks) const {
    ASSERT_TRUE(eventually([&] { return lines_in(file) == ranks; })) << file;
  }
  void expect_as_they_said(const std::string& file, const std::string& flags,
                           const std::string& host = "ctl") const {
    const std::string ps = base::quote(assay_program) + " ps --format tsv " + flags;
    EXPECT_EQ(run("alice", host, ps + " >listed; sed 1d listed | cut -f 1-4 | tr '\t' ' '"),
              alice("sort " + file))
        << flags << " on " << host;
  }
};

TEST_F(PsInLab, ReadsStepsThatAssayDidNotStartAndItsOwnLaunchBesideThem) {
  const std::string job = allocate("-N2");
  const std::string srun = "srun --overlap --jobid=" + job;
  alice(srun + " -n3 -m cyclic ./outer first >/dev/null 2>&1 &");
  await_ranks("first", 3);
  expect_as_they_said("first", "--job " + job);

  alice(srun + " -n1 -N1 -w node2 ./outer second >/dev/null 2>&1 &");
  await_ranks("second", 1);
  const Reply both = assay({"ps", "--job", job});
  EXPECT_EQ(both.status, 2);
  EXPECT_THAT(both.err, HasSubstr("--step 0: 3 ranks of"));
  expect_as_they_said("first", "--job " + job + ".0");

  Background live = start({"run", "--job", job, "--nodes", "2", "--ranks", "4", "./outer", "own"});
  await_ranks("own", 4);
  expect_as_they_said("own", "--job " + job);
  expect_as_they_said("own", "", "node3");
  signal_assay("TERM");
  live.wait();
  EXPECT_THAT(assay({"ps", "--job", "9999"}).err, HasSubstr("is not running"));
}

using SlowPsInLab = PsInLab;

TEST_F(SlowPsInLab, FindsAPlainCommandFromAnotherHost) {
  run("alice", "node2",
      base::quote(assay_program) +
          " compare --health off './outer plain' './outer plain b' >log 2>&1 </dev/null &"
          " echo $! >assay.pid");
  await_ranks("plain", 1);
  expect_as_they_said("plain", "");
  run("alice", "node2", "kill $(cat assay.pid)");
  expect_nothing_left();
}

TEST_F(SlowPsInLab, AForeignRankThatHasEndedIsLeftOutAndOneClaimedTwiceIsRefused) {
  const std::string job = allocate("-N2");
  const std::string srun = "srun --overlap -W0 -n2 --jobid=" + job;
  dir.script("early", "[ $SLURM_PROCID = 0 ] || exec ./inner said");
  alice(srun + " ./early >/dev/null 2>&1 &");
  await_ranks("said", 1);
  expect_as_they_said("said", "--job " + job);

  dir.script("forking", "echo $SLURM_STEP_ID >step; (./inner twice &); exec ./inner twice");
  alice(srun + " ./forking >/dev/null 2>&1 &");
  await_ranks("twice", 4);
  EXPECT_THAT(assay({"ps", "--job", job + "." + alice("cat step")}).err,
              HasSubstr("several processes that say they are rank"));
}

TEST_F(SlowPsInLab, ReadsTheRanksOfAnMpirunInABatchJob) {
  for (const std::string mpirun : {"mpirun.openmpi", "mpirun.mpich"}) {
    const std::string job =
        alice("sbatch --parsable -N2 -n4 -o /dev/null --wrap '" + mpirun + " -n 4 " +
              (mpirun == "mpirun.mpich" ? "" : "--bind-to none ") + "./outer " + mpirun + "'");
    await_ranks(mpirun, 4);
    expect_as_they_said(mpirun, "--job " + job);
    alice("scancel " + job);
  }
}

TEST_F(SlowPsInLab, ALaunchOverSshIsFoundAndAKilledAssayOnAnotherHostIsForgotten) {
  Background live = start(
      {"run", "--hosts", "node[1-2]", "--nodes", "2", "--launcher", "none", "./outer", "said"});
  await_ranks("said", 2);
  expect_as_they_said("said", "", "node3");
  signal_assay("KILL");
  live.wait();
  EXPECT_THAT(run("alice", "node3", base::quote(assay_program) + " ps 2>&1 || true"),
              HasSubstr("no launch of yours is live"));
}

}  // namespace
}  // namespace assay::test

#include "support/lab.hpp"

#include "mpir/tool.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

class LabDebug : public WithGdb<LabTest> {
 public:
  LabDebug() { lab_nodes = "2"; }

  static Words four_ranks(const std::string& launcher, const std::string& mpi) {
    return {"--cluster", "slurm",      "--nodes", "2",  "--ranks",
            "4",         "--launcher", launcher,  "--", reporter(mpi)};
  }
};

TEST_F(LabDebug, GdbReadsTheTableOfHeldRanksAndReleasesThem) {
  if (!std::filesystem::exists(reporter("mpich"))) GTEST_SKIP() << "MPICH is not installed";
  check_launch_mode(Words{"--order", "cyclic"} + four_ranks("srun", "mpich"), 4);
  EXPECT_EQ(report_of(1)[1], "node2");
  expect_nothing_left();
}

struct DebugRoute {
  std::string launcher;
  std::string mpi;
};

class SlowLabDebug : public LabDebug, public testing::WithParamInterface<DebugRoute> {
 public:
  void SetUp() override {
    if (!std::filesystem::exists(reporter(GetParam().mpi)))
      GTEST_SKIP() << GetParam().mpi << " is not installed";
    LabDebug::SetUp();
  }
  static Words launch() { return four_ranks(GetParam().launcher, GetParam().mpi); }
  static Words gdb_on_rank_3() {
    return Words{"debug", "--rank", "3"} +
           gdb_doing({"info inferiors", "shell echo gdb is on $(hostname)"});
  }
  void expect_gdb_met_rank_3(const Reply& reply) const {
    EXPECT_EQ(reply.status, 0) << reply.err;
    EXPECT_THAT(reply.out, HasSubstr("process " + report_of(3)[2] + ") detached"));
    EXPECT_THAT(reply.out, HasSubstr("gdb is on node2"));
    EXPECT_EQ(lines_in("finished"), 4);
  }
};

INSTANTIATE_TEST_SUITE_P(Slow, SlowLabDebug,
                         testing::Values(DebugRoute{"srun", "mpich"}, DebugRoute{"srun", "openmpi"},
                                         DebugRoute{"mpirun", "mpich"},
                                         DebugRoute{"mpirun", "openmpi"}),
                         [](const auto& test) {
                           return test.param.launcher + "_" + test.param.mpi;
                         });

TEST_P(SlowLabDebug, LaunchModeGivesTheTableThatTheRanksReport) {
  check_launch_mode(launch(), 4);
  expect_nothing_left();
}

TEST_P(SlowLabDebug, AttachModeGivesTheTableThatTheRanksReport) {
  check_attach_mode(command(Words{"run"} + launch()), {}, 4);
  expect_nothing_left();
}

TEST_P(SlowLabDebug, GdbOpensOnAHeldRanksNode) {
  dir.write("go", "");
  expect_gdb_met_rank_3(assay(gdb_on_rank_3() + launch()));
  expect_nothing_left();
}

TEST_P(SlowLabDebug, GdbOpensOnARunningRanksNode) {
  Background job(command(Words{"run"} + launch()), dir / "job");
  await_reports(job, 4);
  const Reply reply = assay(gdb_on_rank_3());
  dir.write("go", "");
  EXPECT_EQ(job.wait().status, 0);
  expect_gdb_met_rank_3(reply);
}

using SlowLabDebugJob = LabDebug;

TEST_F(SlowLabDebugJob, AttachModeTakesAJobThatAssayDidNotStart) {
  if (!std::filesystem::exists(reporter("mpich"))) GTEST_SKIP() << "MPICH is not installed";
  const std::string job = allocate("-N2");
  check_attach_mode(as_alice({"srun", "--jobid=" + job, "-n3", "--mpi=pmi2", reporter("mpich")}),
                    {"--job", job}, 3);
}

TEST_F(SlowLabDebugJob, TheLaunchersOwnErrorReachesTheToolAndTheUser) {
  const Reply gdb = under_gdb(
      {R"(printf "state %d: %s\n", MPIR_debug_state, MPIR_debug_abort_string)", "continue"},
      {"--cluster", "slurm", "--nodes", "2", "--launcher-arg=--no-such-flag", "--", "true"});
  EXPECT_THAT(gdb.out, HasSubstr("state 2: ")) << gdb.err;
  EXPECT_THAT(gdb.err, HasSubstr("unrecognized option '--no-such-flag'"));
  expect_nothing_left();
}

}  // namespace
}  // namespace assay::test

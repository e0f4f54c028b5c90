#include "support/deadlock.hpp"
#include "support/lab.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

const std::string guilty = "rank 2 is in `compute_halo`; ranks 0-1,3 wait in `MPI_Allreduce`";

class LabDeadlock : public LabTest {
 public:
  void SetUp() override {
    for (const char* mpi : {"openmpi", "mpich"}) {
      if (!std::filesystem::exists(deadlock_program(mpi)))
        GTEST_SKIP() << "this MPI is missing: " << mpi;
    }
    LabTest::SetUp();
  }

  static Words on_four(const std::string& job) {
    return {"--job", job, "--nodes", "4", "--health", "off"};
  }
};

TEST_F(LabDeadlock, ATimeOutOnFourNodesNamesTheGuiltyRankAndFunction) {
  const std::string job = allocate("-N4");
  const Reply reply = timed_out(*this, 4, 4, [&](const std::string& time) {
    return Words{"run", "--json", "--out", "out-" + time, "--timeout", time} + on_four(job) +
           Words{deadlock_program("mpich"), "2"};
  });
  EXPECT_EQ(reply.status, 124);
  const Json stacks = reply.json()["stacks"];
  EXPECT_EQ(stacks["finding"], guilty) << reply.out << reply.err;
  EXPECT_EQ(stacks["groups"][0]["hosts"], "node3");
  EXPECT_THAT(reply.err, HasSubstr(guilty));
  EXPECT_THAT(alice("cat out-*/report.html"), HasSubstr(guilty));
}

using SlowLabDeadlock = LabDeadlock;

TEST_F(SlowLabDeadlock, AComparisonUnderOpenMpiReportsItsTimeOut) {
  const std::string job = allocate("-N4");
  const std::string hang = deadlock_program("openmpi") + " 2";
  const Reply reply = timed_out(*this, 4, 6, [&](const std::string& time) {
    return comparison(on_four(job) +
                      Words{"--fresh", "--timeout", time, "--fail-max", "1", hang, hang});
  });
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(assay({"report", "out"}).out, HasSubstr("a timed out in the warm-up: " + guilty))
      << reply.err;
}

TEST_F(SlowLabDeadlock, ALiveRunIsSampledAndThenFinishes) {
  Background live =
      start(Words{"run"} + on_four(allocate("-N4")) + Words{deadlock_program("mpich"), "2"});
  live_stacks(*this, 4, {}, guilty);
  dir.write("go", "");
  const Reply done = live.wait();
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_EQ(done.out, "sum 6\n");
}

TEST_F(SlowLabDeadlock, AJobThatAssayDidNotStartIsSampledAndThenFinishes) {
  const std::string job = alice("sbatch --parsable -N4 -o said --wrap 'srun --mpi=pmix " +
                                deadlock_program("openmpi") + " 2; echo status $?'");
  live_stacks(*this, 4, {"--job", job}, guilty);
  dir.write("go", "");
  EXPECT_TRUE(eventually([&] { return root("squeue -h").empty(); }));
  EXPECT_THAT(dir.read("said"), HasSubstr("sum 6\nstatus 0\n"));
}

TEST_F(SlowLabDeadlock, ASilentNodeHoldsUpNoOther) {
  Background live =
      start(Words{"run"} + on_four(allocate("-N4")) + Words{deadlock_program("mpich"), "2"});
  live_stacks(*this, 4, {}, guilty);
  lab({"cut", "node4"});
  const Reply reply = assay({"stacks", "--wait", "8s"});
  lab({"mend", "node4"});
  EXPECT_THAT(reply.out, HasSubstr("rank 2 is in `compute_halo`; rank 3 has no stack"))
      << reply.err;
  dir.write("go", "");
  // Its end is not awaited: the mended node lags, which can hang MPICH (see patient.c).
  EXPECT_TRUE(eventually([&] { return live.out() == "sum 6\n"; }));
}

}  // namespace
}  // namespace assay::test

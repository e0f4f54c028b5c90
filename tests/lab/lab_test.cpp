#include "support/lab.hpp"

// What the other tests here rely on.
namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using Lab = LabTest;

TEST_F(Lab, AnUnprivilegedUserReachesEveryNodeAndEachSeesOnlyItsOwnProcesses) {
  EXPECT_EQ(alice("srun -N4 hostname | sort | xargs"), "node1 node2 node3 node4");
  EXPECT_EQ(alice("ssh node3 'hostname; id -un' | xargs"), "node3 alice");
  EXPECT_THAT(alice("assay --version"), HasSubstr("assay"));
  start_stuck_process("node2");
  EXPECT_THAT(run("alice", "node2", "ps ax"), HasSubstr("stuck"));
  EXPECT_THAT(run("alice", "node1", "ps ax"), Not(HasSubstr("stuck")));
  expect_nothing_left();
  run("alice", "node4", "setsid sleep 1000 >/dev/null 2>&1 &");
  EXPECT_THAT(processes(), HasSubstr("sleep 1000"));
}

TEST_F(Lab, EndsWithTheProcessThatStartedIt) {
  const TempDir second;
  base::Command owner = lab_command({});
  owner.argv = {"sh", "-c", R"("$0" serve 1 & wait)", lab_program};
  owner.variables["LAB_DIR"] = second / "lab";
  const Background running(owner, second / "owner");
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(second / "lab/ready"); }));
  const pid_t init = std::stoi(second.read("lab/init.pid"));
  ASSERT_TRUE(is_alive(init));
  kill(running.pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_alive(init); }));
}

}  // namespace
}  // namespace assay::test

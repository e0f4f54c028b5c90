#include "support/lab.hpp"

namespace assay::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Operations : public LabTest {
 public:
  static Words overnight_run() {
    return comparison({"--cluster", "slurm", "--nodes", "2", "--exclude", "node4", "--health",
                       "off", "--launcher", "none", "--pairs", "6", "--warmup", "0", "./arm",
                       "./arm"});
  }
  std::string detach() const {
    dir.script("arm", "touch begun; until [ -e go ]; do sleep 0.05; done");
    return assay(overnight_run() + Words{"--detach"}).json().at("pid").dump();
  }
  void await_run() const {
    ASSERT_TRUE(eventually([&] { return exists("begun"); }));
  }

  /// node4 stands for a second login node.
  Json from_elsewhere(const Words& words) const {
    return Json::parse(run("alice", "node4",
                           "cd " + base::quote(dir.path().string()) + "; " +
                               base::quote_all(Words{assay_program, "--json"} + words)));
  }
  Reply doctor(const Words& words) const {
    return assay(Words{"doctor", "--cluster", "slurm"} + words);
  }
};

TEST_F(Operations, AnotherHostSeesTheQueueAndTheRunAndStopsIt) {
  const std::string others = allocate("-N4", "bob");
  const std::string pid = detach();
  Json status;
  ASSERT_TRUE(eventually(
      [&] { return (status = from_elsewhere({"status", "out"}))["state"] == "waiting"; }));
  EXPECT_THAT(status["reason"].dump(), HasSubstr("Resources"));
  root("scancel " + others);
  await_run();
  status = from_elsewhere({"status", "out"});
  EXPECT_EQ(status["state"], "running");
  EXPECT_EQ(status["host"], "ctl");
  EXPECT_EQ(status["pid"].dump(), pid);
  EXPECT_EQ(status["job"]["id"], queue("%i"));
  EXPECT_EQ(from_elsewhere({"stop", "out"})["state"], "stopped");
  expect_nothing_left();
}

TEST_F(Operations, AnotherHostCancelsTheJobOfAKilledRun) {
  const std::string pid = detach();
  await_run();
  alice("kill -KILL " + pid);
  const Json status = from_elsewhere({"status", "out"});
  EXPECT_EQ(status["state"], "dead");
  EXPECT_THAT(status["warnings"].dump(), HasSubstr("assay stop out"));
  EXPECT_EQ(queue("%T"), "RUNNING");
  EXPECT_EQ(from_elsewhere({"stop", "out"})["job"], nullptr);
  expect_nothing_left();
}

TEST_F(Operations, TheLockOfARunThatDiedOnAnotherHostBlocksNoResume) {
  const std::string pid = detach();
  await_run();
  alice("kill -KILL " + pid);
  dir.write("go", "");
  EXPECT_EQ(from_elsewhere(overnight_run())["results"][0]["pairs"], 6);
  expect_nothing_left();
}

TEST_F(Operations, DoctorPassesAHealthySiteAndLeavesNothing) {
  const Reply reply = doctor({});
  EXPECT_EQ(reply.status, 0) << reply.out;
  EXPECT_THAT(reply.out, ContainsRegex("ok +launcher +2 ranks started on 2 nodes\nok +mpi-world"));
  EXPECT_EQ(all_jobs("%l"), "5:00");
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
  expect_nothing_left();
}

TEST_F(Operations, DoctorFindsAWrongPmiAHiddenFolderAndADirtyNode) {
  for (const char* mpi : {"mpich", "openmpi"}) {
    const Reply reply = doctor({"--mpi", mpi, "--pmi", "none"});
    EXPECT_EQ(reply.status, 1);
    EXPECT_THAT(reply.out, ContainsRegex("failed +mpi-world.*fix: .*--launcher mpirun"));
  }
  start_stuck_process("node1");
  const Reply reply = doctor({"--out", "/dev/shm", "--hosts", "node[1-2]"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.out,
              ContainsRegex("failed +shared-folder.*failed +clean +node1.*skipped +mpi-world"));
  expect_nothing_left();
}

TEST_F(Operations, DoctorAsksForNodesOnlyWhenToldAndWaitsOnlySoLong) {
  dir.write("site.toml", "cluster = 'slurm'\n");
  EXPECT_THAT(assay({"doctor", "--site", "site.toml"}).out,
              ContainsRegex("ok +scheduler.*skipped +allocation"));
  EXPECT_EQ(all_jobs(), "");
  const std::string job = allocate("-N4");
  EXPECT_THAT(doctor({"--queue-wait", "1s"}).out,
              ContainsRegex("skipped +allocation.*--queue-wait"));
  EXPECT_THAT(doctor({"--job", job}).out, ContainsRegex("ok +mpi-world"));
  EXPECT_EQ(queue(), job + " RUNNING");
}

}  // namespace
}  // namespace assay::test

#include <gmock/gmock.h>

#include "support/lab.hpp"

// Real studies, on real Slurm.
namespace assay::test {
namespace {

class LammpsStudy : public LabTest {
 public:
  void SetUp() override {
    if (!base::find_program("lmp")) GTEST_SKIP() << "LAMMPS is not installed";
    lab_nodes = "2";
    LabTest::SetUp();
  }

  Json points(const Words& words) const {
    const Reply reply =
        assay(Words{"scale", "lammps", "--json", "--out", "out", "--cluster", "slurm", "--health",
                    "off", "--timeout", "2m", "--set", "steps=20"} +
              words);
    EXPECT_EQ(reply.status, 0) << reply.err;
    return reply.json().at("points");
  }
};

TEST_F(LammpsStudy, AStrongStudyTakesTurnsInOneJobAndAgreesWithItsSmallestRun) {
  const std::string job = allocate("-N2");
  const Json both = points({"--job", job, "--mode", "strong", "--size", "8", "--nodes", "1,2",
                            "--repeats", "2", "--warmup", "0"});
  EXPECT_EQ(both[1]["check"], "passed");
  EXPECT_THAT(both[1]["why"].get<std::string>(), testing::HasSubstr("first run on 1 rank"));
  EXPECT_NEAR(both[1]["efficiency"].get<double>(),
              both[0]["value"].get<double>() / both[1]["value"].get<double>() / 2, 1e-9);
  EXPECT_LT(both[1]["low"], both[1]["high"]);
  EXPECT_THAT(dir.read("out/2n-2r/run-2.log"),
              testing::HasSubstr("on 2 procs for 20 steps with 2048 atoms"));
  EXPECT_EQ(all_jobs(), job);
}

TEST_F(LammpsStudy, AWeakStudyAsksForEachNumberOfNodesAndGivesThemBack) {
  const Json both = points({"--mode", "weak", "--size", "6", "--nodes", "1,2", "--repeats", "1"});
  EXPECT_EQ(both[0]["check"], "passed");
  EXPECT_EQ(both[1]["check"], "passed");
  EXPECT_THAT(both[1]["audit"].get<std::string>(), testing::HasSubstr("verified"));
  EXPECT_NEAR(both[1]["efficiency"].get<double>(),
              both[0]["value"].get<double>() / both[1]["value"].get<double>(), 1e-9);
  EXPECT_THAT(dir.read("out/2n-2r/run-1.log"),
              testing::HasSubstr("on 2 procs for 20 steps with 1728 atoms"));
  EXPECT_THAT(assay({"report", "out"}).out, testing::Not(testing::HasSubstr("replicas")));
  EXPECT_EQ(all_jobs("%D"), "1\n2");
  expect_nothing_left();
}

using StudyOnSlurm = LabTest;

TEST_F(StudyOnSlurm, AFileThatItsRunsWriteOnTheNodesIsNoInput) {
  const std::string tally = dir / "tally";
  alice("touch tally");
  dir.script("app", "echo run >>$1");
  dir.write("app.toml",
            "schema = 'assay.app/1'\nprogram = './app'\narguments = ['" + tally + "']\n[smoke]\n");
  const Words study{"scale", "app.toml", "--cluster", "slurm", "--health", "off", "--out", "out"};
  ASSERT_EQ(assay(study).status, 0);
  const Reply reply = assay(study + Words{"--repeats", "2"});
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.err, testing::Not(testing::HasSubstr("starting anew")));
  EXPECT_EQ(journal_records("run"), 2);
}

using ShardsOnSlurm = LabTest;

TEST_F(ShardsOnSlurm, TwoNodesGiveTheAnswerOfOneRank) {
  const std::string entry = ASSAY_SOURCE_DIR "/examples/collatz/collatz.toml";
  const std::string collatz = ASSAY_BUILD_DIR "/examples/collatz";
  const Reply reply = assay({"scale",         entry,       "--exe",     collatz,     "--json",
                             "--out",         "out",       "--cluster", "slurm",     "--job",
                             allocate("-N2"), "--health",  "off",       "--timeout", "2m",
                             "--mode",        "strong",    "--size",    "10000",     "--nodes",
                             "1,2",           "--repeats", "1",         "--warmup",  "0"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  const Json two = reply.json().at("points").at(1);
  EXPECT_EQ(two.at("check"), "passed");
  EXPECT_THAT(two.at("why").get<std::string>(), testing::HasSubstr("first run on 1 rank"));
  EXPECT_THAT(dir.read("out/1n-1r/run-1/rank-0/rank.out"), testing::HasSubstr("steps 849666"));
  EXPECT_THAT(dir.read("out/2n-2r/run-1/rank-1/rank.out"),
              testing::HasSubstr("did 5000 items from 5000"));
}

}  // namespace
}  // namespace assay::test

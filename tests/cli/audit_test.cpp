#include "base/affinity.hpp"
#include "support/assay.hpp"
#include "support/fake_nvml.hpp"

namespace assay::test {
namespace {

class AuditedCommand : public AssayTest {
 public:
  FakeNvml gpus{2};

  void SetUp() override {
    const Reply two_cores = assay({"run", "--dry-run", "--ranks", "2", "--json", "--", "true"});
    if (two_cores.status != 0 || two_cores.json().value("resources", "") == "hypothetical") {
      GTEST_SKIP() << "needs two cores";
    }
    variables = gpus.variables();
    variables["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  }
};

TEST_F(AuditedCommand, RunVerifiesRanksOnTheirOwnGpus) {
  const Reply reply = assay({"run", "--gpus", "2", "--json", "--", fake_gpu_program});
  ASSERT_EQ(reply.status, 0) << reply.err;
  const Json processes = reply.json().at("processes");
  for (const int rank : {0, 1}) {
    EXPECT_EQ(processes.at(rank).at("audit"), "verified");
    EXPECT_EQ(processes.at(rank).at("gpu_uuid"), FakeNvml::uuid(rank));
  }
}

TEST_F(AuditedCommand, ASecondRunTakesTheGpuThatIsFree) {
  const Background first(command({"run", "--gpus", "1", "--", "sh", "-c", ": >started; sleep 300"}),
                         dir / "first");
  ASSERT_TRUE(eventually([&] { return exists("started"); }));
  const Reply reply = assay({"run", "--gpus", "1", "--json", "--", fake_gpu_program});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.json().at("processes").at(0).at("audit"), "verified");
  EXPECT_EQ(reply.json().at("processes").at(0).at("gpu_uuid"), FakeNvml::uuid(1));
}

TEST_F(AuditedCommand, RunExitsWith14WhenRanksShareAGpu) {
  const Reply reply = assay({"run", "--gpus", "2", "--", fake_gpu_program, "--ignore-binding"});
  EXPECT_EQ(reply.status, 14);
  EXPECT_THAT(reply.out + reply.err, testing::HasSubstr("ranks 0-1 share GPU"));
}

TEST_F(AuditedCommand, RunExitsWith14WhenARankRebindsItself) {
  const Reply reply = assay({"run", "--ranks", "2", "--json", "--", "taskset", "-c",
                             base::affinity().to_string(), "true"});
  EXPECT_EQ(reply.status, 14);
  EXPECT_EQ(reply.json().at("processes").at(1).at("reason"), "left its CPUs");
}

TEST_F(AuditedCommand, CompareStopsInTheWarmUpWhenRanksShareAGpu) {
  const Reply reply =
      compare({"--gpus", "2", "--pairs", "6", "true", fake_gpu_program + " --ignore-binding"});
  EXPECT_EQ(reply.status, 14);
  EXPECT_THAT(reply.err, testing::HasSubstr("ranks 0-1 share GPU"));
  EXPECT_EQ(journal_records("pair"), 0U);
}

}  // namespace
}  // namespace assay::test

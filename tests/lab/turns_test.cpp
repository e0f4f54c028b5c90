#include "support/lab.hpp"

namespace assay::test {
namespace {

using SharedJob = LabTest;

TEST_F(SharedJob, TwoAssaysTakeTurnsUnlessTheyPickDifferentNodes) {
  const Words in_job{"run", "--job", allocate("-N2 -w node[1-2]"), "--ranks", "1"};
  Background first(
      command(in_job + Words{"sh", "-c", ": >started; until [ -e go ]; do sleep 0.05; done"}),
      dir / "first");
  ASSERT_TRUE(eventually([&] { return exists("started"); }));
  EXPECT_EQ(assay(in_job + Words{"--hosts", "node2", "true"}).status, 0);
  Background second(command(in_job + Words{"test", "-e", "go"}), dir / "second");
  ASSERT_TRUE(eventually([&] { return second.err().find("waiting for") != std::string::npos; }));
  dir.write("go", "");
  EXPECT_EQ(first.wait().status, 0);
  EXPECT_EQ(second.wait().status, 0) << second.err();
}

}  // namespace
}  // namespace assay::test

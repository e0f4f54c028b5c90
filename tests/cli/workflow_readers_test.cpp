#include "support/assay.hpp"

namespace assay::test {
namespace {

class WorkflowReaders : public AssayTest {
 public:
  const std::string data = ASSAY_SOURCE_DIR "/tests/data/workflow/";
};

TEST_F(WorkflowReaders, TraceCountsTheRowsOfEachStatus) {
  const Json counts =
      assay({"workflow", "trace", data + "traces/commas-script-inside.txt", "--json"}).json();
  EXPECT_EQ(counts["tasks"], 5);
  EXPECT_EQ(counts["completed"], 4);
  EXPECT_EQ(counts["failed"], 1);
  EXPECT_EQ(counts["cached"], 0);
}

TEST_F(WorkflowReaders, RpcCountsAUsersCallsInARecordedWindow) {
  const std::string before = data + "sdiag/before.txt";
  const std::string after = data + "sdiag/after.txt";
  const Json rpcs = assay({"--json", "workflow", "rpc", before, after, "--user", "alice"}).json();
  EXPECT_EQ(rpcs["count"], 3);
  EXPECT_EQ(rpcs["seconds"], 0.003616);
  EXPECT_EQ(rpcs["life_cycle"]["count"], 3);
  EXPECT_EQ(assay({"workflow", "rpc", after, before, "--user", "alice"}).status, 2);
}

TEST_F(WorkflowReaders, ConvertPrintsTheFileAndWarnsOfWhatIsLeft) {
  const Reply reply = assay({"workflow", "convert", data + "wftune/controller.env"});
  EXPECT_THAT(reply.out, testing::StartsWith("schema = \"assay.campaign/1\""));
  EXPECT_THAT(reply.err, testing::HasSubstr("to do: fill in [pipeline]"));
}

TEST_F(WorkflowReaders, TheGroupListsAndSuggestsItsCommands) {
  EXPECT_THAT(assay({"workflow", "--help"}).out, testing::HasSubstr("  convert "));
  EXPECT_THAT(assay({"help", "workflow", "rpc"}).out, testing::HasSubstr("--user"));
  EXPECT_THAT(assay({"workflow", "trase"}).err, testing::HasSubstr("did you mean trace?"));
  EXPECT_EQ(assay({"workflow"}).status, 2);
}

}  // namespace
}  // namespace assay::test

#include "support/lab.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

const std::string pool_adapter = ASSAY_SOURCE_DIR "/examples/adapters/pool";
const Words on_pool{"--cluster",  "exec:" + pool_adapter,
                    "--nodes",    "2",
                    "--health",   "off",
                    "--warmup",   "0",
                    "--pairs",    "2",
                    "--launcher", "none"};

class OnPool : public AssayTest {
 public:
  void SetUp() override {
    dir.write("pool/hosts",
              "a address=localhost feature=x\nb address=localhost feature=y\n"
              "c address=localhost feature=y\n");
    variables["POOL_DIR"] = dir / "pool";
  }
  std::size_t busy_nodes() const {
    return occurrences(shell(base::quote(pool_adapter) + " nodes").out, "busy");
  }
};

TEST_F(OnPool, AComparisonRunsOnNodesThatShareAFeatureAndGivesThemBack) {
  const std::string arm = dir.script("arm", "echo $ASSAY_RANK$ASSAY_NODE >>ran");
  const Reply reply = compare(on_pool + Words{"--feature", "x|y", arm, arm});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.primary()["pairs"], 2);
  EXPECT_EQ(occurrences(dir.read("ran"), "0b\n"), 4U);
  EXPECT_EQ(occurrences(dir.read("ran"), "1c\n"), 4U);
  EXPECT_EQ(busy_nodes(), 0U);
}

TEST_F(OnPool, ADryRunCreatesNothingAndItsLinesWorkWhenPasted) {
  const std::string arm = dir.script("arm", "echo >>ran");
  const Reply dry = assay(Words{"compare", "--dry-run"} + on_pool + Words{arm, arm});
  ASSERT_EQ(dry.status, 0) << dry.err;
  EXPECT_FALSE(exists("pool/jobs"));
  const Reply pasted = shell("set -e\n" + dry.out);
  EXPECT_EQ(pasted.status, 0) << dry.out << pasted.err;
  EXPECT_EQ(lines_in("ran"), 4U);
  EXPECT_EQ(busy_nodes(), 0U);
}

TEST_F(OnPool, AStopSignalGivesTheNodesBack) {
  const std::string arm = dir.script("arm", "echo $$ >>pids; exec sleep 300");
  Background run(command(comparison(on_pool + Words{"true", arm})), dir / "assay");
  ASSERT_TRUE(eventually([&] { return lines_in("pids") == 2; })) << run.err();
  const Reply reply = run.end(SIGTERM);
  EXPECT_EQ(busy_nodes(), 0U) << reply.err;
}

TEST_F(OnPool, AfterAKillTheNextStartFinishesAndLeavesNothing) {
  const std::string arm = dir.script("arm", "[ -e go ] && exit; echo $$ >>pids; exec sleep 300");
  const Words words = on_pool + Words{"true", arm};
  Background run(command(comparison(words)), dir / "assay");
  ASSERT_TRUE(eventually([&] { return lines_in("pids") == 2; })) << run.err();
  run.end(SIGKILL);
  EXPECT_EQ(busy_nodes(), 2U);
  dir.write("go", "");
  const Reply reply = compare(words);
  EXPECT_THAT(reply.err, HasSubstr("reusing job"));
  EXPECT_EQ(reply.primary()["pairs"], 2);
  EXPECT_EQ(reply.primary()["failures"], (Json{{"a", 0}, {"b", 0}}));
  EXPECT_THAT(living("pids"), testing::IsEmpty());
  EXPECT_EQ(busy_nodes(), 0U);
}

using PoolInLab = LabTest;

TEST_F(PoolInLab, OtherHostsAreReachedBySsh) {
  alice("mkdir pool; sinfo -hN -o %n | sort -u >pool/hosts; cp " + base::quote(pool_adapter) +
        " pool/adapter");
  variables["POOL_DIR"] = dir / "pool";
  Words words = on_pool;
  words[1] = "exec:pool/adapter";
  const std::string arm = dir.script("arm", "echo $WORD >>ran-$(hostname)");
  const Reply reply = compare(words + Words{"--env", "WORD=hello", arm, arm});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(alice("for file in ran-*; do grep -c hello $file; done"), "4\n4");
  expect_nothing_left();
}

}  // namespace
}  // namespace assay::test

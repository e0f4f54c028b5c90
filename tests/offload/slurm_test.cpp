#include <cstdlib>

#include "offload/rehearsal.hpp"
#include "support/lab.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

/// The stand-in listens on the login host's loopback, so the ranks only show their tokens.
class CollectivesOnSlurm : public LabTest {
 public:
  CollectivesOnSlurm() { lab_nodes = "2"; }

  void SetUp() override {
    LabTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    // The lab sees the test's folder, and no other temporary one.
    const std::string usual = std::filesystem::temp_directory_path();
    setenv("TMPDIR", dir.path().c_str(), 1);
    manager.emplace(
        FabricManager::Options{.place = [&](const Words& argv) { return as_alice(argv); }});
    setenv("TMPDIR", usual.c_str(), 1);
    write_witness(dir);
    dir.write("site.toml", manager->profile(usual_policy));
  }

  /// Like Slurm's plug-in, this sets the variables in each task, and not around Assay.
  Words with_plugin() const {
    const std::string prolog = dir.script("prolog", R"sh(
echo export FI_CXI_COLL_MCAST_TOKEN=from-slurm
echo export FI_CXI_COLL_JOB_ID=slurm-$SLURM_JOB_ID)sh");
    return {"--launcher-arg=--task-prolog=" + prolog};
  }

  static inline const Words two_nodes{"--cluster", "slurm", "--nodes", "2"};
  std::optional<FabricManager> manager;
};
using SlowCollectivesOnSlurm = CollectivesOnSlurm;

TEST_F(CollectivesOnSlurm, EveryRankOfOnHasTheTokenAndNothingElseDoes) {
  const Reply reply = assay(off_against_on(two_nodes));
  expect_only_on_offloaded(reply);
  EXPECT_EQ(occurrences(dir.read("seen"), "rehearsal-" + all_jobs()), 4U);
  EXPECT_EQ(manager->count("created"), 1);
  EXPECT_TRUE(manager->is_whole());
  expect_no_secret(*manager, dir, {reply, assay(off_against_on(two_nodes + Words{"--dry-run"}))});
}

TEST_F(CollectivesOnSlurm, SlurmsOwnVariablesWinAndOffIsStillOff) {
  const Reply reply = assay(off_against_on(two_nodes + with_plugin()));
  expect_only_on_offloaded(reply);
  EXPECT_THAT(reply.err, HasSubstr("the scheduler provides hardware collectives itself"));
  EXPECT_EQ(occurrences(dir.read("tokens"), "from-slurm"), 4U);
  EXPECT_TRUE(manager->is_whole());
}

TEST_F(SlowCollectivesOnSlurm, WithNoManagerOnlyThePluginMakesOnCount) {
  dir.write("site.toml", "schema = 'assay.site/1'\n");
  const Reply without = assay(off_against_on(two_nodes));
  EXPECT_EQ(without.status, 1);
  EXPECT_THAT(without.err, HasSubstr("2 of 2 ranks got no hardware collectives"));
  EXPECT_EQ(journal_records("pair"), 0U);
  expect_only_on_offloaded(assay(off_against_on(two_nodes + with_plugin())));
}

TEST_F(SlowCollectivesOnSlurm, OverSshTheTokenComesInThePrivateFileToo) {
  const Reply reply = assay(off_against_on(
      {"--cluster", "ssh", "--hosts", "node[1-2]", "--launcher", "none", "--nodes", "2"}));
  expect_only_on_offloaded(reply);
  expect_no_secret(*manager, dir, {reply});
  EXPECT_TRUE(manager->is_whole());
}

class SlowCollectivesUnderMpirun : public CollectivesOnSlurm,
                                   public testing::WithParamInterface<std::string> {
 public:
  void SetUp() override {
    if (!base::find_program("mpirun." + GetParam()))
      GTEST_SKIP() << "this MPI is not installed: " << GetParam();
    CollectivesOnSlurm::SetUp();
  }
  Reply off_against_on_by_mpirun() const {
    return assay(off_against_on(two_nodes + Words{"--launcher", "mpirun", "--mpi", GetParam()}));
  }
};
INSTANTIATE_TEST_SUITE_P(SlowReal, SlowCollectivesUnderMpirun, testing::Values("openmpi", "mpich"),
                         [](const auto& mpi) { return mpi.param; });

TEST_P(SlowCollectivesUnderMpirun, EveryRankOfOnHasTheTokenAndNothingElseDoes) {
  const Reply reply = off_against_on_by_mpirun();
  expect_only_on_offloaded(reply);
  EXPECT_THAT(reply.err, HasSubstr("/mpirun"));
  EXPECT_EQ(occurrences(dir.read("seen"), "rehearsal-"), 4U);
  expect_no_secret(*manager, dir, {reply});
  EXPECT_TRUE(manager->is_whole());
}

TEST_P(SlowCollectivesUnderMpirun, AnInheritedTokenReachesEveryRankOfOnAndNoneOfOff) {
  variables["FI_CXI_COLL_MCAST_TOKEN"] = "inherited";
  variables["FI_CXI_COLL_JOB_ID"] = "slurm-7";
  expect_only_on_offloaded(off_against_on_by_mpirun());
  EXPECT_EQ(occurrences(dir.read("tokens"), "inherited"), 4U);
  EXPECT_EQ(manager->log(), "");
}

TEST_F(SlowCollectivesOnSlurm, TheShippedSweepFindsTheSizeOfASyntheticGain) {
  dir.script("osu", R"sh([ "$ASSAY_RANK" = 0 ] || exit 0
[ -n "$FI_CXI_COLL_MCAST_TOKEN" ] && echo "8  $((4 / ASSAY_WORLD_SIZE)).0" || echo "8  3.0")sh");
  const Reply reply = compare({"-f", "collectives", "--site", "site.toml", "--cluster", "slurm",
                               "--nodes", "1,2", "--set", "BIN=./osu", "--health", "off"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.json()["collectives"],
            Json::parse(R"({"faster_from_nodes": 2, "unproven_at_nodes": 1, "largest_nodes": 2})"));
  EXPECT_THAT(dir.read("out/journal.jsonl"), HasSubstr(R"("scales_sharing_error":2)"));
  EXPECT_TRUE(manager->is_whole());
}

}  // namespace
}  // namespace assay::test

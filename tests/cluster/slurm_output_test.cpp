#include "cluster/slurm_output.hpp"

#include <gmock/gmock.h>

namespace assay::cluster {
namespace {

TEST(Sinfo, OnlyPlainIdleIsIdleAndANodeInTwoPartitionsIsOne) {
  const auto nodes = parse_sinfo(
      "n1|h1|a,b|idle|8|gpu:4\nn1|h1|a,b|idle|8|gpu:4\n"
      "n2|h2|(null)|drained|8|(null)\nn3|h3|a|idle*|8|gpu\n");
  ASSERT_EQ(nodes->size(), 3);
  EXPECT_TRUE((*nodes)[0].idle);
  EXPECT_THAT((*nodes)[0].features, testing::ElementsAre("a", "b"));
  EXPECT_FALSE((*nodes)[1].idle || (*nodes)[2].idle);
  EXPECT_TRUE((*nodes)[1].features.empty());
  EXPECT_EQ((*nodes)[0].gpus, 4);
  EXPECT_EQ((*nodes)[1].gpus, 0);
  EXPECT_EQ((*nodes)[2].gpus, std::nullopt);
  EXPECT_FALSE(parse_sinfo("sinfo: error: Unable to contact slurm controller\n"));
}

TEST(Squeue, TimeLeftIsReadInEachOfItsForms) {
  const auto left = [](const std::string& text) {
    return parse_squeue("RUNNING|n[1-2]|" + text + "|None")->time_left;
  };
  EXPECT_EQ(left("9:51"), base::Seconds(591));
  EXPECT_EQ(left("2:00:00"), base::Seconds(7200));
  EXPECT_EQ(left("1-02:04:00"), base::Seconds(93840));
  EXPECT_EQ(left("INVALID"), base::Seconds(0));
  EXPECT_EQ(left("UNLIMITED"), std::nullopt);
  EXPECT_FALSE(parse_squeue("RUNNING|n1|soon|None"));
}

TEST(Squeue, AnEndedJobHasNoTimeLeftWhateverItShows) {
  EXPECT_EQ(parse_squeue("CANCELLED|n1|9:51|None")->state, JobState::ended);
  EXPECT_TRUE(parse_squeue("COMPLETING|n1|0:00|TimeLimit")->out_of_time);
  EXPECT_TRUE(parse_squeue("PENDING||2:00:00|PartitionNodeLimit")->hopeless);
  EXPECT_FALSE(parse_squeue("PENDING||2:00:00|QOSMaxJobsPerUserLimit")->hopeless);
}

TEST(Salloc, AnIdCountsOnlyOnceItIsWhole) {
  EXPECT_EQ(job_in_salloc("salloc: Pending job allocation 13"), std::nullopt);
  EXPECT_EQ(job_in_salloc("salloc: Pending job allocation 135\n"), "135");
}

}  // namespace
}  // namespace assay::cluster

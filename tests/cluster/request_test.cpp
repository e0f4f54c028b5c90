#include <unistd.h>

#include <gmock/gmock.h>

#include "base/spawn.hpp"
#include "cluster/allocation.hpp"
#include "cluster/features.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::cluster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<Node> two_switches{{"n1", "n1", {"leaf1", "gpu"}, false},
                                     {"n2", "n2", {"leaf1"}, true},
                                     {"n10", "h10", {"leaf10"}, true},
                                     {"n11", "n11", {"leaf10"}, true},
                                     {"n12", "n12", {"leaf10"}, false}};

TEST(JobRequest, ExclusionsAndFeaturesMatchWholeNames) {
  EXPECT_THAT(job_request(two_switches, {.exclude = {"n1", "unknown"}}, 2, {}).exclude,
              ElementsAre("n1"));
  EXPECT_THAT(job_request(two_switches, {.exclude = {"h10"}}, 2, {"n2"}).exclude,
              ElementsAre("n2", "n10"));
  EXPECT_THAT(job_request(two_switches, {.feature = "leaf1"}, 2, {}).features,
              ElementsAre("leaf1"));
}

TEST(JobRequest, OnlyFeaturesWithRoomForTheSparesAreAskedFor) {
  EXPECT_THAT(job_request(two_switches, {.feature = "leaf.*"}, 2, {}).features,
              ElementsAre("leaf10", "leaf1"));
  EXPECT_THAT(job_request(two_switches, {.feature = "leaf.*", .spare = 1}, 2, {}).features,
              ElementsAre("leaf10"));
  EXPECT_THAT(test::thrown([] { job_request(two_switches, {.feature = "leaf"}, 1, {}); }),
              HasSubstr("the whole of one of: gpu, leaf1, leaf10"));
}

TEST(JobRequest, AMappedFeatureBecomesAnExclusionOfAllOtherNodes) {
  const test::TempDir dir;
  const Where where{.feature = "s.",
                    .feature_map = dir.write("map", "n1\tsA\nn[10-11] sB # near\n")};
  const JobRequest request = job_request(two_switches, where, 2, {});
  EXPECT_TRUE(request.features.empty());
  EXPECT_THAT(request.exclude, ElementsAre("n1", "n2", "n12"));
}

TEST(JobRequest, AMapFromAPipeServesAgainOnceTheJobRuns) {
  base::Pipe pipe = base::make_pipe();
  const std::string_view map = "n[1-2] sA\n";
  ASSERT_EQ(write(pipe.write.get(), map.data(), map.size()), std::ssize(map));
  pipe.write.close();
  const Where where{.feature = "s.", .feature_map = "/dev/fd/" + std::to_string(pipe.read.get())};
  EXPECT_THAT(job_request(two_switches, where, 2, {}).exclude, ElementsAre("n10", "n11", "n12"));
  EXPECT_THAT(names_of(eligible_nodes(two_switches, where, {})), ElementsAre("n1", "n2"));
}

TEST(ChooseNodes, ASpareComesFromTheSameSwitchAndTheRestStay) {
  const auto nodes = eligible_nodes(two_switches, {.feature = "leaf.*"}, {"n10"});
  EXPECT_THAT(names_of(*choose_nodes(nodes, 2, {"n10", "n12"})), ElementsAre("n11", "n12"));
  EXPECT_FALSE(choose_nodes(nodes, 3, {}));
}

}  // namespace
}  // namespace assay::cluster

#include "placement/resources.hpp"

#include <gmock/gmock.h>

#include "support/thrown.hpp"

namespace assay::placement {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const Capacity two_nodes{"job 4412", "node[1-2]", 2, 8, 2};

std::string fitted(const Ask& ask, const std::optional<Capacity>& capacity = two_nodes) {
  std::string text;
  const std::string error = test::thrown([&] {
    const Fit result = fit(ask, capacity);
    text = std::to_string(result.nodes) + "n " + std::to_string(result.ranks) + "r " +
           std::to_string(result.gpus_per_node.value_or(0)) + "g " +
           std::string(resources_names.at(static_cast<std::size_t>(result.resources))) +
           (result.sharing.empty() ? "" : " shared");
  });
  return text + error;
}

TEST(Fit, ARequestTakesTheFewestNodesThatHoldIt) {
  EXPECT_EQ(fitted({.all_gpus = true}), "2n 4r 2g actual");
  EXPECT_EQ(fitted({.gpus = 2}), "1n 2r 2g requested");
  EXPECT_EQ(fitted({.gpus = 2, .cpus_per_rank = 8}), "2n 2r 1g requested");
  EXPECT_EQ(fitted({.gpus = 3}), "2n 3r 2g requested");
  EXPECT_EQ(fitted({.gpus = 2, .gpus_per_node = 1}), "2n 2r 1g requested");
  EXPECT_EQ(fitted({.nodes = 2, .gpus_per_node = 2}), "2n 4r 2g actual");
  EXPECT_EQ(fitted({.nodes = 1, .all_gpus = true}), "1n 2r 2g requested");
  EXPECT_EQ(fitted({.ranks = 6, .cpus_per_rank = 2}), "2n 6r 0g requested");
  EXPECT_EQ(fitted({.ranks = 4, .ranks_per_node = 2}), "2n 4r 0g requested");
}

TEST(Fit, MoreThanThereIsIsRefusedWithTheNumbers) {
  EXPECT_EQ(fitted({.gpus = 6}),
            "12: 6 ranks need 6 GPUs, but job 4412 holds 4 (node[1-2], 2 each) | "
            "ask for --gpus 4, or pass --allow-oversubscribe to debug");
  EXPECT_THAT(fitted({.nodes = 1, .gpus = 3}), StartsWith("12: 3 ranks on a node need 3 GPUs"));
  EXPECT_THAT(fitted({.gpus = 4, .cpus_per_rank = 5}), StartsWith("12: 4 ranks need 20 cores"));
  EXPECT_THAT(fitted({.gpus = 2, .gpus_per_node = 8}), StartsWith("12: "));
  EXPECT_THAT(fitted({.nodes = 3, .oversubscribe = true}), StartsWith("12: 3 nodes are needed"));
  EXPECT_THAT(fitted({.gpus = 1, .oversubscribe = true}, Capacity{"here", "h", 1, 8, 0}),
              StartsWith("13: "));
}

TEST(Fit, AllIsANumberBeforeItIsComparedWithTheRanks) {
  EXPECT_EQ(fitted({.ranks = 4, .all_gpus = true}), "2n 4r 2g actual");
  EXPECT_THAT(fitted({.ranks = 3, .all_gpus = true}), StartsWith("2: "));
  EXPECT_THAT(fitted({.ranks = 6, .all_gpus = true}), StartsWith("12: "));
}

TEST(Fit, OversubscribingSharesWhatThereIsAndSaysSo) {
  EXPECT_EQ(fitted({.gpus = 6, .oversubscribe = true}), "2n 6r 2g actual shared");
  EXPECT_EQ(fitted({.ranks = 2, .gpus = 1, .oversubscribe = true}), "1n 2r 1g requested shared");
  EXPECT_EQ(fitted({.gpus = 2, .oversubscribe = true}), "1n 2r 2g requested");
}

TEST(Fit, OnlyADryRunMayBeHypothetical) {
  EXPECT_EQ(fitted({.gpus = 40, .dry_run = true}), "20n 40r 2g hypothetical");
  EXPECT_EQ(fitted({.gpus = 80, .dry_run = true}, std::nullopt), "10n 80r 8g hypothetical");
  EXPECT_EQ(fitted({.gpus = 40, .site_gpus_per_node = 4, .dry_run = true},
                   Capacity{"here", "h", 1, 2, 0}),
            "10n 40r 4g hypothetical");
  EXPECT_THAT(fitted({.nodes = 4, .ranks = 3, .dry_run = true}), HasSubstr("evenly"));
}

}  // namespace
}  // namespace assay::placement

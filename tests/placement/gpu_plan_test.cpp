#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "placement/plan.hpp"
#include "support/thrown.hpp"

namespace assay::placement {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Lists = std::vector<std::string>;

base::IdSet set_of(const std::string& text) { return base::IdSet::parse(text).value(); }

NodeShape node_with(const std::string& cores, const Lists& domains, const Lists& near_gpus = {}) {
  NodeShape node{.host = "n1"};
  for (const int cpu : set_of(cores).ids()) node.cores.emplace_back(std::vector{cpu});
  for (const std::string& domain : domains) node.numa_domains.push_back(set_of(domain));
  for (const std::string& near : near_gpus) {
    node.gpus.push_back({.entry = std::to_string(node.gpus.size()), .near_cpus = set_of(near)});
  }
  return node;
}

std::string cpus_for(const NodeShape& node, int ranks, int each) {
  Request request{ranks, each};
  if (!node.gpus.empty()) request.gpus_per_node = ranks;
  return to_string(plan({node}, request).layouts.at(0).cpus);
}

TEST(GpuPlan, RanksSitNearTheirGpusInACpusetWithHoles) {
  EXPECT_EQ(cpus_for(node_with("1,3-5,9-15", {"0-7", "8-15"}, {"8-15", "0-7", "8-15"}), 3, 2),
            "9-10/1,3/11-12");
}

TEST(GpuPlan, ARankWithTooFewNearCoresTakesNoneThatAnotherNeeds) {
  EXPECT_EQ(cpus_for(node_with("0-5", {"0-3", "4-5"}, {"", "6-7", "0-1"}), 3, 2), "2-3/4-5/0-1");
  EXPECT_EQ(cpus_for(node_with("0-3", {"0-3"}, {"0-3", "0-1"}), 2, 2), "2-3/0-1");
  // It keeps to its GPU's domain where it can.
  EXPECT_EQ(cpus_for(node_with("0-7", {"0-3", "4-7"}, {"7"}), 1, 2), "4,7");
}

TEST(GpuPlan, WithoutGpusARankStraddlesDomainsOnlyIfItMust) {
  EXPECT_EQ(cpus_for(node_with("0-11", {"0-11", "0-5", "6-11"}), 3, 4), "0-3/6-9/4-5,10-11");
  EXPECT_EQ(cpus_for(node_with("0-15", {"0-3", "4-7", "8-11", "12-15"}), 2, 6), "0-5/8-13");
}

TEST(GpuPlan, TooFewGpusIs12AndNoneIs13) {
  const auto refusal = [](const Lists& gpus, int ranks, int asked) {
    return test::thrown([&] {
      plan({node_with("0-7", {}, gpus)}, {.ranks_per_node = ranks, .gpus_per_node = asked});
    });
  };
  const auto says = [](const std::string& start) {
    return AllOf(StartsWith(start), HasSubstr("--allow-oversubscribe"));
  };
  EXPECT_THAT(refusal({"", ""}, 3, 3), says("12: 3 ranks need 3 GPUs, but n1 offers 2"));
  EXPECT_THAT(refusal({"", ""}, 2, 1), says("12: 2 ranks need 2 GPUs, but the request is for 1"));
  EXPECT_THAT(refusal({}, 1, 1), says("13: 1 rank needs 1 GPU, but n1 offers none"));
  EXPECT_THAT(refusal(Lists(9), 9, 9), says("12: 9 ranks need 9 cores, but n1 offers 8"));
}

TEST(GpuPlan, OversubscribedRanksShareEvenlyAndThePlanSaysSo) {
  const NodeShape node = node_with("0-2", {}, {"", ""});
  const Plan shared =
      plan({node}, {.ranks_per_node = 5, .gpus_per_node = 5, .oversubscribe = true});
  EXPECT_EQ(to_string(shared.layouts.at(0).cpus), "0/1/2/0/1");
  EXPECT_THAT(shared.layouts.at(0).gpus, ElementsAre("0", "1", "0", "1", "0"));
  EXPECT_TRUE(shared.shares);
  EXPECT_TRUE(
      plan({node}, {.ranks_per_node = 3, .gpus_per_node = 2, .oversubscribe = true}).shares);
  EXPECT_FALSE(
      plan({node}, {.ranks_per_node = 2, .gpus_per_node = 2, .oversubscribe = true}).shares);
}

TEST(GpuPlan, UnboundRanksStillGetGpusAndTheRequestCarriesOver) {
  const NodeShape node = node_with("0-3", {}, {"", "", ""});
  const Plan made = plan({node, node}, {2, 1, Bind::none, 3, 3, GpuBind::all, Order::cyclic});
  EXPECT_THAT(made.layouts.at(0).cpus, ElementsAre());
  EXPECT_THAT(made.layouts.at(0).gpus, ElementsAre("0", "1"));
  EXPECT_EQ(made.ranks(), 3);
  EXPECT_EQ(made.gpu_bind, GpuBind::all);
  EXPECT_EQ(made.order, Order::cyclic);
  EXPECT_EQ(plan({node, node}, {.ranks_per_node = 2, .ranks = 4}).uneven_ranks, std::nullopt);
}

TEST(GpuPlan, NodesShareALayoutUnlessCoresOrEntriesDiffer) {
  std::vector<NodeShape> nodes(5, node_with("0-3", {}, {"2-3"}));
  for (std::size_t i = 0; i < nodes.size(); ++i)
    nodes[i].host = nodes[i].gpus[0].uuid = std::to_string(i);
  nodes[0].gpus[0].entry = "3";
  nodes[2].gpus[0].near_cpus = set_of("1");
  const auto layouts = plan(nodes, {.gpus_per_node = 1}).layouts;
  ASSERT_EQ(layouts.size(), 3);
  EXPECT_THAT(layouts[0].hosts, ElementsAre("1", "3", "4"));
  EXPECT_THAT(layouts[1].gpus, ElementsAre("3"));
  EXPECT_EQ(to_string(layouts[2].cpus), "1");
}

TEST(GpuPlan, OfTwoVendorsTheNamedOneWinsAndOtherwiseTheMoreNumerous) {
  const std::vector<Gpu> gpus{{Vendor::nvidia}, {Vendor::amd}, {Vendor::amd}};
  EXPECT_EQ(of_one_vendor(gpus, {{"ZE_AFFINITY_MASK", "0"}}).size(), 2);
  EXPECT_THAT(of_one_vendor(gpus, {{"CUDA_VISIBLE_DEVICES", "0"}}), ElementsAre(gpus[0]));
}

TEST(GpuPlan, OnAnyNodeEachRankHasItsCountOfWholeCoresToItself) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = *rc::gen::inRange(1, 7);
    const int each = *rc::gen::inRange(1, 5);
    const int cores = ranks * each + *rc::gen::inRange(0, 6);
    const auto some_cpus = [&] {
      return base::IdSet(*rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 40)));
    };
    NodeShape node{.numa_domains = {some_cpus(), some_cpus()}};
    for (int core = 0; core < cores; ++core) node.cores.emplace_back(std::vector{core, core + 100});
    for (int gpu = 0; gpu < ranks; ++gpu) node.gpus.push_back({.near_cpus = some_cpus()});
    const Plan made =
        plan({node}, {.ranks_per_node = ranks, .cpus_per_rank = each, .gpus_per_node = ranks});
    base::IdSet all;
    for (const base::IdSet& cpus : made.layouts.at(0).cpus) {
      RC_ASSERT(static_cast<int>(cpus.size()) == 2 * each);
      for (const int cpu : cpus.ids()) RC_ASSERT(cpus.contains(cpu % 100));
      all.add(cpus);
    }
    RC_ASSERT(static_cast<int>(all.size()) == 2 * each * ranks);
  }));
}

}  // namespace
}  // namespace assay::placement

#include "experiment/analysis/break_even.hpp"

#include <gmock/gmock.h>

#include "experiment/spec/spec.hpp"
#include "experiment/view/present.hpp"
#include "support/pairs.hpp"

namespace assay::experiment {
namespace {

using testing::HasSubstr;

Design design_of_sweep(const std::string& wishes, const std::string& second = "./app") {
  return resolve_spec({.flags = {{"collectives", {{wishes}}},
                                 {"cluster", {{"slurm"}}},
                                 {"nodes", {{"2,4,8,16,32,64"}}}},
                       .commands = {"./app", second},
                       .offline = true},
                      Purpose::compare)
      .design;
}

// The second arm takes `effects[i]` longer on 2^(i+1) nodes.
History sweep_with(const Design& design, const std::vector<double>& effects, std::uint64_t seed) {
  History history{.design = design};
  for (const double effect : effects) {
    const int nodes = 2 << history.scales.size();
    ScaleHistory& scale = history.scales.emplace_back();
    scale.scale = {nodes, nodes};
    for (const auto& pair : test::Scenario(test::Noise::lognormal, effect, seed + nodes).take(40))
      scale.pairs.push_back(test::pair_of(pair));
  }
  return history;
}

std::optional<int> proven_from(const History& history) {
  return break_even_of(history, analyse(history)).value().from_nodes;
}

TEST(BreakEvenSize, IsTheSmallestFromWhichEverySizeGains) {
  const Design design = design_of_sweep("off,on");
  EXPECT_EQ(proven_from(sweep_with(design, {0.3, 0, 0, -0.2, -0.3, -0.4}, 1)), 16);
  EXPECT_EQ(proven_from(sweep_with(design, {-0.3, -0.3, 0.3, -0.3, -0.3, -0.3}, 1)), 16);
  EXPECT_EQ(proven_from(sweep_with(design, {-0.3, -0.3, -0.3, -0.3, -0.3, 0}, 1)), std::nullopt);
  EXPECT_EQ(proven_from(sweep_with(design_of_sweep("on,off"), {-0.3, 0, 0.3, 0.3}, 1)), 8);
}

TEST(BreakEvenSize, DependsOnNoOrderAndOnEveryPlannedSize) {
  History history = sweep_with(design_of_sweep("off,on"), {0, -0.3, -0.3}, 1);
  std::ranges::reverse(history.scales);
  EXPECT_EQ(proven_from(history), 4);
  history.scales[0].pairs.clear();
  EXPECT_EQ(proven_from(history), std::nullopt);
}

TEST(BreakEvenSize, IsClaimedOnlyOfArmsThatDifferInNothingElse) {
  EXPECT_EQ(design_of_sweep("off,on").scales_sharing_error, 6);
  EXPECT_EQ(design_of_sweep("off,on", "./other").offload_arm, std::nullopt);
  EXPECT_EQ(design_of_sweep("auto,on").offload_arm, std::nullopt);
}

TEST(BreakEvenSize, StandsInTheReports) {
  const History history = sweep_with(design_of_sweep("off,on"), {0, -0.3, -0.3}, 1);
  EXPECT_THAT(present(history, analyse(history), {}),
              HasSubstr("Offload is proven faster from 4 nodes"));
  EXPECT_THAT(present(history, analyse(history), {.format = report::Format::json}),
              HasSubstr(R"("faster_from_nodes": 4)"));
}

TEST(SlowBreakEvenSize, IsTooSmallNoMoreOftenThanTheErrorRate) {
  const Design design = design_of_sweep("off,on");
  int too_small = 0;
  int exact = 0;
  for (std::uint64_t sweep = 0; sweep < 400; ++sweep) {
    const auto from = proven_from(sweep_with(design, {0, 0, 0, -0.15, -0.2, -0.3}, 100 * sweep));
    too_small += from && *from < 16;
    exact += from == 16;
  }
  std::cout << too_small << " too small, " << exact << " exact\n";
  EXPECT_LE(too_small, 20);
  EXPECT_GE(exact, 360);
}

}  // namespace
}  // namespace assay::experiment

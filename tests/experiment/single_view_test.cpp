#include <algorithm>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "experiment/engine/single/view.hpp"
#include "support/audited_run.hpp"

namespace assay::experiment {
namespace {

using placement::Order;
using test::AuditedRun;
using testing::HasSubstr;

SingleRun dry_run_of(const AuditedRun& run) {
  return {.place = "job 7",
          .plan = run.plan,
          .gpus = run.plan.ranks(),
          .nodes = run.nodes,
          .commands = {"srun app"}};
}

SingleRun single_run_of(const AuditedRun& run) {
  SingleRun single = dry_run_of(run);
  single.outcome = run.outcome;
  single.audit = run.audit();
  single.app_status = 0;
  return single;
}

nlohmann::json single_json(const SingleRun& run) {
  std::string text;
  write_single_run_json(run, [&](std::string_view piece) { text += piece; });
  return nlohmann::json::parse(text);
}

TEST(SingleView, LikeRanksShareARowAndMismatchesComeFirst) {
  AuditedRun run(40, 2);
  run.set_cpus(79, {0});
  EXPECT_EQ(single_run_text(single_run_of(run), false),
            "Actual resources: 80 ranks on 40 nodes, 80 GPUs, 1 core a rank (job 7)\n"
            "Binding MISMATCH: rank 79 ran on CPU 0, not 1\n\n"
            "  ranks     nodes       local  CPUs      GPU  audit\n"
            "  79        node40      1      0, not 1  1    mismatch: left its CPUs\n"
            "  0,2,…,78  node[1-40]  0      0         0    verified\n"
            "  1,3,…,77  node[1-39]  1      1         1    verified\n");
}

TEST(SingleView, NodesFoldInCyclicOrderThoughEachHasItsOwnUuids) {
  const std::string text = single_run_text(single_run_of({500, 8, Order::cyclic, true}), false);
  EXPECT_THAT(text, HasSubstr("  3500-3999  node[1-500]  7      7     #7   verified\n"));
  EXPECT_EQ(std::ranges::count(text, '\n'), 12);
}

TEST(SingleView, EveryViewStaysSmallWhenEachRankIsWrongInItsOwnWay) {
  AuditedRun run(30, 96);
  for (int rank = 0; rank < 2000; ++rank) run.set_cpus(rank, {100 + rank});
  for (int rank = 2000; rank < 2100; ++rank)
    run.set_use(rank, {.entry = "0", .blind = std::to_string(rank)});
  const SingleRun single = single_run_of(run);
  const std::string text = single_run_text(single, false);
  EXPECT_LE(std::ranges::count(text, '\n'), 20) << text;
  EXPECT_THAT(text, HasSubstr("2100-2879"));
  const std::string page = single_run_html(single);
  EXPECT_LT(page.size(), 200'000U);
  EXPECT_THAT(page, HasSubstr("Not drawn: 17 more layouts."));
}

TEST(SingleView, RankSetsAreShort) {
  EXPECT_EQ(short_rank_set({0, 1, 2, 7}), "0-2,7");
  EXPECT_EQ(short_rank_set({0, 1, 8, 9, 16, 17, 24, 25, 32, 33}), "0-1,8-9,… (10)");
  EXPECT_EQ(short_rank_set({1000000, 1000001, 1000002, 1000008}), "1000000-1000002,… (4)");
}

TEST(SingleView, ADryRunShowsThePlanEvenWithoutNodes) {
  SingleRun run = dry_run_of({3, 2});
  run.resources = Resources::hypothetical;
  run.nodes.clear();
  run.warnings = {"<b> is shared"};
  EXPECT_EQ(
      single_run_text(run, false),
      "HYPOTHETICAL resources: 6 ranks on 3 nodes, 6 GPUs, 1 core a rank; not what job 7 has\n\n"
      "warning: <b> is shared\n\n"
      "  nodes  local  CPUs  GPU\n"
      "  each   0      0     0\n"
      "  each   1      1     1\n");
  EXPECT_THAT(single_run_html(run),
              testing::AllOf(HasSubstr("GPU 1<b>r1</b>"), HasSubstr("&lt;b&gt; is")));
  EXPECT_EQ(single_json(run), nlohmann::json::parse(R"({"schema": "assay.run/1",
      "resources": "hypothetical", "place": "job 7", "nodes": 3, "ranks": 6, "gpus": 6,
      "commands": ["srun app"], "warnings": ["<b> is shared"], "app_status": null,
      "mismatch": null, "processes": [],
      "layouts": [{"hosts": "node[1-3]", "cpus": ["0", "1"], "gpus": ["0", "1"]}]})"));
}

TEST(SingleView, TheDrawingMarksASharedGpu) {
  AuditedRun run(2, 2);
  run.set_contexts(3, {AuditedRun::context(1, 0)});
  const auto blocks = node_drawings(find_likeness(single_run_of(run)));
  ASSERT_EQ(blocks.size(), 4U);
  const auto& wrong = std::get<report::TileMap>(blocks[2]);
  EXPECT_EQ(wrong.title, "node2");
  EXPECT_EQ(wrong.groups.at(0).wide.at(0).note, "r0-1");
  EXPECT_TRUE(wrong.groups[0].wide[0].marked);
  EXPECT_EQ(wrong.groups[0].wide.at(1).style, std::nullopt);
  EXPECT_FALSE(wrong.groups[0].small.at(1).marked);
}

TEST(SingleView, JsonHasAProcessForEachRank) {
  AuditedRun run(1, 2);
  run.rank(1) = {};
  EXPECT_EQ(single_json(single_run_of(run)).at("processes"), nlohmann::json::parse(R"([
      {"rank": 0, "host": "node1", "pid": 100, "cpus": "0", "gpu": "0", "audit": "verified",
       "gpu_uuid": "GPU-0-0"},
      {"rank": 1, "host": null, "pid": null, "cpus": "", "gpu": null, "audit": "unverified",
       "reason": "did not start"}])"));
  EXPECT_EQ(single_json(single_run_of({200, 8})).at("processes").at(1599).at("host"), "node200");
}

}  // namespace
}  // namespace assay::experiment

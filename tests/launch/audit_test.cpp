#include "launch/audit.hpp"

#include <gmock/gmock.h>

#include "support/audited_run.hpp"

namespace assay::launch {
namespace {

using test::AuditedRun;

GpuContext on_gpu(int gpu) { return AuditedRun::context(0, gpu); }
std::string verdict_of(const AuditedRun& run) { return summary_of(run.audit()); }

TEST(Audit, LikeRanksOfDifferentNodesShareAKind) {
  const Audit audit = AuditedRun(3, 2).audit();
  EXPECT_EQ(summary_of(audit), "6 of 6 ranks verified");
  EXPECT_THAT(audit.kind_of_rank, testing::ElementsAre(0, 1, 0, 1, 0, 1));
}

TEST(Audit, AMaskWithinThePlannedCpusIsRightAndAWiderOneIsNot) {
  AuditedRun run(1, 2);
  run.plan.layouts[0].cpus[0].add(8);
  run.set_cpus(1, {0, 1, 2});
  EXPECT_EQ(verdict_of(run), "1 of 2 ranks verified; mismatch: rank 1 ran on CPUs 0-2, not 1");
}

TEST(Audit, EachNodeIsHeldToItsOwnLayout) {
  AuditedRun run(2, 1, placement::Order::block, true);
  run.plan.layouts[1].cpus[0] = base::IdSet({5});
  EXPECT_EQ(run.audit().mismatch, "rank 1 ran on CPU 0, not 5");
}

TEST(Audit, RanksOnOneGpuAreNamed) {
  AuditedRun run(1, 3);
  run.set_contexts(1, {on_gpu(0), on_gpu(1)});
  EXPECT_EQ(verdict_of(run),
            "1 of 3 ranks verified; mismatch: ranks 0-1 share GPU 0 of node1; rank 1 used GPU 0,1 "
            "of node1, not 1");
}

TEST(Audit, SwappedGpusAreAMismatchByEitherName) {
  AuditedRun run(1, 2);
  run.set_contexts(0, {{.uuid = on_gpu(1).uuid}});
  run.set_contexts(1, {{.bus_id = on_gpu(0).bus_id}});
  EXPECT_EQ(run.audit().mismatch,
            "rank 0 used GPU 1 of node1, not 0; rank 1 used GPU 0 of node1, not 1");
}

TEST(Audit, PartitionsWithOneUuidDoNotShare) {
  AuditedRun run(1, 2);
  run.nodes[0].gpus[1].uuid = on_gpu(0).uuid;
  run.set_contexts(1, {{on_gpu(0).uuid, on_gpu(1).bus_id}});
  EXPECT_EQ(verdict_of(run), "2 of 2 ranks verified");
}

TEST(Audit, SharingThatWasPlannedIsRight) {
  AuditedRun run(1, 2);
  run.plan.layouts[0].gpus[1] = "0";
  run.set_use(1, {.entry = "0", .contexts = {on_gpu(0)}});
  EXPECT_EQ(verdict_of(run), "2 of 2 ranks verified");
}

TEST(Audit, UnderDeviceCgroupsOnlyDistinctnessCounts) {
  AuditedRun run(1, 2);
  run.set_use(0, {"0", "0", false, {on_gpu(1)}});
  run.set_use(1, {"0", "0", true, {on_gpu(0)}});
  EXPECT_EQ(verdict_of(run), "2 of 2 ranks verified");
  run.set_contexts(0, {});
  EXPECT_EQ(verdict_of(run), "1 of 2 ranks verified; 1 unverified (no GPU context was seen)");
  run.set_contexts(0, {on_gpu(0)});
  EXPECT_EQ(run.audit().mismatch, "ranks 0-1 share GPU 0 of node1");
}

TEST(Audit, ALoneRankWhoseListWasRenumberedMayHaveAnyGpu) {
  AuditedRun run(1, 2);
  run.outcome.ranks.pop_back();
  run.set_use(0, {"0", "0", false, {on_gpu(1)}});
  EXPECT_EQ(verdict_of(run), "1 of 1 rank verified");
  run.set_use(0, {"0", "0,1", false, {on_gpu(1)}});
  EXPECT_EQ(run.audit().mismatch, "rank 0 used GPU 1 of node1, not 0");
}

TEST(Audit, OneEntryOfAListWithTrueNumbersIsSharedEvenUnseen) {
  AuditedRun run(1, 3);
  run.set_use(0, {"0", "0", false});
  run.set_use(1, {"1", "1", false});
  run.set_use(2, {"0", "0", true});
  EXPECT_EQ(run.audit().mismatch, "ranks 0,2 share GPU 0 of node1");
}

TEST(Audit, AProgramThatPicksItsGpuMustPickDistinctOnes) {
  AuditedRun run(1, 2);
  run.plan.gpu_bind = placement::GpuBind::all;
  run.set_use(0, {.entry = "0,1", .contexts = {on_gpu(1)}});
  run.set_use(1, {.entry = "0,1", .contexts = {on_gpu(0)}});
  EXPECT_EQ(verdict_of(run), "2 of 2 ranks verified");
  run.set_contexts(1, {on_gpu(1)});
  EXPECT_EQ(run.audit().mismatch, "ranks 0-1 share GPU 1 of node1");
}

TEST(Audit, WhatCannotBeSeenIsUnverifiedWithItsReason) {
  const auto reason_after = [](const auto& spoil) {
    AuditedRun run(1, 2);
    spoil(run);
    const Audit audit = run.audit();
    EXPECT_EQ(audit.mismatch, std::nullopt);
    EXPECT_EQ(audit.kinds[audit.kind_of_rank[1]].finding, Finding::unverified);
    return audit.kinds[audit.kind_of_rank[1]].reason;
  };
  using testing::HasSubstr;
  EXPECT_EQ(reason_after([](auto& run) { run.set_use(1, {"1", "", false, {on_gpu(0)}, "MPS"}); }),
            "MPS");
  EXPECT_THAT(reason_after([](auto& run) {
                run.nodes[0].gpus[1].is_slice = true;
                run.set_contexts(1, {on_gpu(0)});
              }),
              HasSubstr("MIG"));
  EXPECT_THAT(reason_after([](auto& run) { run.nodes.clear(); }), HasSubstr("no UUID or bus id"));
  EXPECT_EQ(reason_after([](auto& run) { run.plan.layouts[0].cpus.clear(); }), "not bound to CPUs");
  EXPECT_EQ(reason_after([](auto& run) { run.rank(1) = {}; }), "did not start");
  EXPECT_THAT(reason_after([](auto& run) { run.set_cpus(1, {}); }), HasSubstr("ended before"));
  EXPECT_THAT(reason_after([](auto& run) { run.rank(1).glimpsed_outside = true; }),
              HasSubstr("short-lived"));
}

TEST(Audit, TheMessageCountsTheRanksThatItDoesNotName) {
  AuditedRun run(100, 2);
  for (int node = 0; node < 100; ++node)
    run.set_contexts(2 * node + 1, {AuditedRun::context(node, 0)});
  EXPECT_EQ(
      run.audit().mismatch,
      "ranks 0-1 share GPU 0 of node1; rank 1 used GPU 0 of node1, not 1; ranks 2-3 share GPU "
      "0 of node2; and 196 more ranks");
}

}  // namespace
}  // namespace assay::launch

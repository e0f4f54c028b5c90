#include "debug/stacks.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "debug/stack_json.hpp"
#include "debug/stack_view.hpp"
#include "launch/outcome.hpp"

namespace assay::debug {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Frames are FUNCTION[|MODULE[|PLACE]], with `;` between them, below the usual start-up.
node::RankStack stack_of(int rank, const std::string& frames, const std::string& state = "S") {
  node::RankStack stack{.rank = rank, .host = "node" + std::to_string(rank / 8), .state = state};
  const std::string all = "|app;__libc_start_main@@GLIBC_2.34|libc.so.6;|libc.so.6;" + frames;
  for (const std::string_view frame : base::split(all, ';')) {
    const auto parts = base::split(frame, '|');
    stack.frames.push_back({std::string(parts[0]), std::string(parts.size() > 1 ? parts[1] : "app"),
                            std::string(parts.size() > 2 ? parts[2] : "")});
  }
  return stack;
}

MergedStacks merge(const std::vector<std::string>& ranks, StackDetail detail = {}) {
  StackMerger merger(detail);
  for (std::size_t rank = ranks.size(); rank-- > 0;)
    merger.add(stack_of(static_cast<int>(rank), ranks[rank]));
  return merger.merged();
}

std::vector<std::string> functions_of(const StackGroup& group) {
  std::vector<std::string> names;
  names.reserve(group.frames.size());
  for (const StackFrame& frame : group.frames) names.push_back(frame.function);
  return names;
}

std::string shown(const MergedStacks& stacks, StackFormat format = StackFormat::text) {
  return present_stacks("Now", stacks, format, false);
}

TEST(Stacks, TheOddRankComesFirstWhereverTheOthersSpin) {
  const std::vector<std::string> spins{
      "PMPI_Allreduce|libmpi.so.40;opal_progress|libopen-pal.so.40",
      "MPI_Allreduce|libmpi.so.40;|mca_btl_vader.so;sched_yield|libc.so.6",
      "|app;PMPI_Allreduce|libmpich.so.12;|libmpich.so.12;ucp_worker_progress|libucp.so.0"};
  std::vector<std::string> ranks(64);
  for (std::size_t rank = 0; rank < 64; ++rank) ranks[rank] = "main|app|a.c:30;" + spins[rank % 3];
  ranks[5] = "main|app|a.c:28;compute_halo|app|src/a.c:9;sleep|libc.so.6;__nanosleep|libc.so.6";
  EXPECT_EQ(shown(merge(ranks)),
            R"(Now: rank 5 is in `compute_halo`; ranks 0-4,6-63 wait in `MPI_Allreduce`

  ranks 0-63
  main
  ├─ rank 5 on node0
  │  compute_halo  a.c:9, from a.c:28
  │  sleep
  └─ ranks 0-4,6-63 on node[0-7]
     MPI_Allreduce  from a.c:30
)");
  const MergedStacks full = merge(ranks, {.full = true});
  EXPECT_EQ(full.groups.size(), 4);
  EXPECT_EQ(full.finding, merge(ranks).finding);
  EXPECT_THAT(shown(full), HasSubstr("opal_progress"));
}

TEST(Stacks, EachIsNamedByWhatItsAuthorWouldLookFor) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"main;MAIN__;mpi_allreduce_|libmpi_mpifh.so.40", "waits in `MPI_Allreduce`"},
      {"main;mpi_comm_split_f08_|libmpi_usempif08.so.40", "waits in `MPI_Comm_split`"},
      {"main;ompi_recv_f|libmpi_mpifh.so.40;PMPI_Recv|libmpi.so.40", "waits in `MPI_Recv`"},
      {"main;PMPI_BCAST|libmpichfort.so.12", "waits in `MPI_Bcast`"},
      {"main;PMPI_Allreduce|libmpi.so.40;PMPI_Wait|libmpi.so.40", "waits in `MPI_Allreduce`"},
      {"main;PMPI_Barrier;MPIR_Barrier_impl;progress", "waits in `MPI_Barrier`"},
      {"main;ompi_request_default_wait|libmpi.so.40", "waits in `MPI`"},
      {"main;PMPI_Reduce|libmpi.so.40;|libmpi.so.40;my_op", "is in `my_op`"},
      {"main;mpi_setup_", "is in `mpi_setup_`"},
      {"main;__halo_MOD_swap;_gfortran_st_read|libgfortran.so.5", "is in `__halo_MOD_swap`"},
      {"main;take(int);std::mutex::lock();pthread_mutex_lock|libc.so.6", "is in `take`"},
      {"main;nap();void std::this_thread::sleep_for<long>(long const&)", "is in `nap`"},
      {"main;load.isra.0;read;__libc_read", "is in `load`"},
      {"main;solve;|libblas.so.3", "is in `solve`"},
      {"|app;|app;sleep|libc.so.6", "is in `?? in app`"}};
  for (const auto& [frames, finding] : cases)
    EXPECT_EQ(merge({frames}).finding, "rank 0 " + finding) << frames;
}

TEST(Stacks, CppNamesLoseOnlyTheirTypes) {
  EXPECT_EQ(bare_name("Cell::operator<(Cell const&) const"), "Cell::operator<");
  EXPECT_EQ(bare_name("Cell::operator()(int) [clone .cold]"), "Cell::operator()");
  EXPECT_EQ(bare_name("Cell::operator()"), "Cell::operator()");
  EXPECT_EQ(bare_name("std::pair<int, int> (anonymous namespace)::f<int, 2>(void (*)(int))"),
            "(anonymous namespace)::f<int, 2>");
  EXPECT_EQ(bare_name("main::{lambda()#1}::operator()() const"), "main::{lambda()#1}::operator()");
}

TEST(Stacks, ARankThatComputesIsOneGroupInAndOutOfLibraries) {
  StackMerger merger;
  merger.add(stack_of(0, "main;step|app|a.c:1", "R"));
  merger.add(stack_of(1, "main;step|app|a.c:2;sin|libm.so.6", "R"));
  const MergedStacks stacks = merger.merged();
  ASSERT_EQ(stacks.groups.size(), 1);
  EXPECT_THAT(stacks.groups[0].frames, ElementsAre(StackFrame{"main"}, StackFrame{"step"}));
}

TEST(Stacks, OneCallFromTwoPlacesIsToldApart) {
  EXPECT_EQ(merge({"main;a;swap;MPI_Recv", "main;b;swap;MPI_Recv", "main;a;swap;MPI_Recv"}).finding,
            "rank 1 waits in `MPI_Recv` under `b`; ranks 0,2 wait in `MPI_Recv` under `a`");
  const std::vector<std::string> lines{"main|app|a.c:1;MPI_Recv", "main|app|a.c:2;MPI_Recv"};
  EXPECT_EQ(merge(lines).groups.size(), 1);
  EXPECT_THAT(shown(merge(lines, {.lines = true})), HasSubstr("rank 1 on node0\n     main  a.c:2"));
}

TEST(Stacks, RanksWithoutAStackAreGroupsOfTheirOwn) {
  launch::Outcome outcome{.ranks = std::vector<launch::RankOutcome>(5, {.started = true})};
  EXPECT_FALSE(stacks_at_time_out(outcome));
  outcome.ranks[3].end = {.exit_code = 0};
  outcome.stacks = {stack_of(0, "main;MPI_Barrier"),
                    stack_of(1, "main;MPI_Barrier"),
                    {.rank = 2, .why_not = "it did not stop", .state = "D", .wait_channel = "nfs"}};
  EXPECT_EQ(stacks_at_time_out(outcome)->finding,
            "rank 2 has no stack: it did not stop (state D, wait channel nfs); "
            "rank 3 has no stack: it had ended: it exited with status 0; "
            "rank 4 has no stack: no answer from the node; ranks 0-1 wait in `MPI_Barrier`");
}

TEST(Stacks, NamesStayText) {
  const MergedStacks stacks = merge({"main;Cell::operator<(Cell&)", "main;<script>\x1b[2J\xff```"});
  EXPECT_THAT(shown(stacks, StackFormat::html), HasSubstr("Cell::operator&lt;(Cell&amp;)"));
  EXPECT_THAT(shown(stacks, StackFormat::html), Not(HasSubstr("<script")));
  EXPECT_THAT(shown(stacks), Not(HasSubstr("\x1b")));
  EXPECT_THAT(shown(stacks, StackFormat::markdown), HasSubstr("````\n"));
  const auto json = nlohmann::json::parse(shown(stacks, StackFormat::json));
  EXPECT_EQ(json["schema"], "assay.stacks/1");
  EXPECT_EQ(json["groups"][0]["frames"][1], "Cell::operator<(Cell&)");
}

TEST(Stacks, WhatAJournalKeepsIsSmallAndStillCountsEveryRank) {
  std::string deep = "main";
  for (int level = 0; level < 100; ++level) deep += ";" + std::string(1000, 'f');
  StackMerger merger;
  for (int rank = 0; rank < 6000; ++rank) {
    const bool odd_one = rank < 40;
    merger.add(stack_of(rank, odd_one         ? deep + ";f" + std::to_string(rank)
                              : rank % 3 == 0 ? "main;MPI_Send"
                                              : "main;MPI_Recv"));
  }
  const MergedStacks brief = abridged(merger.merged());
  EXPECT_LT(stacks_json(brief).dump().size(), 200'000);
  EXPECT_EQ(stacks_from_json(stacks_json(brief)), brief);
  EXPECT_THAT(functions_of(brief.groups.back()), ElementsAre("main", "MPI_Recv"));
  EXPECT_EQ(functions_of(brief.groups.front()).back(), "f0");
  EXPECT_THAT(brief.finding, HasSubstr("; 2024 ranks are in 39 other places"));
  EXPECT_THAT(shown(brief), HasSubstr("… (3974 in all)"));
  EXPECT_THAT(shown(brief), HasSubstr("leaves out 2015 ranks"));
}

TEST(SlowStacks, AMillionRanksInAnyOrderMergeIntoTwoGroups) {
  constexpr int ranks = 11'136 * 96;
  node::RankStack waiting = stack_of(0, "main;PMPI_Allreduce|libmpi.so.40");
  StackMerger merger;
  merger.add(stack_of(777'777, "main;compute_halo"));
  for (int first = 0; first < 96; ++first) {
    for (waiting.rank = first; waiting.rank < ranks; waiting.rank += 96) merger.add(waiting);
  }
  EXPECT_EQ(merger.merged().finding,
            "rank 777777 is in `compute_halo`; ranks 0-777776,777778-1069055 wait in "
            "`MPI_Allreduce`");
}

}  // namespace
}  // namespace assay::debug

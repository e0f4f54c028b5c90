#include "node/rank/binding.hpp"

#include <gmock/gmock.h>

#include "node/rank/mask_history.hpp"

namespace assay::rank {
namespace {

using base::IdSet;
using base::Seconds;

GpuChoice choice(int local, const std::optional<std::string>& inherited, bool all = false) {
  return choose_gpu({.gpus = {"nvidia:2/3/2"}, .all_gpus = all}, {local, local}, "node1",
                    {{"CUDA_VISIBLE_DEVICES", inherited}});
}

std::string visible(const GpuChoice& choice) {
  return choice.variables.at("CUDA_VISIBLE_DEVICES").value();
}

TEST(GpuChoice, AListThatHoldsThePlannedEntryIsNarrowedToIt) {
  EXPECT_EQ(visible(choice(1, std::nullopt)), "3");
  EXPECT_EQ(visible(choice(1, "1,3")), "3");
  EXPECT_EQ(choice(1, "1,3").fields, (Fields{{"gpu", "3"}, {"gpu_inherited", "1,3"}}));
}

TEST(GpuChoice, ASchedulersChoiceStandsAndIsRecorded) {
  EXPECT_EQ(visible(choice(1, "1,0")), "1");
  EXPECT_EQ(choice(1, "1,0").fields.at("gpu_chosen_by"), "scheduler");
}

TEST(GpuChoice, AllMeansThePlannedGpusAndNeverWidens) {
  EXPECT_EQ(visible(choice(1, std::nullopt, true)), "2,3");
  EXPECT_EQ(visible(choice(1, "0,1,2,3", true)), "2,3");
  EXPECT_EQ(visible(choice(1, "1,2", true)), "2");
  EXPECT_EQ(visible(choice(1, "0", true)), "0");
}

TEST(GpuChoice, ANodesOwnWordBeatsTheCommonOneAndMayHoldOldMigNames) {
  const Instructions instructions{
      .gpus = {"amd:0/1", "node[2-3]=nvidia:MIG-GPU-ab/1/0/MIG-GPU-ab/2/0"}};
  EXPECT_THAT(gpus_on(instructions, "node1").entries, testing::ElementsAre("0", "1"));
  EXPECT_THAT(gpus_on(instructions, "node3").entries,
              testing::ElementsAre("MIG-GPU-ab/1/0", "MIG-GPU-ab/2/0"));
  for (const char* word : {"", "0/1", "acme:0", "amd:", "amd:0//1"}) {
    EXPECT_THROW(gpus_on({.gpus = {word}}, "node1"), base::Error) << word;
  }
}

MaskHistory::Activity asleep(pid_t /*thread*/) { return {}; }

TEST(MaskHistory, VisitingEveryCpuInTurnIsNoRebinding) {
  MaskHistory history(IdSet({0}));
  for (int look = 0; look < 64; ++look)
    history.look(Seconds(0.1 * look), {{7, IdSet({look / 2})}}, asleep);
  history.ended(7, IdSet({0}), false);
  EXPECT_EQ(history.kept().to_string(), "0");
  EXPECT_FALSE(history.glimpsed_outside());
}

TEST(MaskHistory, AnyThreadsMaskCountsOnceItLasts) {
  MaskHistory history(IdSet({0}));
  for (const double time : {0.0, 0.1, 0.2, 0.3})
    history.look(Seconds(time), {{7, IdSet({0})}, {8, IdSet({3})}}, asleep);
  history.look(Seconds(0.4), {{7, IdSet({0})}}, asleep);
  EXPECT_EQ(history.kept().to_string(), "0,3");
  EXPECT_FALSE(history.glimpsed_outside());
}

TEST(MaskHistory, AThreadThatOnlyWaitsForItsCpuHasNotKeptItsMask) {
  MaskHistory history(IdSet({0}));
  const auto look = [&](double time, double cpu) {
    history.look(Seconds(time), {{7, IdSet({3})}},
                 [&](pid_t) { return MaskHistory::Activity{false, Seconds(cpu)}; });
  };
  look(0, 5);
  look(2, 5.01);
  EXPECT_TRUE(history.kept().empty());
  EXPECT_TRUE(history.in_doubt());
  for (const double more : {0.1, 0.2, 0.3}) look(3 + more, 5 + more);
  EXPECT_EQ(history.kept().to_string(), "3");
}

TEST(MaskHistory, ThreeVisitsToOneCpuWithWorkBetweenThemAreNoRebinding) {
  MaskHistory history(IdSet({1}));
  for (int look = 0; look < 12; ++look) {
    const int visit = look / 4;
    history.look(Seconds(0.1 * look), {{7, IdSet({0})}},
                 [&](pid_t) { return MaskHistory::Activity{false, Seconds(0.05 * visit)}; });
  }
  history.ended(7, IdSet({1}), false);
  EXPECT_EQ(history.kept().to_string(), "1");
}

TEST(MaskHistory, AThreadThatIsCutShortOutsideLeavesADoubt) {
  MaskHistory vanished(IdSet({0}));
  vanished.look(Seconds(0), {{8, IdSet({3})}}, asleep);
  vanished.look(Seconds(1), {}, asleep);
  MaskHistory killed(IdSet({0}));
  killed.ended(7, IdSet({3}), true);
  for (const MaskHistory& history : {vanished, killed}) {
    EXPECT_TRUE(history.glimpsed_outside());
    EXPECT_TRUE(history.kept().empty());
  }
}

TEST(MaskHistory, SleepAfterAMaskWasPutBackDoesNotMakeItLast) {
  for (const bool put_back : {true, false}) {
    MaskHistory history(IdSet({1}));
    const std::map<pid_t, IdSet> probing{{7, IdSet({0})}};
    for (const double time : {0.0, 0.01, 0.02}) history.look(Seconds(time), probing, asleep);
    history.look(Seconds(1), probing, [&](pid_t) {
      return MaskHistory::Activity{.asleep = true, .mask_has_changed = put_back};
    });
    EXPECT_EQ(history.kept().contains(0), !put_back);
  }
}

}  // namespace
}  // namespace assay::rank

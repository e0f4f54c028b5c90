#include <gmock/gmock.h>

#include "node/written_node.hpp"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Health : public testing::Test, public WrittenNode {
 public:
  /// Over one second.
  std::vector<std::string> after_change(const Task& before, const Task& after) {
    put(before);
    sample();
    put(after);
    auto found = problems();
    remove(after.pid);
    return found;
  }
  std::vector<std::string> while_still(const Task& task) { return after_change(task, task); }
};

TEST_F(Health, DStateWithoutProgressIsStuck) {
  EXPECT_THAT(while_still({.pid = 30, .name = "a) R\n\x1b", .state = 'D'}),
              ElementsAre("process 30 (a) R \\x1b) is stuck in D state"));
}

TEST_F(Health, OrdinaryInputAndOutputIsNotStuck) {
  const Task waiting{.pid = 30, .state = 'D'};
  EXPECT_THAT(after_change(waiting, {.pid = 30, .state = 'D', .switches = 1}), IsEmpty());
  EXPECT_THAT(after_change(waiting, {.pid = 30, .state = 'D', .ticks = 1}), IsEmpty());
  EXPECT_THAT(after_change(waiting, {.pid = 30, .state = 'D', .start = 2}), IsEmpty());
  EXPECT_THAT(after_change(waiting, {.pid = 30}), IsEmpty());
  EXPECT_THAT(after_change({.pid = 30}, waiting), IsEmpty());
}

TEST_F(Health, AThreadOfAZombieLeaderCanBeStuck) {
  put({.pid = 30, .state = 'Z'}, {{.pid = 30, .state = 'Z'}, {.pid = 31, .state = 'D'}});
  sample();
  EXPECT_THAT(problems(), ElementsAre("process 30 (app) is stuck in D state"));
}

TEST_F(Health, AStuckProcessCountsByItsAffinity) {
  EXPECT_THAT(while_still({.pid = 30, .state = 'D', .cpu = 5, .allowed = "4-7"}), IsEmpty());
  EXPECT_THAT(while_still({.pid = 30, .state = 'D', .cpu = 5, .allowed = "3-7"}),
              ElementsAre(HasSubstr("stuck")));
}

TEST_F(Health, StrangersCountInTotalFromAThirdOfACoreWithTheBusiestFirst) {
  EXPECT_THAT(after_change({.pid = 30, .ticks = 900}, {.pid = 30, .ticks = 933}), IsEmpty());
  sample();
  for (int i = 1; i <= 4; ++i) put({.pid = 30 + i, .ticks = 4 * i});
  EXPECT_THAT(problems(), ElementsAre("other processes use 0.4 cores: process 34 (app) at 16%, "
                                      "process 33 (app) at 12%, process "
                                      "32 (app) at 8% and 1 more"));
}

TEST_F(Health, OfOtherUsersProcessesOnlyTheLoadIsTold) {
  put({.pid = 33, .state = 'D', .user = 2000});
  for (const char* pid : {"31", "32"})
    dir.write(std::string("sys/class/kfd/kfd/proc/") + pid + "/pasid", "");
  sample();
  put({.pid = 30, .ticks = 10});
  put({.pid = 31, .ticks = 20, .user = 2000});
  put({.pid = 32, .ticks = 30, .user = 0});
  EXPECT_THAT(
      problems(),
      ElementsAre("another user's process is stuck in D state",
                  "other processes use 0.6 cores: other users' at 50%, process 30 (app) at 10%",
                  "2 processes hold the GPUs: another user's process, another user's process"));
}

TEST_F(Health, AReusedPidIsANewProcess) {
  EXPECT_THAT(after_change({.pid = 30, .ticks = 900}, {.pid = 30, .ticks = 50, .start = 2}),
              ElementsAre(HasSubstr("at 50%")));
}

TEST_F(Health, ChildrenThatLiveBetweenSamplesCountForTheirParent) {
  EXPECT_THAT(after_change({.pid = 30, .name = "make"}, {.pid = 30, .name = "make", .reaped = 80}),
              ElementsAre(HasSubstr("(make) at 80%")));
}

TEST_F(Health, TheEarlierLifeOfAChildThatEndsDoesNotCount) {
  put({.pid = 30});
  put({.pid = 31, .parent = 30, .ticks = 500});
  put({.pid = 32, .parent = 31, .ticks = 500});
  sample();
  remove(31);
  remove(32);
  put({.pid = 30, .reaped = 1010});
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Health, OnlyThreadsThatLastRanOnOurCpusCount) {
  put({.pid = 30, .cpu = 5}, {{.pid = 30, .cpu = 5}, {.pid = 31, .cpu = 2}});
  sample();
  put({.pid = 30, .ticks = 160, .cpu = 5},
      {{.pid = 30, .ticks = 100, .cpu = 5}, {.pid = 31, .ticks = 60, .cpu = 2}});
  put({.pid = 40, .ticks = 100, .reaped = 100, .cpu = 6});
  EXPECT_THAT(problems(), ElementsAre("other processes use 0.6 cores: process 30 (app) at 60%"));
}

TEST_F(Health, KernelThreadsOurAncestorsAndOurDriverAreIgnored) {
  put({.pid = 2, .state = 'D', .kernel = true});
  put({.pid = 40, .name = "assay", .state = 'D', .user = 1000});
  sample();
  put({.pid = 3, .ticks = 100, .kernel = true});
  put({.pid = 10, .ticks = 100});
  put({.pid = 20, .parent = 10, .ticks = 100});
  put({.pid = 41, .name = "assay", .ticks = 100, .user = 1000});
  EXPECT_THAT(problems(), IsEmpty());
  EXPECT_THAT(while_still({.pid = 50, .name = "assay", .state = 'D', .user = 2000}),
              ElementsAre(HasSubstr("stuck")));
}

TEST_F(Health, OnlyADriverIgnoresItsDescendants) {
  put({.pid = 30, .parent = 20});
  const Task grandchild{.pid = 31, .parent = 30, .state = 'D'};
  EXPECT_THAT(while_still(grandchild), ElementsAre(HasSubstr("process 31")));
  from.observer = node::Observer::driver;
  EXPECT_THAT(while_still(grandchild), IsEmpty());
}

TEST_F(Health, TheTotalsOfOurCpusAreUsedOnlyWhereProcessesAreHidden) {
  const auto second_with = [&](int on_ours, int own) {
    dir.write("proc/stat", "cpu  0 0 0 0\ncpu1 0 0 0 0\ncpu5 0 0 0 0\n");
    put({.pid = 20, .parent = 10});
    sample();
    dir.write("proc/stat",
              fmt::format("cpu  900 0 0 0\ncpu1 {} 0 10 70\ncpu5 100 0 0 0\n", on_ours));
    put({.pid = 20, .parent = 10, .reaped = own});
    return problems();
  };
  EXPECT_THAT(second_with(90, 0), IsEmpty());
  remove(1);
  remove(10);
  EXPECT_THAT(second_with(90, 80), IsEmpty());
  EXPECT_THAT(second_with(90, 20),
              ElementsAre("other processes use 0.8 cores: processes that /proc hides at 80%"));
}

TEST_F(Health, TheLoadIsTheMeanOfRunnableAndWaitingThreadsOnOurCpus) {
  const auto under = [&](double limit) {
    put({.pid = 40, .state = 'R', .cpu = 6});
    put({.pid = 30}, {{.pid = 30, .state = 'R'}, {.pid = 31, .state = 'D'}});
    sample();
    put({.pid = 30}, {{.pid = 30, .state = 'R'}, {.pid = 31}});
    return problems({.load_max = limit});
  };
  EXPECT_THAT(under(1.5), IsEmpty());
  EXPECT_THAT(under(1), ElementsAre("the load is 1.50, over the limit of 1"));
}

TEST_F(Health, OneGpuUserIsAMonitorAndTwoAreLeftovers) {
  put({.pid = 30});
  dir.write("sys/class/kfd/kfd/proc/10/pasid", "");
  dir.write("sys/class/kfd/kfd/proc/30/pasid", "");
  sample();
  dir.write("sys/class/kfd/kfd/proc/31/pasid", "");
  EXPECT_THAT(problems(), IsEmpty());
  sample();
  EXPECT_THAT(
      problems(),
      ElementsAre("2 processes hold the GPUs: process 30 (app), a process that /proc hides"));
}

/// The seconds waited and the problems found, beside a stranger that spins for `busy` seconds.
std::pair<double, std::size_t> check_beside(double busy) {
  const WrittenNode written;
  base::Seconds now{};
  const auto look = [&](const node::Snapshot* earlier) {
    written.put({.pid = 30, .ticks = static_cast<int>(100 * std::min(busy, now.count()))});
    node::Snapshot snapshot = take_snapshot(written.from, earlier);
    snapshot.time = now;
    return snapshot;
  };
  const auto problems = node::judge_and_confirm(look, [&](base::Seconds time) { now += time; }, {});
  return {now.count(), problems.size()};
}

TEST(HealthCheck, WaitsLongerOnlyToConfirmAndForgivesABlip) {
  EXPECT_THAT(check_beside(0), testing::Pair(testing::DoubleEq(0.1), 0));
  EXPECT_THAT(check_beside(0.3), testing::Pair(testing::DoubleEq(1.1), 0));
  EXPECT_THAT(check_beside(5), testing::Pair(testing::DoubleEq(1.1), 1));
}

}  // namespace
}  // namespace assay::test

// What a rank writes reaches the log, or its run does not count.
#include <sys/resource.h>

#include <gmock/gmock.h>

#include "launch/launch.hpp"
#include "support/temp_dir.hpp"

namespace assay::launch {
namespace {

class RankOutput : public testing::Test {
 public:
  test::TempDir dir;
  cluster::Where where;
  std::map<int, rlim_t> limits;

  /// `script` finds the process that copies its output in $copier.
  Outcome run(const std::string& script) {
    const std::string find_copier = "copier=$(cut -d' ' -f1 /proc/$PPID/task/$PPID/children); ";
    Log log(dir / "log");
    return launch(
        {.command = {{"/bin/sh", "-c", find_copier + script}, {}, {}, dir.path(), limits}},
        {.plan = placement::Plan{1, 1, 1}, .target = {&where}, .records = dir / "records"}, log);
  }
};

TEST_F(RankOutput, WhatThePipesHoldOutlivesAKillOfTheProcessGroup) {
  const Outcome outcome = run("kill -STOP $copier $PPID; echo one; echo two >&2; kill -KILL 0");
  EXPECT_EQ(dir.read("log"), "one\ntwo\n");
  EXPECT_FALSE(outcome.ranks[0].end);
}

TEST_F(RankOutput, ARunWhoseOutputMayBeCutDoesNotCount) {
  EXPECT_THAT(failure_of(run("kill -KILL $copier")).value_or(""),
              testing::HasSubstr("left no end record"));
}

TEST_F(RankOutput, AFailedWriteEndsTheRankAndIsNoFaultOfTheArm) {
  limits[RLIMIT_FSIZE] = 20'000;
  EXPECT_THAT([&] { run("head -c 30000 /dev/zero; sleep 1000"); },
              testing::ThrowsMessage<base::Error>(testing::HasSubstr("assay-rank: cannot write")));
}

TEST_F(RankOutput, OnlyTheRanksOwnProcessesAreStrays) {
  EXPECT_EQ(run("echo one").ranks[0].end.value().strays, 0);
  EXPECT_EQ(run("sleep 1000 & echo two").ranks[0].end.value().strays, 1);
  EXPECT_EQ(dir.read("log"), "one\ntwo\n");
}

}  // namespace
}  // namespace assay::launch

#include <sys/stat.h>

#include <gmock/gmock.h>

#include "launch/fold.hpp"
#include "launch/launch.hpp"
#include "node/rank/instructions.hpp"
#include "sampler/frames.hpp"
#include "support/assay.hpp"

namespace assay::launch {
namespace {

using test::path_of;
using test::sampled_program;
using testing::HasSubstr;

class TimeOut : public testing::Test {
 public:
  test::TempDir dir;
  Log log{dir / "log"};

  Outcome run_plain(const std::string& script, double seconds) {
    return launch({.command = {{"/bin/sh", "-c", script}, {}, {}, dir.path()}},
                  {.timeout = base::Seconds(seconds)}, log);
  }
};

TEST_F(TimeOut, APlainCommandLeavesTheStackOfItsProgram) {
  const Outcome outcome = run_plain(sampled_program + " guarded pid; true", 1);
  ASSERT_EQ(outcome.stacks.size(), 1);
  EXPECT_THAT(path_of(outcome.stacks[0]), HasSubstr("solver::exchange(int)"));
  EXPECT_EQ(outcome.stacks[0].pid, std::stoi(dir.read("pid")));
  EXPECT_FALSE(test::is_alive(outcome.stacks[0].pid));
  EXPECT_EQ(failure_of(outcome), "the command timed out");
  EXPECT_TRUE(run_plain("true", 60).stacks.empty());
}

TEST_F(TimeOut, ARankOutlivesItsTimeOutUntilALaterOneIsSampled) {
  // Rank 1 starts a second late, and aborts as soon as rank 0 has gone.
  const std::string script = "case $ASSAY_RANK in 0) exec " + sampled_program +
                             " guarded pid 3>fifo;; *) exec cat fifo;; esac";
  ASSERT_EQ(mkfifo((dir / "fifo").c_str(), 0600), 0);
  const auto wrapper = [&](int number) {
    rank::Instructions instructions{.records = dir / "records",
                                    .size = 2,
                                    .timeout = base::Seconds(2),
                                    .command = {"/bin/sh", "-c", script}};
    instructions.start.add(number);
    base::Command command{{base::helper_program("assay-rank")}, {}, {}, dir.path()};
    base::append(command.argv, rank::to_arguments(instructions));
    return command;
  };
  test::Background early(wrapper(0), dir / "early");
  usleep(1'000'000);
  EXPECT_EQ(test::Background(wrapper(1), dir / "late").wait().status, 124);
  EXPECT_EQ(early.wait().status, 124);

  Outcome outcome{.ranks = std::vector<RankOutcome>(2)};
  Fold fold(dir / "records", log, outcome);
  EXPECT_TRUE(fold.take_new());
  fold.finish();
  ASSERT_EQ(outcome.stacks.size(), 2);
  EXPECT_THAT(path_of(outcome.stacks[0]), HasSubstr("solver::exchange(int)"));
  EXPECT_THAT(path_of(outcome.stacks[1]), HasSubstr("read"));
  EXPECT_EQ(outcome.stacks[1].host, base::host_name());
}

class SlowTimeOut : public TimeOut, public testing::WithParamInterface<std::string> {};

TEST_P(SlowTimeOut, ALauncherRunAsAPlainCommandLeavesEachRanksStack) {
  const std::string program = ASSAY_BUILD_DIR "/examples/straggler-" + GetParam();
  if (!std::filesystem::exists(program)) GTEST_SKIP() << GetParam() << " is not installed";
  const std::string flags = GetParam() == "openmpi" ? " --allow-run-as-root --oversubscribe" : "";
  const Outcome outcome = run_plain("mpirun." + GetParam() + flags + " -n 2 " + program, 6);
  ASSERT_EQ(outcome.stacks.size(), 2) << outcome.last_lines;
  EXPECT_THAT(path_of(outcome.stacks[0]), HasSubstr("main > MPI_Allreduce"));
  EXPECT_THAT(path_of(outcome.stacks[1]), HasSubstr("main > compute_halo"));
}

INSTANTIATE_TEST_SUITE_P(Slow, SlowTimeOut, testing::Values("openmpi", "mpich"));

}  // namespace
}  // namespace assay::launch

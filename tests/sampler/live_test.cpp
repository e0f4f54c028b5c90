// The built `assay-stacks` on real processes.
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include <list>

#include "node/rank/capture.hpp"
#include "node/rank/instructions.hpp"
#include "sampler/frames.hpp"
#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Sampling : public testing::Test {
 public:
  TempDir dir;
  std::list<Background> running;
  std::vector<node::StackTarget> targets;
  const Words without_ptrace{sampled_program, "no-ptrace"};

  void TearDown() override {
    for (const node::StackTarget& target : targets) {
      base::send_signal({.pid = target.pid, .start_ticks = target.start_ticks}, SIGKILL);
    }
  }

  pid_t start(const Words& words) {
    const std::string name = "process" + std::to_string(running.size());
    const base::Command command{words, {{"XDG_STATE_HOME", dir / "state"}}, {}, dir.path()};
    return running.emplace_back(command, dir / name).pid();
  }
  pid_t add(pid_t pid) {
    targets.push_back({static_cast<int>(targets.size()), base::host_name(), pid,
                       base::process_info(pid).value().start_ticks});
    return pid;
  }
  static char state_of(pid_t pid) { return base::process_info(pid).value().state; }
  pid_t announced(const std::string& file, char state = 'S') const {
    EXPECT_TRUE(eventually([&] { return dir.read(file).ends_with('\n'); }));
    const pid_t pid = std::stoi(dir.read(file));
    EXPECT_TRUE(eventually([&] { return state_of(pid) == state; }));
    return pid;
  }
  pid_t add_program(const std::string& mode, const std::string& program = sampled_program) {
    const std::string file = "pid" + std::to_string(targets.size());
    start({program, mode, file});
    return add(announced(file, mode == "clock" || mode == "signals" ? 'R' : 'S'));
  }
  /// Two ranks under `assay-rank`, each below a script. Returns their programs.
  std::vector<pid_t> add_wrapped_scripts() {
    rank::Instructions instructions{.records = dir / "records", .size = 2};
    instructions.start.add(0, 1);
    instructions.command = {"/bin/sh", "-c",
                            sampled_program + " guarded rank$ASSAY_RANK | cat; true"};
    start(Words{ASSAY_BUILD_DIR "/libexec/assay/assay-rank"} + rank::to_arguments(instructions));
    const std::vector<pid_t> programs{announced("rank0"), announced("rank1")};
    // A table may name the script or the program.
    add(base::process_info(programs[0]).value().parent);
    add(programs[1]);
    return programs;
  }

  std::vector<node::RankStack> sample(const Words& before = {}) const {
    const Reply reply = reply_of({before + node::ask_for_stacks(targets, dir / "ask")});
    EXPECT_EQ(reply.status, 0) << reply.err;
    return node::parse_stacks(reply.out);
  }
};

TEST_F(Sampling, OptimisedStrippedStaticAndReplacedProgramsUnwindToTheirStart) {
  const pid_t pid = add_program("wait");
  add_program("wait");
  add_program("wait", ASSAY_BUILD_DIR "/tests/sampled-static");
  add_program("wait", ASSAY_BUILD_DIR "/tests/sampled-stripped");
  add_program("clock");
  add_program("deep");
  std::filesystem::copy(sampled_program, dir / "my app");
  add_program("wait", dir / "my app");
  std::filesystem::remove(dir / "my app");
  std::filesystem::copy("/bin/sh", dir / "my app");

  const auto stacks = sample();
  ASSERT_EQ(stacks.size(), 7);
  const std::string calls =
      "main > solver::descend(int) > solver::exchange(int) > solver::await_neighbour() > ";
  for (const auto& stack : stacks) EXPECT_THAT(path_of(stack), testing::Not(StartsWith("...")));
  for (const std::size_t rank : {0U, 2U, 6U}) EXPECT_THAT(path_of(stacks[rank]), HasSubstr(calls));
  EXPECT_THAT(path_of(stacks[0]), StartsWith("_start > "));
  EXPECT_EQ(stacks[0].frames, stacks[1].frames);
  EXPECT_EQ(stacks[0].pid, pid);
  EXPECT_EQ(stacks[0].state, "S");
  const std::string source = base::read_file(ASSAY_SOURCE_DIR "/tests/programs/sampled.cpp");
  const auto line = occurrences(source.substr(0, source.find("  await_neighbour();")), "\n") + 1;
  EXPECT_THAT(stacks[0].frames,
              testing::Contains(node::Frame{"solver::exchange(int)", "sampled-debug",
                                            "sampled.cpp:" + std::to_string(line)}));
  EXPECT_EQ(std::ranges::count(stacks[3].frames, node::Frame{"", "sampled-stripped", ""}), 4);
  EXPECT_THAT(path_of(stacks[3]), EndsWith("pause"));
  EXPECT_THAT(path_of(stacks[4]), HasSubstr("main > solver::watch_clock()"));
  EXPECT_EQ(stacks[5].frames.size(), 256);
  EXPECT_THAT(path_of(stacks[5]), HasSubstr("main > solver::descend(int)"));
  EXPECT_THAT(path_of(stacks[5]), HasSubstr("(int) > ... > solver::descend(int)"));
  EXPECT_EQ(stacks[6].frames.front().module, "my app");
  for (const auto& target : targets) EXPECT_TRUE(is_alive(target.pid));
}

TEST_F(Sampling, RanksThatCannotBeTracedSayWhyAndAreLeftAsTheyWere) {
  const pid_t stuck = add(start({ASSAY_BUILD_DIR "/tests/stuck"}));
  const pid_t traced = add_program("wait");
  ASSERT_EQ(ptrace(PTRACE_SEIZE, traced, nullptr, nullptr), 0);
  const pid_t stopped = add_program("wait");
  kill(stopped, SIGSTOP);
  kill(add_program("wait"), SIGKILL);
  add_program("wait");
  targets.push_back({5, base::host_name(), targets[4].pid, targets[4].start_ticks - 1});
  ASSERT_TRUE(eventually([&] {
    return state_of(stuck) == 'D' && state_of(stopped) == 'T' && !is_alive(targets[3].pid);
  }));

  const auto stacks = sample();
  ASSERT_EQ(stacks.size(), 6);
  EXPECT_THAT(path_of(stacks[0]),
              testing::AnyOf("it is in an uninterruptible wait in the kernel", HasSubstr("yama")));
  EXPECT_EQ(stacks[0].state, "D");
  EXPECT_EQ(stacks[0].wait_channel,
            base::read_if_present("/proc/" + std::to_string(stuck) + "/wchan"));
  EXPECT_EQ(path_of(stacks[1]), "a debugger or another tool is tracing it");
  EXPECT_EQ(stacks[2].state, "T");
  EXPECT_EQ(path_of(stacks[3]), "it has ended");
  EXPECT_EQ(path_of(stacks[5]), "it has ended");
  EXPECT_EQ(stacks[5].state, "");
  EXPECT_THAT(path_of(sample(without_ptrace).at(4)), StartsWith("the system does not permit"));
  EXPECT_TRUE(eventually([&] { return state_of(stopped) == 'T'; }));
  EXPECT_THAT(path_of(stacks[2]), HasSubstr("solver::exchange"));
}

TEST_F(Sampling, AProcessThatLeavesItsUninterruptibleWaitLaterGoesOn) {
  const pid_t stuck = add(start({ASSAY_BUILD_DIR "/tests/stuck"}));
  ASSERT_TRUE(eventually([&] { return state_of(stuck) == 'D'; }));
  EXPECT_EQ(rank::capture_stack(base::process_info(stuck).value()).state, "D");
  base::send_signal(base::descendants(base::all_processes(), stuck).at(0), SIGKILL);
  EXPECT_EQ(running.back().wait().status, 0);
}

TEST_F(Sampling, NoSignalIsLostOrDoubled) {
  const pid_t pid = add_program("signals");
  const base::ProcessInfo process = base::process_info(pid).value();
  for (int round = 0; round < 300; ++round) {
    ASSERT_THAT(rank::capture_stack(process).why_not,
                testing::AnyOf("", "it did not stop in time"));
  }
  kill(pid, SIGUSR1);
  EXPECT_EQ(running.back().wait().status, 0);
}

TEST_F(Sampling, AWrapperTracesTheProgramBelowItsScriptForASamplerThatMayNot) {
  const std::vector<pid_t> programs = add_wrapped_scripts();
  for (int round = 0; round < 2; ++round) {
    const auto stacks = sample(without_ptrace);
    ASSERT_EQ(stacks.size(), 2);
    for (const std::size_t rank : {0U, 1U}) {
      EXPECT_EQ(stacks[rank].pid, programs[rank]);
      EXPECT_THAT(path_of(stacks[rank]), HasSubstr("solver::exchange"));
    }
  }
  for (const pid_t pid : programs) kill(pid, SIGKILL);
  EXPECT_EQ(running.back().wait().status, 0);
  EXPECT_EQ(occurrences(dir.read("records/" + base::host_name()), "suspended=1"), 2);
}

TEST_F(Sampling, ASampledRunOfAComparisonCountsForNobody) {
  const std::string once = "test -e pid || " + sampled_program + " guarded pid; true";
  start({assay_program, "compare", "--pairs", "2", "--warmup", "0", "--out", "out", once, once});
  const pid_t pid = add(announced("pid"));
  EXPECT_THAT(path_of(sample(without_ptrace).at(0)), HasSubstr("solver::exchange"));
  kill(pid, SIGKILL);
  const Reply reply = running.back().wait();
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(occurrences(dir.read("out/journal.jsonl"), R"("type":"void")"), 1);
}

TEST_F(Sampling, UnderYamaOnlyWrappedRanksAreTraced) {
  if (base::read_if_present("/proc/sys/kernel/yama/ptrace_scope") != "1\n") {
    GTEST_SKIP() << "the kernel has no Yama at scope 1";
  }
  // Root is exempt, unless what it starts loses the capability.
  if (geteuid() == 0 && prctl(PR_CAPBSET_READ, CAP_SYS_PTRACE) == 1 &&
      prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE) != 0) {
    GTEST_SKIP() << "Yama does not apply to this root";
  }
  add_wrapped_scripts();
  add_program("guarded");
  const auto stacks = sample();
  ASSERT_EQ(stacks.size(), 3);
  EXPECT_THAT(path_of(stacks[0]), HasSubstr("solver::exchange"));
  EXPECT_THAT(path_of(stacks[2]), HasSubstr("kernel.yama.ptrace_scope is 1"));
}

TEST_F(Sampling, ANodeTakesItsOwnTargetsAlsoUnderAnAlias) {
  add_program("wait");
  targets.push_back({1, "elsewhere", targets[0].pid, targets[0].start_ticks + 1});
  EXPECT_EQ(sample().size(), 1);
  targets[0].host = "alias-ib0";
  const auto stacks = sample();
  ASSERT_EQ(stacks.size(), 1);
  EXPECT_EQ(stacks[0].host, "alias-ib0");
}

class SlowSampling : public Sampling, public testing::WithParamInterface<std::string> {};

TEST_P(SlowSampling, ABusyMpiJobGoesOnAfterManySamples) {
  const std::string program = ASSAY_BUILD_DIR "/examples/straggler-" + GetParam();
  if (!std::filesystem::exists(program)) GTEST_SKIP() << GetParam() << " is not installed";
  start({"env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", assay_program,
         "run", "--ranks", "2", "--", program, "enough"});
  add(announced("rank0", 'R'));
  add(announced("rank1", 'R'));
  for (int round = 0; round < 10; ++round) {
    const auto stacks = sample(without_ptrace);
    ASSERT_EQ(stacks.size(), 2);
    for (const auto& stack : stacks) EXPECT_THAT(path_of(stack), HasSubstr("main > reduce_until"));
  }
  base::replace_file(dir / "enough", "");
  const Reply reply = running.back().wait();
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.out, "1\n1\n");
}

INSTANTIATE_TEST_SUITE_P(Slow, SlowSampling, testing::Values("openmpi", "mpich"));

}  // namespace
}  // namespace assay::test

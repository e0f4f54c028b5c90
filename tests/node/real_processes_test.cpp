#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <thread>

#include "base/hash.hpp"
#include "node/probe/probe.hpp"
#include "support/assay.hpp"

// Anything else may run on this machine, so these tests look only for their own processes.
namespace assay::test {
namespace {

class Forked {
 public:
  explicit Forked(void (*body)()) : pid_(fork()) {
    if (pid_ < 0) throw base::system_error("cannot fork");
    if (pid_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    body();
    _exit(0);
  }
  Forked(const Forked&) = delete;
  Forked& operator=(const Forked&) = delete;
  ~Forked() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
};

void spin() {
  for (;;) getppid();
}

/// The caller of vfork waits in D state for as long as its child lives.
void stick() {
  if (vfork() != 0) return;  // NOLINT(bugprone-unsafe-functions)
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sleep(300);
  _exit(0);
}

bool names(const std::vector<node::Problem>& problems, node::ProblemKind kind, pid_t pid) {
  return std::ranges::any_of(problems, [&](const node::Problem& problem) {
    return problem.kind == kind &&
           problem.text.find("process " + std::to_string(pid) + " (") != std::string::npos;
  });
}

node::Answer answer_of_helper(const node::Question& question, const base::Variables& variables) {
  const Reply reply = reply_of(
      {Words{ASSAY_BUILD_DIR "/libexec/assay/assay-node", "--name=n"} + to_arguments(question),
       variables});
  return node::parse_answers(reply.out).at("n");
}

TEST(RealProcesses, AStuckOneIsNamedByTheProgramAndASleepingOneIsNot) {
  const Forked stuck(stick);
  const Forked sleeping([] { pause(); });
  std::vector<node::Problem> problems;
  EXPECT_TRUE(eventually([&] {
    problems = answer_of_helper({.health = true}, {}).problems;
    return names(problems, node::ProblemKind::stuck, stuck.pid());
  }));
  EXPECT_FALSE(names(problems, node::ProblemKind::stuck, sleeping.pid()));
}

TEST(RealProcesses, AStuckThreadIsNamedAfterItsLeaderHasExited) {
  const Forked zombie([] {
    std::thread(stick).detach();
    syscall(SYS_exit, 0);
  });
  EXPECT_TRUE(eventually([&] {
    return base::process_info(zombie.pid()).value().state == 'Z' &&
           names(node::check_health({}), node::ProblemKind::stuck, zombie.pid());
  }));
}

TEST(RealProcesses, ABusyLoopIsNamed) {
  const Forked busy(spin);
  EXPECT_TRUE(eventually(
      [&] { return names(node::check_health({}), node::ProblemKind::cpu, busy.pid()); }));
}

TEST(RealProcesses, AWatchNamesAStrangerButNotItsOwnChild) {
  const Forked stranger(stick);
  const pid_t watcher = fork();
  ASSERT_GE(watcher, 0);
  if (watcher == 0) {
    const Forked own(stick);
    const auto is_stuck = [&] { return base::process_info(own.pid()).value().state == 'D'; };
    if (!eventually(is_stuck)) _exit(1);
    node::HealthWatch watch({});
    std::vector<node::Problem> problems;
    const bool named = eventually([&] {
      problems = watch.look().value_or(std::vector<node::Problem>());
      return names(problems, node::ProblemKind::stuck, stranger.pid());
    });
    _exit(named && !names(problems, node::ProblemKind::stuck, own.pid()) ? 0 : 2);
  }
  int status = -1;
  waitpid(watcher, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(RealProcesses, AMarkedTreeThatIgnoresSigtermIsEndedAndNoOther) {
  const TempDir dir;
  const std::string mark = base::random_name();
  const Background other({{"sleep", "300"}, {{base::mark_variable, mark + "0"}}}, dir / "other");
  const Background tree({{"sh", "-c", "trap '' TERM; env -i sleep 300 & echo $! >&2; wait"},
                         {{base::mark_variable, mark}}},
                        dir / "tree");
  ASSERT_TRUE(eventually([&] { return tree.err().ends_with('\n'); }));
  const pid_t unmarked_child = std::stoi(tree.err());
  const auto answer = answer_of_helper({.end_marks = {mark}}, {{base::mark_variable, mark}});
  EXPECT_THAT(answer.survivors, testing::IsEmpty());
  EXPECT_FALSE(is_alive(tree.pid()));
  EXPECT_FALSE(is_alive(unmarked_child));
  EXPECT_TRUE(is_alive(other.pid()));
}

}  // namespace
}  // namespace assay::test

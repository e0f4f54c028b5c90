#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/signals.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "base/waiting.hpp"
#include "debug/mpir_session.hpp"

namespace assay::debug {
namespace {

// The terminal's Ctrl-C is gdb's way to stop the rank, so it must not stop us.
void drop_interrupts() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  const timespec now{};
  siginfo_t info{};
  if (sigtimedwait(&interrupt, &info, &now) == SIGINT && info.si_code != SI_KERNEL) raise(SIGTERM);
}

int run_in_foreground(const base::Command& command, int output) {
  base::watch_signals();
  const pid_t pid =
      base::spawn(command, {STDIN_FILENO, output, STDERR_FILENO}, base::Group::ours).pid;
  constexpr int pause_ms = 20;
  constexpr int pauses_of_grace = 250;
  for (int since_stop = 0; !base::has_exited(pid);) {
    ::poll(nullptr, 0, pause_ms);
    drop_interrupts();
    if (!base::stop_is_pending()) continue;
    if (since_stop == 0) kill(pid, SIGTERM);
    if (++since_stop == pauses_of_grace) kill(pid, SIGKILL);
  }
  int status = 0;
  waitpid(pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

int run_gdb(const Session& session, const LiveJob& job, bool held) {
  const int rank = chosen_rank(session, job.table.size());
  if (job.absent.contains(rank)) {
    throw base::Error(
        base::Exit::failed,
        fmt::format("rank {} of {} has ended, or its node gave no answer", rank, job.title),
        "choose another rank");
  }
  const proctable::Process process = job.table.at(rank);
  std::vector<std::string> argv{base::helper_program("assay-rank"), "--debugger",
                                std::to_string(process.pid),
                                std::to_string(job.start_ticks.at(static_cast<std::size_t>(rank))),
                                held ? job.records.string() : "-"};
  base::append(argv, session.gdb);
  const base::Command command = job.interactively(std::string(process.host), argv);
  base::echo(command);
  return run_in_foreground(command, session.keeps_stdout_clear ? STDERR_FILENO : STDOUT_FILENO);
}

}  // namespace assay::debug

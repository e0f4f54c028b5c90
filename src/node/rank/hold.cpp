#include "node/rank/hold.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/process_list.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "base/waiting.hpp"
#include "node/rank/follow.hpp"

namespace assay::rank {
namespace {

// Opening the folder makes NFS forget that the name was missing.
bool has_appeared(const std::filesystem::path& folder, const char* name) {
  const base::Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return faccessat(opened.get(), name, F_OK, 0) == 0;
}

bool is_abandoned(const Instructions& instructions) {
  pollfd lifeline{instructions.environment == "-" ? STDOUT_FILENO : -1, 0, 0};
  std::error_code unknown;
  return base::stop_is_pending() || ::poll(&lifeline, 1, 0) > 0 ||
         has_appeared(instructions.records, abandon_name) ||
         (!std::filesystem::exists(instructions.records, unknown) && !unknown);
}

// Each rank of a large run looks less often, for the file system's sake.
int next_pause_ms(const Instructions& instructions, int last) {
  return std::min(last + last / 4 + 1, std::clamp(instructions.size, 100, 5000));
}

// What `follow_until_exec` returned; 0 if there is no more point in waiting for it.
pid_t await_answer(const Instructions& instructions, pid_t child, int descriptor) {
  const base::Seconds longest = instructions.hold.value();
  const auto end = base::Clock::now() + std::min(instructions.timeout.value_or(longest), longest);
  for (int pause = 5;; pause = next_pause_ms(instructions, pause)) {
    pollfd answer{descriptor, POLLIN, 0};
    pid_t caught = 0;
    if (::poll(&answer, 1, pause) > 0)
      return ::read(descriptor, &caught, sizeof caught) == sizeof caught ? caught : 0;
    if (is_abandoned(instructions) || base::has_exited(child) || base::Clock::now() > end) return 0;
  }
}

}  // namespace

std::vector<std::string> held_command(const Instructions& instructions) {
  std::vector<std::string> argv{base::own_program(), "--held", instructions.records};
  base::append(argv, instructions.command);
  return argv;
}

void become_held(const std::vector<std::string>& argv) {
  // For Yama; a kernel without it refuses the call. It outlasts an exec, but not a fork.
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  raise(SIGSTOP);
  try {
    base::replace_process({.argv = argv});
  } catch (const base::Error& error) {
    throw base::Error(error.exit(), error.what() + (" on " + base::host_name()), error.fix());
  }
}

pid_t catch_program(const Instructions& instructions, int rank, pid_t child) {
  siginfo_t stopped{};
  waitid(P_PID, static_cast<id_t>(child), &stopped, WSTOPPED | WEXITED | WNOWAIT);
  base::Pipe answer = base::make_pipe();
  // A process of its own, whose exit makes the kernel let go of all else that it has followed.
  const pid_t follower = fork();
  if (follower < 0) throw base::system_error("cannot start a process");
  if (follower == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const pid_t caught = follow_until_exec(child, instructions.hold_program);
    _exit(::write(answer.write.get(), &caught, sizeof caught) < 0 ? 1 : 0);
  }
  answer.write.close();
  const pid_t caught = await_answer(instructions, child, answer.read.get());
  kill(follower, SIGKILL);
  waitpid(follower, nullptr, 0);
  if (caught > 0) {
    // Only once it has stopped may a debugger come.
    for (int tries = 0; tries < 5000; ++tries, usleep(1000)) {
      const auto process = base::process_info(caught);
      if (!process || !process->alive() || process->state == 'T') break;
    }
    return caught;
  }
  const std::string who = "rank " + std::to_string(rank) + " on " + base::host_name();
  if (caught < 0) {
    errno = -caught;
    throw base::Error(base::Exit::failed, base::system_error("cannot hold " + who).what(),
                      "ptrace is forbidden there, or a debugger follows forks: see "
                      "/proc/sys/kernel/yama/ptrace_scope, which must be 0 or 1");
  }
  if (is_abandoned(instructions)) return child;
  const std::string& name = instructions.hold_program;
  throw base::usage_error(who + (base::has_exited(child) ? " ended" : " ran out of time") +
                              " without starting " +
                              (name.empty() ? "its program" : "'" + name + "'"),
                          "see what it printed, and check --program");
}

base::Seconds keep_held(const Instructions& instructions, pid_t child, pid_t held) {
  const auto begin = base::Clock::now();
  const auto process = base::process_info(held);
  if (!process) return {};
  for (int pause = 5; base::Clock::now() - begin < instructions.hold.value() &&
                      !has_appeared(instructions.records, release_name) && !base::has_exited(child);
       pause = next_pause_ms(instructions, pause)) {
    if (is_abandoned(instructions)) {
      kill(child, SIGTERM);
      base::send_signal(*process, SIGKILL);
      break;
    }
    ::poll(nullptr, 0, pause);
  }
  base::send_signal(*process, SIGCONT);
  return base::Clock::now() - begin;
}

}  // namespace assay::rank

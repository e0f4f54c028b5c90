#include "node/rank/hold.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process_list.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "base/waiting.hpp"
#include "node/rank/stack_request.hpp"

namespace assay::rank {
namespace {

// By the name that it was called by, or that of the file behind a link.
bool runs_program(pid_t pid, const std::string& program) {
  const std::filesystem::path proc = "/proc/" + std::to_string(pid);
  const std::string words = base::read_if_present(proc / "cmdline", 8192);
  const std::filesystem::path called = words.substr(0, words.find('\0'));
  std::error_code ignored;
  return called.filename() == program ||
         std::filesystem::read_symlink(proc / "exe", ignored).filename() == program;
}

#ifdef __x86_64__
bool run_to_system_call(pid_t pid) {
  constexpr int system_call_stop = SIGTRAP | 0x80;
  int status = 0;
  for (long signal = 0; ptrace(PTRACE_SYSCALL, pid, nullptr, signal) == 0;) {
    if (waitpid(pid, &status, __WALL) != pid || !WIFSTOPPED(status)) break;
    if (WSTOPSIG(status) == system_call_stop) return true;
    signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
  }
  return false;
}

// A fork has lost its parent's leave to be traced under Yama, and only the process itself can give
// it. So its first system call, the loader's, is replaced by that prctl and then made again.
void open_to_debuggers(pid_t pid) {
  constexpr unsigned code_segment_of_64_bits = 0x33;
  constexpr unsigned length_of_syscall = 2;
  user_regs_struct own{};
  // The first stop is the return from execve.
  if (!run_to_system_call(pid) || ptrace(PTRACE_GETREGS, pid, nullptr, &own) != 0) return;
  if (own.cs != code_segment_of_64_bits || !run_to_system_call(pid)) return;
  if (ptrace(PTRACE_GETREGS, pid, nullptr, &own) != 0) return;
  user_regs_struct ours = own;
  ours.orig_rax = SYS_prctl;
  ours.rdi = PR_SET_PTRACER;
  ours.rsi = PR_SET_PTRACER_ANY;
  if (ptrace(PTRACE_SETREGS, pid, nullptr, &ours) != 0 || !run_to_system_call(pid)) return;
  own.rip -= length_of_syscall;
  own.rax = own.orig_rax;
  ptrace(PTRACE_SETREGS, pid, nullptr, &own);
}
#else
void open_to_debuggers(pid_t /*pid*/) {}
#endif

// Continues the stopped process `root`, and traces it and its descendants until one executes a
// binary with the file name `program`, or with no name any. That one is left stopping, untraced
// and open to this user's debuggers; the others stay traced until the caller exits.
// Returns its pid, 0 if all ended first, or a negated errno.
pid_t follow_until_exec(pid_t root, const std::string& program) {
  constexpr long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_TRACESYSGOOD;
  if (ptrace(PTRACE_SEIZE, root, nullptr, options) != 0) return -errno;
  kill(root, SIGCONT);
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, __WALL)) > 0;) {
    if (!WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC && (program.empty() || runs_program(pid, program))) {
      if (pid != root) open_to_debuggers(pid);
      kill(pid, SIGSTOP);
      ptrace(PTRACE_DETACH, pid, nullptr, nullptr);
      return pid;
    }
    const long signal = event == 0 ? WSTOPSIG(status) : 0;
    ptrace(PTRACE_CONT, pid, nullptr, signal);
  }
  return 0;
}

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

base::ProcessInfo living_rank(const std::string& pid, const std::string& start_ticks) {
  const auto process = base::process_info(base::to_number<pid_t>(pid).value_or(0));
  if (!process || !process->alive() || std::to_string(process->start_ticks) != start_ticks) {
    throw base::Error(
        base::Exit::failed,
        "the rank that was process " + pid + " on " + base::host_name() + " has ended",
        "see `assay ps`");
  }
  return *process;
}

// Opening a process's memory takes the same right as tracing it, and does nothing to it. A gdb with
// privileges of its own may still get in, so this is no refusal.
void warn_if_protected(const std::string& pid) {
  const base::Descriptor memory(::open(("/proc/" + pid + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
  if (memory || (errno != EACCES && errno != EPERM)) return;
  const std::string scope(base::trim(base::read_if_present("/proc/sys/kernel/yama/ptrace_scope")));
  const std::string cause = scope.empty() || scope == "0"
                                ? "it may be set-uid, unreadable or in a container"
                                : "kernel.yama.ptrace_scope is " + scope;
  std::fprintf(stderr,
               "warning: %s does not let gdb attach to process %s: %s\n"
               "  fix: try `assay stacks`; under Yama's default, only ranks that were launched by "
               "`assay debug FLAGS -- PROGRAM` admit a debugger\n",
               base::host_name().c_str(), pid.c_str(), cause.c_str());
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

bool expect_debugger(const std::string& pid, const std::string& start_ticks) {
  if (announce_debugger(living_rank(pid, start_ticks))) return true;
  std::fputs("warning: the Assay above this rank is silent, and may count a debugger's time\n",
             stderr);
  return false;
}

void become_debugger(const std::vector<std::string>& arguments) {
  const std::string& pid = arguments.at(0);
  const std::filesystem::path records = arguments.at(2);
  const std::string& gdb = arguments.at(3);
  if (!base::find_program(gdb)) {
    throw base::usage_error("there is no '" + gdb + "' on " + base::host_name(),
                            "name it with --gdb");
  }
  base::Command command{.argv = {gdb, "-q", "-p", pid}};
  if (records != "-") {
    // Until it gets a SIGCONT the rank counts as stopped, and gdb would report each new thread so.
    // gdb runs its commands even if it could not attach.
    const std::string release = "shell grep -q '^TracerPid:.[1-9]' /proc/" + pid +
                                "/status && kill -CONT " + pid + " && touch " +
                                base::quote((records / release_name).string());
    base::append(command.argv, {"-ex", "handle SIGCONT nostop noprint", "-ex", release});
  }
  command.argv.insert(command.argv.end(), arguments.begin() + 4, arguments.end());
  if (records == "-") expect_debugger(pid, arguments.at(1));
  warn_if_protected(pid);
  living_rank(pid, arguments.at(1));
  base::replace_process(command);
}

}  // namespace assay::rank

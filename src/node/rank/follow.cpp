#include "node/rank/follow.hpp"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "base/file.hpp"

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

}  // namespace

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

}  // namespace assay::rank

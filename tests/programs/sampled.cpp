// A program to take stacks of. `sampled MODE FILE` writes its pid to FILE once it is in place;
// `sampled no-ptrace COMMAND...` runs a command that may not trace.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string_view>

const char* pid_file = nullptr;
volatile int sink = 0;
volatile sig_atomic_t received = 0;
volatile sig_atomic_t told_to_end = 0;

void announce() {
  FILE* file = std::fopen(pid_file, "w");
  std::fprintf(file, "%d\n", getpid());
  std::fclose(file);
}

namespace solver {

// It leaves if a wait is ever interrupted.
[[gnu::always_inline]] inline void await_neighbour() {
  announce();
  sink = pause();
}

[[gnu::noinline]] void exchange(int /*step*/) {
  await_neighbour();
  sink = 0;
}

[[gnu::noinline]] void descend(int depth) {
  if (depth == 0) {
    exchange(0);
  } else {
    descend(depth - 1);
  }
  sink = depth;
}

[[gnu::noinline]] void watch_clock() {
  announce();
  for (timespec now{};;) clock_gettime(CLOCK_MONOTONIC, &now);
}

}  // namespace solver

// Sends itself signals until SIGUSR1 comes, and exits with 0 if each one arrived.
int count_signals() {
  std::signal(SIGRTMIN, [](int) { received = received + 1; });
  std::signal(SIGUSR1, [](int) { told_to_end = 1; });
  announce();
  for (int sent = 1; told_to_end == 0; ++sent) {
    kill(getpid(), SIGRTMIN);
    if (received != sent) return 1;
  }
  return 0;
}

int run_without_ptrace(char** command) {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) execv(command[0], command);
  std::perror("no-ptrace");
  return 1;
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const std::string_view mode = arguments[1];
  pid_file = arguments[2];
  if (mode == "no-ptrace") return run_without_ptrace(arguments + 2);
  // So that a sampler that is no ancestor may trace it under Yama.
  if (mode != "guarded") prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  if (mode == "signals") return count_signals();
  if (mode == "clock") solver::watch_clock();
  solver::descend(mode == "deep" ? 5000 : 0);
  return sink + 3;
}

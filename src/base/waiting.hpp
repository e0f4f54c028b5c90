#pragma once

#include <sys/wait.h>

#include <csignal>

// Looks that take nothing away, for a callback that keeps its supervisor waiting.
namespace assay::base {

/// Whether a child has ended. It is left to be reaped.
inline bool has_exited(pid_t child) {
  siginfo_t ended{};
  return waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ended.si_pid != 0;
}

/// Whether a signal waits that `watch_signals` would take for a request to stop. Its sender cannot
/// be seen yet, so one from the terminal counts even where a script's `&` shields this process.
bool stop_is_pending();

}  // namespace assay::base

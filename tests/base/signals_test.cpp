#include "base/signals.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include <gtest/gtest.h>

#include "base/waiting.hpp"

namespace assay::base {
namespace {

// Hangs up a job of a new terminal. The status is 1 for a pending stop, plus 2 for a stop once
// read.
[[noreturn]] void exit_after_a_hang_up(bool in_background) {
  if (fork() == 0) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || unlockpt(terminal) != 0 || setsid() < 0 ||
        open(ptsname(terminal), O_RDWR) < 0) {
      _exit(99);
    }
    std::signal(SIGHUP, SIG_DFL);
    if (fork() == 0) {
      if (in_background) setpgid(0, 0);
      watch_signals();
      raise(SIGHUP);
      const int pending = stop_is_pending() ? 1 : 0;
      _exit(pending + (stop_signal() ? 2 : 0));
    }
    // Closing the terminal hangs up its leader too.
    std::signal(SIGHUP, SIG_IGN);
  }
  int status = 0;
  wait(&status);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 98);
}

TEST(Signals, AHangUpIsAPendingStopJustWhereItIsAStop) {
  // A new process, since the watch is set up once.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_a_hang_up(false), testing::ExitedWithCode(3), "");
  EXPECT_EXIT(exit_after_a_hang_up(true), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace assay::base

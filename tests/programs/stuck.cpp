// Stays in D state until it is killed: the parent of a vfork waits there for its child.

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

int main() {
  // NOLINTBEGIN(clang-analyzer-*,bugprone-unsafe-functions,cert-*)
  if (vfork() == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) pause();
  }
  // NOLINTEND(clang-analyzer-*,bugprone-unsafe-functions,cert-*)
}

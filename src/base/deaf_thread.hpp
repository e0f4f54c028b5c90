#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace assay::base {

/// Starts a thread with every signal blocked, so that it never takes one from the main thread,
/// whichever signals that comes to watch.
template <typename Work>
std::thread start_deaf_thread(Work work) {
  struct Mask {
    sigset_t before{};
    ~Mask() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } mask;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask.before);
  return std::thread(std::move(work));
}

}  // namespace assay::base

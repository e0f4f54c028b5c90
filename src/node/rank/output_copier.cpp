#include "node/rank/output_copier.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <utility>

namespace assay::rank {
namespace {

// Takes only what is there now: a process that survives the rank may write for ever.
void copy_waiting(const base::Descriptor& pipe, Kind kind, NodeFile& file) {
  std::array<char, 65536> buffer;
  int waiting = 0;
  ioctl(pipe.get(), FIONREAD, &waiting);
  while (waiting > 0) {
    const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
    if (count <= 0) throw base::system_error("cannot read a rank's output");
    file.write(kind, {buffer.data(), static_cast<std::size_t>(count)});
    waiting -= static_cast<int>(count);
  }
}

}  // namespace

OutputCopier::OutputCopier(NodeFile& file) {
  const pid_t wrapper = getpid();
  // A fork whose end sends no signal. Only a wait with __WALL sees such a child, so the supervisor
  // can still tell that a rank has left nothing behind without looking at every process.
  pid_ = static_cast<pid_t>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (pid_ < 0) throw base::system_error("cannot start a process");
  if (pid_ > 0) {
    setpgid(pid_, pid_);
    for (base::Pipe& pipe : pipes_) pipe.read.close();
    return;
  }
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  lifeline_.write.close();
  try {
    copy_until_dismissed(file);
  } catch (const std::exception& fault) {
    report_fault(fault, file.folder());
    if (getppid() == wrapper) kill(wrapper, SIGTERM);
    _exit(status_own_fault);
  }
  _exit(0);
}

// It keeps the pipes' other ends open itself, so it does not wake while the rank's end is timed.
void OutputCopier::copy_until_dismissed(NodeFile& file) const {
  std::array<pollfd, 3> waiting{{{pipes_[0].read.get(), POLLIN, 0},
                                 {pipes_[1].read.get(), POLLIN, 0},
                                 {lifeline_.read.get(), 0, 0}}};
  while (waiting[2].revents == 0) {
    ::poll(waiting.data(), waiting.size(), -1);
    copy_waiting(pipes_[0].read, Kind::out, file);
    copy_waiting(pipes_[1].read, Kind::err, file);
  }
  file.flush();
}

bool OutputCopier::finish() {
  lifeline_.write.close();
  if (pid_ > 0) waitpid(std::exchange(pid_, 0), &status_, __WALL);
  return status_ == 0;
}

}  // namespace assay::rank

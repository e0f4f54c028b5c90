#include "base/detach.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/spawn.hpp"

namespace assay::base {

Detachment::Detachment() {
  Pipe pipe = make_pipe();
  // Before the split, so that no signal ends the caller alone and leaves the worker unannounced.
  watch_signals();
  std::fflush(nullptr);
  worker_ = fork();
  if (worker_ < 0) throw system_error("cannot detach");
  if (is_worker()) setsid();
  pipe_ = std::move(is_worker() ? pipe.write : pipe.read);
}

void Detachment::leave(const std::filesystem::path& log) {
  throw_if_stopped();
  const File nothing("/dev/null", O_RDONLY);
  const File output(log, O_WRONLY | O_CREAT | O_APPEND);
  clear_live_line();
  std::fflush(nullptr);
  if (dup2(nothing.fd(), STDIN_FILENO) < 0 || dup2(output.fd(), STDOUT_FILENO) < 0 ||
      dup2(output.fd(), STDERR_FILENO) < 0) {
    throw system_error("cannot send the output to " + log.string());
  }
  std::ignore = ::write(pipe_.get(), "", 1);
  pipe_.close();
}

std::optional<int> Detachment::wait() {
  std::array<pollfd, 2> watched{{{pipe_.get(), POLLIN, 0}, {watch_signals(), POLLIN, 0}}};
  while (!stop_signal() && watched[0].revents == 0) ::poll(watched.data(), watched.size(), -1);
  if (const auto signal = stop_signal()) {
    // Of the stop signals, only this one is heeded however the worker was started.
    kill(worker_, *signal == SIGINT ? SIGINT : SIGTERM);
  } else if (char left = 0; ::read(pipe_.get(), &left, 1) == 1) {
    return std::nullopt;
  }
  int status = 0;
  if (waitpid(worker_, &status, 0) < 0) throw system_error("cannot wait for the detached process");
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  throw Error(Exit::failed, "the detached process was killed by " + signal_name(WTERMSIG(status)),
              "run the same command again");
}

}  // namespace assay::base

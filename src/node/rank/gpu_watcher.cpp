#include "node/rank/gpu_watcher.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/spawn.hpp"
#include "base/text.hpp"

namespace assay::rank {

GpuWatcher::GpuWatcher(FindingSink record) : record_(std::move(record)) {
  try {
    base::Pipe pipe = base::make_pipe();
    const base::Command command{{base::own_program().parent_path() / "assay-node",
                                 "--watch-gpus=" + std::to_string(getpid())}};
    pid_ = base::spawn(command, {-1, pipe.write.get(), -1}, base::Group::ours).pid;
    output_ = std::move(pipe.read);
  } catch (const base::Error& error) {
    record_({{"blind", error.what()}});
  }
}

GpuWatcher::~GpuWatcher() {
  if (pid_ > 0) kill(pid_, SIGKILL);
}

bool GpuWatcher::take_lines() {
  std::array<char, 4096> piece{};
  const ssize_t count = read(output_.get(), piece.data(), piece.size());
  if (count <= 0) return false;
  unread_.append(piece.data(), static_cast<std::size_t>(count));
  for (std::size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
    take_line(std::string_view(unread_).substr(0, end));
    unread_.erase(0, end + 1);
  }
  return true;
}

void GpuWatcher::take_line(std::string_view line) {
  const auto words = base::words(line);
  if (line.starts_with("blind "))
    record_({{"blind", std::string(line.substr(line.find(' ') + 1))}});
  if (words.size() != 3 || words[0] != "gpu") return;
  Fields context;
  if (words[1] != "-") context["gpu_uuid"] = words[1];
  if (words[2] != "-") context["gpu_bus_id"] = words[2];
  record_(context);
}

void GpuWatcher::finish() {
  // A call into a hung driver never returns, and the rank's end record must not wait for it.
  constexpr int patience_ms = 3000;
  if (pid_ <= 0) return;
  kill(pid_, SIGTERM);
  pollfd waiting{output_.get(), POLLIN, 0};
  do {
    if (poll(&waiting, 1, patience_ms) <= 0) return;
  } while (take_lines());
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  const bool crashed =
      WIFSIGNALED(status) && (WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGABRT);
  if (crashed || (WIFEXITED(status) && WEXITSTATUS(status) != 0)) {
    record_({{"blind", "assay-node failed to watch the GPUs"}});
  }
}

}  // namespace assay::rank

#include "collectives/flux_shell/holder_link.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "base/json.hpp"

namespace assay::flux_shell {
namespace {

std::string holder_program() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&holder_program), &self);
  const auto folder = std::filesystem::canonical(self.dli_fname).parent_path();
  return (folder / "../../../libexec/assay/assay-flux-keeper").lexically_normal();
}

/// With `socket` as its stdin, none of the shell's streams or signal settings, and its own session.
int spawn_apart(std::string program, int socket, pid_t& pid) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t how;
  posix_spawnattr_init(&how);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&how, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&how, &signals);
  posix_spawnattr_setflags(&how,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const std::array<char*, 2> argv{program.data(), nullptr};
  const int error = posix_spawn(&pid, argv[0], &streams, &how, argv.data(), environ);
  posix_spawnattr_destroy(&how);
  posix_spawn_file_actions_destroy(&streams);
  return error;
}

}  // namespace

// A fatal error in the shell skips `shell.exit`, but not the destructors of static objects.
HolderLink::~HolderLink() {
  const std::string warning = finish();
  if (!warning.empty()) std::fprintf(stderr, "collectives: %s\n", warning.c_str());
}

pid_t HolderLink::start() {
  const std::string program = holder_program();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a socket");
  }
  socket_ = ends[0];
  owner_ = getpid();
  pid_t pid = 0;
  const int error = spawn_apart(program, ends[1], pid);
  close(ends[1]);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + program);
  return pid;
}

nlohmann::json HolderLink::receive() {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(bound_);
  std::string line;
  while (!line.ends_with('\n')) {
    const double left = std::chrono::duration<double, std::milli>(end - Clock::now()).count();
    if (left <= 0) throw std::runtime_error("assay-flux-keeper did not answer in time");
    pollfd waiting{socket_, POLLIN, 0};
    if (poll(&waiting, 1, static_cast<int>(std::min(left + 1, 1e6))) <= 0) continue;
    char byte = 0;
    if (read(socket_, &byte, 1) != 1) throw std::runtime_error("assay-flux-keeper ended early");
    line += byte;
  }
  // Without exceptions, since theirs would quote the token.
  return base::try_parse_json(line);
}

void HolderLink::hang_up() {
  if (socket_ >= 0) close(socket_);
  socket_ = -1;
}

Outcome HolderLink::ask(const Question& question) try {
  const pid_t starter = start();
  const std::string line = line_of(question);
  send(socket_, line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  bound_ = receive().get<Promise>().seconds + 10;
  // The holder has forked by now, so the shell is left with no child that it does not know.
  while (waitpid(starter, nullptr, 0) < 0 && errno == EINTR) continue;
  auto outcome = receive().get<Outcome>();
  if (outcome.variables.empty()) hang_up();
  return outcome;
} catch (const std::exception& error) {
  hang_up();
  return {.why = error.what(), .failed = true};
}

std::string HolderLink::finish() {
  if (socket_ < 0 || getpid() != owner_) return "";
  shutdown(socket_, SHUT_WR);
  std::string trouble;
  try {
    trouble = receive().get<Farewell>().trouble;
  } catch (const std::exception& error) {
    trouble = error.what();
  }
  hang_up();
  if (trouble.empty()) return "";
  return "the job's multicast trees may still be reserved: " + trouble +
         "; `assay fabric sweep` frees them";
}

}  // namespace assay::flux_shell

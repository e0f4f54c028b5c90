// Started by the Flux plug-in on a job's first node, with a socket to the shell as its stdin; see
// flux_shell/protocol.hpp. Only that socket's closing ends it, so it outlasts a killed shell.

#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <iostream>
#include <limits>
#include <vector>

#include "base/json.hpp"
#include "base/signals.hpp"
#include "collectives/flux_holder/holder.hpp"

namespace {

void tell_shell(const nlohmann::json& message) {
  const std::string line = assay::flux_shell::line_of(message);
  send(STDIN_FILENO, line.data(), line.size(), MSG_NOSIGNAL);
}

/// Whoever waits for one of the shell's descriptors to close must not wait for us.
void close_inherited_descriptors() {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    open.push_back(std::stoi(entry.path().filename()));
  }
  for (const int fd : open) {
    if (fd > STDERR_FILENO) close(fd);
  }
}

}  // namespace

int main() try {
  using namespace assay;
  close_inherited_descriptors();
  std::string line;
  std::getline(std::cin, line);
  const auto question = base::parse_json(line).get<flux_shell::Question>();
  if (const pid_t child = fork(); child != 0) _exit(child < 0 ? 1 : 0);
  // A signal for the whole job may be one that its tasks survive.
  base::watch_signals();
  base::take_signals();

  flux_holder::ReservationHolder holder(question);
  tell_shell(holder.promise());
  tell_shell(holder.reserve());
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  tell_shell(holder.give_back());
} catch (const std::exception& fault) {
  std::fprintf(stderr, "assay-flux-keeper is for Assay's Flux plug-in alone: %s\n", fault.what());
  return 2;
}

#include "collectives/fabric/own_job.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/process_list.hpp"
#include "base/text.hpp"

namespace assay::fabric {
namespace {

// Within one place, a pid and a start time name one process.
std::string place_of_pids() {
  std::string place = base::host_name() + base::read_if_present("/proc/sys/kernel/random/boot_id");
  for (const char* link : {"/proc/self/ns/pid", "/proc/self/ns/time"}) {
    std::error_code ignored;
    place += std::filesystem::read_symlink(link, ignored).string();
  }
  return base::sha256(place).substr(0, 12);
}

std::string start_of_process(pid_t pid) {
  const auto process = base::process_info(pid);
  return process ? std::to_string(process->start_ticks) : "";
}

}  // namespace

std::string own_job() {
  return fmt::format("own.{}.{}.{}", place_of_pids(), getpid(), start_of_process(getpid()));
}

std::optional<bool> own_job_has_ended(std::string_view job) {
  const auto parts = base::split(job, '.');
  if (parts.size() < 4 || parts[0] != "own" || parts[1] != place_of_pids()) return std::nullopt;
  const pid_t pid = base::to_number<pid_t>(parts[2]).value_or(0);
  if (pid < 1) return std::nullopt;
  // /proc may hide other users' processes, but signal 0 does not.
  if (kill(pid, 0) != 0 && errno == ESRCH) return true;
  const std::string start = start_of_process(pid);
  return !start.empty() && !parts[3].empty() && start != parts[3];
}

}  // namespace assay::fabric

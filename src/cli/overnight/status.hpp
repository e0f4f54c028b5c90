#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/folder_lock.hpp"
#include "cli/overnight/journalled.hpp"
#include "cluster/scheduler.hpp"

namespace assay::overnight {

enum class State : std::uint8_t { running, waiting, suspended, finished, stopped, dead };
inline constexpr std::array<std::string_view, 6> state_names{"running",  "waiting", "suspended",
                                                             "finished", "stopped", "dead"};

/// A job that Assay asked for, and has not given back.
struct HeldJob {
  std::string cluster;
  std::string name;
  std::optional<std::string> id;  ///< absent if the scheduler could not be asked
  cluster::JobStatus status;
};

struct Warning {
  std::string message;
  std::string fix;
};

struct Status {
  std::filesystem::path folder;
  State state = State::dead;
  std::string reason;  ///< why it waits or has ended
  std::string fix;
  std::optional<base::LockOwner> process;  ///< the one that works, or died
  std::optional<int> exit;                 ///< known of a detached start
  Journalled journal;                      ///< empty while the first set-up runs
  std::optional<HeldJob> job;
  std::vector<Warning> warnings;
};

/// Works on any host that sees the folder, and changes nothing.
Status status_of(const std::filesystem::path& folder);

/// Returns once no process works in the folder, and no job is held for it.
Status stop(const std::filesystem::path& folder);

std::string present(const Status& status, bool json, bool colour);

}  // namespace assay::overnight

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <future>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/process_list.hpp"

namespace assay::node {

/// Finds the processes that carry a mark and all below them, but never `self` or its ancestors.
/// A dying process loses its environment, so one that was found once stays found while it lives.
class MarkedProcesses {
 public:
  MarkedProcesses(std::vector<std::string> marks, pid_t self, std::string proc = "/proc");

  std::vector<base::ProcessInfo> find();

 private:
  using Identity = std::pair<pid_t, std::uint64_t>;  ///< the pid and the start time

  void start_reading(const base::ProcessInfo& process);
  void collect_readings();

  std::vector<std::string> marks_;
  pid_t self_;
  std::string proc_;
  std::set<Identity> found_;
  /// Reading the environment of a stuck process can block for good, so a thread does it.
  std::map<Identity, std::pair<base::Clock::time_point, std::future<std::string>>> readings_;
};

/// Ends them, and describes those that survive SIGKILL.
std::vector<std::string> end_marked(const std::vector<std::string>& marks);

}  // namespace assay::node

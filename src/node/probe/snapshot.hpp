#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "base/id_set.hpp"
#include "base/process_list.hpp"
#include "node/probe/health.hpp"

namespace assay::node {

enum class Observer : std::uint8_t {
  probe,   ///< the same user's `assay` processes are taken for our idle driver
  driver,  ///< its descendants are our own runs
};

/// Who looks, and at which part of which node.
struct Viewpoint {
  std::filesystem::path proc = "/proc";
  std::filesystem::path sys = "/sys";
  Observer observer = Observer::probe;
  pid_t self = 0;
  uid_t user = 0;
  base::IdSet cpus;
  base::Variables environment;                       ///< which tells the GPUs that are ours
  std::function<std::vector<pid_t>()> nvidia_users;  ///< of our GPUs; unset if none are in use
};

Viewpoint own_viewpoint(Observer observer, const HealthLimits& limits = {});

struct Thread {
  std::uint64_t cpu_ticks = 0;
  /// It last ran on one of our CPUs or, in D state, may run on one.
  bool on_our_cpus = false;
  char state = '?';
  std::uint64_t switches = 0;  ///< read only in D state
};

struct Stranger {
  base::ProcessInfo info;
  bool on_our_cpus = false;
  bool same_user = false;  ///< only then may it be named; not read for a process that sleeps
  std::map<pid_t, Thread> threads;
};

/// A node at one moment, without the kernel's threads and our own processes.
struct Snapshot {
  base::Seconds time{};
  std::map<pid_t, Stranger> strangers;
  std::vector<pid_t> gpu_users;        ///< by kfd, which lists a monitor too
  std::vector<pid_t> context_holders;  ///< by NVML, which does not
  /// Only where /proc hides processes: all the busy time of our CPUs, less that of our processes.
  std::optional<std::int64_t> others_ticks;
};

/// `earlier` tells which processes have run since, and so may have to be named.
Snapshot take_snapshot(const Viewpoint& from, const Snapshot* earlier = nullptr);

/// What is wrong over the time that two or more snapshots span.
std::vector<Problem> judge(const std::vector<Snapshot>& window, const HealthLimits& limits);

/// `check_health`, with `wait` to pass the time and `look` to see the node.
std::vector<Problem> judge_and_confirm(const std::function<Snapshot(const Snapshot*)>& look,
                                       const std::function<void(base::Seconds)>& wait,
                                       const HealthLimits& limits);

}  // namespace assay::node

#include "node/probe/snapshot.hpp"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/affinity.hpp"
#include "base/command.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "node/probe/gpus.hpp"
#include "node/probe/kernel_files.hpp"

namespace assay::node {
namespace {

std::optional<uid_t> user_of(const Viewpoint& from, pid_t pid) {
  const std::string status = base::read_if_present(from.proc / std::to_string(pid) / "status");
  const auto ids = base::words(value_of(status, "Uid"));
  return ids.empty() ? std::nullopt : base::to_number<uid_t>(ids[0]);
}

Thread read_thread(const Viewpoint& from, pid_t pid, const base::ProcessInfo& info) {
  Thread thread{info.cpu_ticks, from.cpus.contains(info.last_cpu), info.state};
  if (info.state != 'D') return thread;
  const std::string status = base::read_if_present(from.proc / std::to_string(pid) / "task" /
                                                   std::to_string(info.pid) / "status");
  thread.switches = number_in(value_of(status, "voluntary_ctxt_switches")) +
                    number_in(value_of(status, "nonvoluntary_ctxt_switches"));
  const auto allowed = base::IdSet::parse(value_of(status, "Cpus_allowed_list"));
  if (allowed && !allowed->empty()) {
    thread.on_our_cpus =
        std::ranges::any_of(allowed->ids(), [&](int cpu) { return from.cpus.contains(cpu); });
  }
  return thread;
}

bool has_run_since(const Snapshot& earlier, const base::ProcessInfo& now) {
  const auto found = earlier.strangers.find(now.pid);
  if (found == earlier.strangers.end()) return true;
  const base::ProcessInfo& then = found->second.info;
  return then.cpu_ticks != now.cpu_ticks || then.reaped_ticks != now.reaped_ticks;
}

Stranger read_stranger(const Viewpoint& from, const base::ProcessInfo& info, bool may_be_named) {
  Stranger stranger{.info = info, .on_our_cpus = from.cpus.contains(info.last_cpu)};
  if (from.observer == Observer::probe && info.name == "assay" &&
      user_of(from, info.pid) == from.user) {
    // What it runs still counts, since this may be the driver of another experiment.
    stranger.info.cpu_ticks = 0;
    stranger.same_user = true;
    return stranger;
  }
  for (const base::ProcessInfo& thread : base::threads_of(info, from.proc)) {
    stranger.threads.emplace(thread.pid, read_thread(from, info.pid, thread));
    may_be_named |= thread.state == 'D';
  }
  if (may_be_named) stranger.same_user = user_of(from, info.pid) == from.user;
  return stranger;
}

/// The user, nice and system time of our CPUs.
std::int64_t busy_ticks(const Viewpoint& from) {
  const std::string stat = base::read_if_present(from.proc / "stat");
  std::uint64_t ticks = 0;
  for (const std::string_view line : base::split(stat, '\n')) {
    if (!line.starts_with("cpu")) continue;
    const auto fields = base::words(line);
    const auto cpu = base::to_number<int>(fields[0].substr(3));
    if (fields.size() < 4 || !cpu || !from.cpus.contains(*cpu)) continue;
    ticks += number_in(fields[1]) + number_in(fields[2]) + number_in(fields[3]);
  }
  return static_cast<std::int64_t>(ticks);
}

std::vector<pid_t> users_of_our_gpus(const Viewpoint& from) {
  const auto kfd = kfd_folder(from.sys);
  if (numbered_entries(kfd / "proc").empty()) return {};
  return gpu_users(kfd, our_gpus(kfd, from.environment));
}

}  // namespace

Viewpoint own_viewpoint(Observer observer, const HealthLimits& limits) {
  Viewpoint from{.sys = sysfs_folder(),
                 .observer = observer,
                 .self = getpid(),
                 .user = getuid(),
                 .cpus = base::affinity(),
                 .environment = base::own_variables()};
  if (limits.gpus) {
    from.nvidia_users = [nvml = std::make_shared<Nvml>(), environment = from.environment] {
      return nvidia_users(*nvml, environment);
    };
  }
  return from;
}

Snapshot take_snapshot(const Viewpoint& from, const Snapshot* earlier) {
  Snapshot snapshot{.time = base::Clock::now().time_since_epoch()};
  const auto processes = base::all_processes(from.proc);
  const auto line = base::lineage(processes, from.self);
  std::set<pid_t> ours(line.begin(), line.end());
  if (from.observer == Observer::driver) {
    for (const auto& process : base::descendants(processes, from.self)) ours.insert(process.pid);
  }
  snapshot.gpu_users = users_of_our_gpus(from);
  if (from.nvidia_users) snapshot.context_holders = from.nvidia_users();
  for (auto* users : {&snapshot.gpu_users, &snapshot.context_holders}) {
    std::erase_if(*users, [&](pid_t pid) { return ours.contains(pid); });
  }

  std::uint64_t our_ticks = 0;
  for (const base::ProcessInfo& process : processes) {
    if (ours.contains(process.pid)) {
      our_ticks += process.cpu_ticks + process.reaped_ticks;
    } else if (!process.kernel_thread) {
      const bool may_be_named = (earlier != nullptr && has_run_since(*earlier, process)) ||
                                std::ranges::binary_search(snapshot.gpu_users, process.pid) ||
                                std::ranges::binary_search(snapshot.context_holders, process.pid);
      snapshot.strangers.emplace(process.pid, read_stranger(from, process, may_be_named));
    }
  }
  // Process 1 always exists, so only `hidepid` can keep it from us.
  if (std::ranges::count(processes, 1, &base::ProcessInfo::pid) == 0) {
    snapshot.others_ticks = busy_ticks(from) - static_cast<std::int64_t>(our_ticks);
  }
  return snapshot;
}

}  // namespace assay::node

#include <unistd.h>

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "base/text.hpp"
#include "node/probe/kernel_files.hpp"
#include "node/probe/snapshot.hpp"

namespace assay::node {
namespace {

constexpr double most_stranger_cores = 1.0 / 3;
constexpr std::size_t resident_monitors = 1;
constexpr std::size_t most_named = 3;

using Window = std::vector<Snapshot>;

/// Not another process that has been given its pid.
const Stranger* same_process(const Snapshot& snapshot, const Stranger& process) {
  const auto found = snapshot.strangers.find(process.info.pid);
  if (found == snapshot.strangers.end()) return nullptr;
  return found->second.info.start_ticks == process.info.start_ticks ? &found->second : nullptr;
}

const Thread* thread_in(const Stranger* process, pid_t id) {
  if (process == nullptr) return nullptr;
  const auto found = process->threads.find(id);
  return found == process->threads.end() ? nullptr : &found->second;
}

std::uint64_t excess(std::uint64_t amount, std::uint64_t over) {
  return amount > over ? amount - over : 0;
}

// Results get published, so of another user's process they hold nothing but its load.
constexpr const char* not_named = "another user's process";

std::string describe(const Stranger& process) {
  return process.same_user ? describe_process(process.info.pid, process.info.name) : not_named;
}

std::string first_few(std::vector<std::string> names) {
  if (names.size() <= most_named) return base::join(names, ", ");
  const std::size_t more = names.size() - most_named;
  names.resize(most_named);
  return fmt::format("{} and {} more", base::join(names, ", "), more);
}

bool is_stuck(const Window& window, const Stranger& process) {
  return std::ranges::any_of(process.threads, [&](const auto& entry) {
    const Thread& now = entry.second;
    return now.on_our_cpus && std::ranges::all_of(window, [&](const Snapshot& snapshot) {
             const Thread* then = thread_in(same_process(snapshot, process), entry.first);
             return then != nullptr && then->state == 'D' && then->switches == now.switches &&
                    then->cpu_ticks == now.cpu_ticks;
           });
  });
}

std::optional<Problem> stuck_problem(const Window& window) {
  std::vector<std::string> names;
  for (const auto& [pid, process] : window.back().strangers) {
    if (is_stuck(window, process)) names.push_back(describe(process));
  }
  if (names.empty()) return std::nullopt;
  return Problem{ProblemKind::stuck, fmt::format("{} {} stuck in D state", first_few(names),
                                                 names.size() == 1 ? "is" : "are")};
}

/// A process that ends hands its whole life's time to the one that waits for it. This is, by
/// heir, the part that was spent before the window.
std::map<pid_t, std::uint64_t> inherited_ticks(const Snapshot& before, const Snapshot& after) {
  std::map<pid_t, std::uint64_t> inherited;
  for (const auto& [pid, process] : before.strangers) {
    if (same_process(after, process) != nullptr) continue;
    // An orphan goes to an ancestor, so each of them may be the heir.
    auto heir = before.strangers.find(process.info.parent);
    for (std::size_t steps = 0; heir != before.strangers.end() && steps < before.strangers.size();
         ++steps) {
      inherited[heir->first] += process.info.cpu_ticks + process.info.reaped_ticks;
      heir = before.strangers.find(heir->second.info.parent);
    }
  }
  return inherited;
}

/// Threads and children that have ended count where the process itself last ran.
std::uint64_t ticks_on_our_cpus(const Stranger* then, const Stranger& now,
                                std::uint64_t inherited) {
  const base::ProcessInfo start = then != nullptr ? then->info : base::ProcessInfo();
  std::uint64_t here = 0;
  std::uint64_t anywhere = 0;
  for (const auto& [id, thread] : now.threads) {
    const Thread* earlier = thread_in(then, id);
    const std::uint64_t ticks =
        excess(thread.cpu_ticks, earlier != nullptr ? earlier->cpu_ticks : 0);
    anywhere += ticks;
    if (thread.on_our_cpus) here += ticks;
  }
  // A lone thread is read with the whole process's time, so no thread may claim more than that.
  const std::uint64_t whole = excess(now.info.cpu_ticks, start.cpu_ticks);
  const std::uint64_t ended =
      excess(whole, anywhere) + excess(now.info.reaped_ticks, start.reaped_ticks + inherited);
  return std::min(here, whole) + (now.on_our_cpus ? ended : 0);
}

struct CpuUse {
  double cores = 0;
  double hidden_cores = 0;  ///< of `cores`, by processes that we cannot see
  std::multimap<double, const Stranger*, std::greater<>> users;
};

CpuUse cpu_use(const Snapshot& before, const Snapshot& after) {
  CpuUse use;
  const double ticks_per_core =
      (after.time - before.time).count() * static_cast<double>(sysconf(_SC_CLK_TCK));
  if (ticks_per_core <= 0) return use;
  auto inherited = inherited_ticks(before, after);
  for (const auto& [pid, process] : after.strangers) {
    const Stranger* then = same_process(before, process);
    const auto ticks = ticks_on_our_cpus(then, process, then != nullptr ? inherited[pid] : 0);
    if (ticks == 0) continue;
    use.cores += use.users.emplace(static_cast<double>(ticks) / ticks_per_core, &process)->first;
  }
  if (before.others_ticks && after.others_ticks) {
    const auto all = static_cast<double>(*after.others_ticks - *before.others_ticks);
    use.hidden_cores = std::max(0.0, all / ticks_per_core - use.cores);
    use.cores += use.hidden_cores;
  }
  return use;
}

std::optional<Problem> cpu_problem(const CpuUse& use) {
  if (use.cores < most_stranger_cores) return std::nullopt;
  std::vector<std::string> names;
  if (use.hidden_cores >= use.cores / 10) {
    names.push_back(fmt::format("processes that /proc hides at {:.0f}%", 100 * use.hidden_cores));
  }
  double of_others = 0;
  for (const auto& [cores, process] : use.users) of_others += process->same_user ? 0 : cores;
  if (of_others > 0) names.push_back(fmt::format("other users' at {:.0f}%", 100 * of_others));
  for (const auto& [cores, process] : use.users) {
    if (process->same_user)
      names.push_back(fmt::format("{} at {:.0f}%", describe(*process), 100 * cores));
  }
  return Problem{ProblemKind::cpu,
                 fmt::format("other processes use {:.1f} cores: {}", use.cores, first_few(names))};
}

std::optional<Problem> load_problem(const Window& window, const CpuUse& use, double limit) {
  double active = 0;
  for (const Snapshot& snapshot : window) {
    for (const auto& [pid, process] : snapshot.strangers) {
      for (const auto& [id, thread] : process.threads) {
        if (thread.on_our_cpus && (thread.state == 'R' || thread.state == 'D')) ++active;
      }
    }
  }
  const double load = active / static_cast<double>(window.size()) + use.hidden_cores;
  if (load <= limit) return std::nullopt;
  return Problem{ProblemKind::load,
                 fmt::format("the load is {:.2f}, over the limit of {:g}", load, limit)};
}

/// Those in `list` throughout the window, but for NVIDIA's own daemons.
std::vector<std::string> lasting_users(const Window& window, std::vector<pid_t> Snapshot::* list) {
  std::vector<std::string> names;
  const Snapshot& last = window.back();
  for (const pid_t pid : last.*list) {
    const auto uses = [&](const Snapshot& at) { return std::ranges::count(at.*list, pid) > 0; };
    if (!std::ranges::all_of(window, uses)) continue;
    const auto process = last.strangers.find(pid);
    if (process == last.strangers.end()) {
      names.emplace_back("a process that /proc hides");
    } else if (const std::string& name = process->second.info.name;
               !is_mps_server(name) && name != "nv-hostengine") {
      names.push_back(describe(process->second));
    }
  }
  return names;
}

std::optional<Problem> gpu_problem(const Window& window) {
  std::vector<std::string> names = lasting_users(window, &Snapshot::gpu_users);
  if (names.size() <= resident_monitors) names.clear();
  base::append(names, lasting_users(window, &Snapshot::context_holders));
  if (names.empty()) return std::nullopt;
  return Problem{
      ProblemKind::gpu,
      fmt::format("{} {} the GPUs: {}", names.size(),
                  names.size() == 1 ? "process holds" : "processes hold", first_few(names))};
}

}  // namespace

std::vector<Problem> judge(const std::vector<Snapshot>& window, const HealthLimits& limits) {
  const CpuUse use = cpu_use(window.at(0), window.back());
  std::vector<Problem> problems;
  for (const auto& problem :
       {stuck_problem(window), cpu_problem(use),
        limits.load_max ? load_problem(window, use, *limits.load_max) : std::nullopt,
        gpu_problem(window)}) {
    if (problem) problems.push_back(*problem);
  }
  return problems;
}

}  // namespace assay::node

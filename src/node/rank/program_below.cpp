#include "node/rank/program_below.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "node/rank/program.hpp"

namespace assay::rank {
namespace {

bool only_waits_for_children(const base::ProcessInfo& process) {
  if (only_starts_others(process)) return true;
  return base::read_if_present("/proc/" + std::to_string(process.pid) + "/wchan") == "do_wait" &&
         !loaded_mpi(process.pid);
}

std::uint64_t ticks_of_tree(const std::vector<base::ProcessInfo>& processes,
                            const base::ProcessInfo& root) {
  std::uint64_t ticks = root.cpu_ticks;
  for (const base::ProcessInfo& below : base::descendants(processes, root.pid)) {
    ticks += below.cpu_ticks;
  }
  return ticks;
}

}  // namespace

std::vector<base::ProcessInfo> mpi_programs_below(const std::vector<base::ProcessInfo>& processes,
                                                  const base::ProcessInfo& root) {
  std::vector<base::ProcessInfo> programs = base::descendants(processes, root.pid);
  programs.insert(programs.begin(), root);
  std::erase_if(programs, [](const auto& process) {
    return only_starts_others(process) || !loaded_mpi(process.pid);
  });
  return programs;
}

base::ProcessInfo program_below(const std::vector<base::ProcessInfo>& processes,
                                const base::ProcessInfo& root) {
  const std::vector<base::ProcessInfo> tree = base::descendants(processes, root.pid);
  base::ProcessInfo chosen = program_of(root, tree);
  while (!tree.empty() && only_waits_for_children(chosen)) {
    // Of `app | tee log`, the busier, or the first.
    const base::ProcessInfo* busiest = nullptr;
    for (const base::ProcessInfo& child : tree) {
      if (child.parent != chosen.pid || !child.alive()) continue;
      if (busiest == nullptr || ticks_of_tree(tree, child) > ticks_of_tree(tree, *busiest)) {
        busiest = &child;
      }
    }
    if (busiest == nullptr) break;
    chosen = program_of(*busiest, tree);
  }
  return chosen;
}

}  // namespace assay::rank

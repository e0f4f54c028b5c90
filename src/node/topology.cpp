#include "node/topology.hpp"

#include <memory>

#include <hwloc.h>

#include "base/affinity.hpp"
#include "base/error.hpp"

namespace assay::node {

std::vector<base::IdSet> usable_cores() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw base::system_error("cannot start hwloc");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology(
      raw, hwloc_topology_destroy);
  if (hwloc_topology_load(raw) != 0) throw base::system_error("hwloc cannot read the topology");

  const base::IdSet allowed = base::affinity();
  const int depth = hwloc_get_type_or_below_depth(raw, HWLOC_OBJ_CORE);
  std::vector<base::IdSet> cores;
  for (hwloc_obj_t core = nullptr; (core = hwloc_get_next_obj_by_depth(raw, depth, core));) {
    base::IdSet threads;
    for (int cpu = -1; (cpu = hwloc_bitmap_next(core->cpuset, cpu)) >= 0;) {
      if (allowed.contains(cpu)) threads.add(cpu);
    }
    if (!threads.empty()) cores.push_back(threads);
  }
  return cores;
}

}  // namespace assay::node

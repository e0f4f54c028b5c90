#pragma once

#include <string>
#include <vector>

#include "launch/launch.hpp"

namespace assay::launch {

/// The nodes of a dry run on a cluster. What only a real allocation would tell is a shell variable.
struct Rehearsal {
  std::vector<std::string> before;  ///< lines that get the nodes and set those variables
  std::vector<std::string> after;
  Target target;
  std::string cpus;  ///< for Request::cpus
};

Rehearsal rehearse(cluster::Scheduler& scheduler, const cluster::Where& where, int nodes,
                   const placement::Request& request, bool needs_slots);

/// Throws what would otherwise be found only once nodes are paid for: a borrowed job that is not
/// running, or more ranks than any node has CPUs.
void check_cluster(cluster::Scheduler& scheduler, const cluster::Where& where,
                   const std::vector<placement::Request>& requests);

}  // namespace assay::launch

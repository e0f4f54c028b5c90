#pragma once

#include <string>
#include <vector>

#include "launch/launch.hpp"

namespace assay::launch {

/// The nodes of a dry run on a cluster. What only a real allocation would tell is a shell variable.
struct DryRunAllocation {
  std::vector<std::string> before;  ///< lines that get the nodes and set those variables
  std::vector<std::string> after;
  Target target;
  std::string gpus;  ///< for Request::gpus
  std::string cpus;  ///< for Request::cpus
};

struct DryRunNeeds {
  bool slots = false;         ///< a host list for Open MPI
  bool hypothetical = false;  ///< the cluster is not asked, since it is too small or not there
};

DryRunAllocation dry_run_allocation(cluster::Scheduler& scheduler, const cluster::Where& where,
                                    int nodes, const placement::Request& request,
                                    DryRunNeeds needs);

}  // namespace assay::launch

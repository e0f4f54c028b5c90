#pragma once

#include <string>
#include <vector>

#include "cluster/where.hpp"

// The Flux commands that start something, as data.
namespace assay::cluster::flux {

/// What a launch says when it gives up waiting behind another job.
inline constexpr const char* busy_note = "the nodes are busy or out of service";

/// Where a step goes.
struct Target {
  std::string uri;         ///< empty for the instance that Assay runs in
  std::vector<int> ranks;  ///< the brokers of the step's hosts, in the step's order
  std::string names;       ///< of the instance's nodes by rank, with commas between
};

/// `flux ARGUMENTS`, aimed at `uri` unless that is empty.
base::Command command(const std::vector<std::string>& arguments, const std::string& uri = {});

base::Command batch_command(const Where& where, const JobRequest& request,
                            const std::vector<Node>& by_rank);
/// Sets URI too.
JobScript batch_script(const base::Command& batch, int nodes_used);

base::Command run_command(const Where& where, const Step& step, const Target& target,
                          const base::Command& each);
base::Command exec_command(const Target& target, const std::vector<std::string>& argv);

}  // namespace assay::cluster::flux

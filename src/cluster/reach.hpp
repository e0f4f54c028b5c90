#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cluster/where.hpp"

// Running a command beside ranks that are already running.
namespace assay::cluster {

struct Reach {
  using Words = std::vector<std::string>;

  std::string job;
  Words nodes;
  /// Runs `argv` once on each of these nodes, with a last word as Scheduler::probe_command adds.
  std::function<base::Command(const Words& nodes, const Words& argv)> probe;
  /// Runs exactly `argv` on one node, with our stdin and, if that is one, our terminal.
  std::function<base::Command(const std::string& node, const Words& argv)> interactively;
  /// By node, where the cluster has its own names for hosts.
  std::map<std::string, std::string> host_names;
};

Reach reach_this_host();
/// `scheduler` must outlive the result.
Reach reach_through(const Where& where, Scheduler& scheduler, const std::string& job,
                    const std::vector<std::string>& nodes);
/// The same, with a scheduler of its own.
Reach reach_nodes(Where where, const std::string& job, const std::vector<std::string>& nodes);

/// A running job of Slurm's or Flux's, whoever started it. Throws if it is not running. The
/// result's `job` is the id as the job's own variables have it.
Reach reach_job(Kind kind, const std::string& job);

}  // namespace assay::cluster

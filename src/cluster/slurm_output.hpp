#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/supervise.hpp"
#include "cluster/scheduler.hpp"

// Reads what Slurm's commands print. Text with -o is the one form common to 22.05 through 26.05.

namespace assay::cluster {

/// Lines of "NAME|ADDRESS|FEATURES|STATE|CPUS|GRES", one for each node and partition.
std::optional<std::vector<Node>> parse_sinfo(std::string_view text);

/// A line of "STATE|NODES|TIME LEFT|REASON"; no line is a job that has ended.
std::optional<JobStatus> parse_squeue(std::string_view text);

/// squeue and scontrol exit with 1 for a job that they do not know, which is an answer too.
bool is_squeue_answer(const base::Captured& reply);

/// The id in salloc's stderr, once it has given one.
std::optional<std::string> job_in_salloc(std::string_view errors);

/// The line of srun's stderr that blames the cluster.
std::optional<std::string> cluster_fault_in_srun(std::string_view errors);

/// The GPUs in one node's list of generic resources, as sinfo or scontrol spells it:
/// `gpu:a100:4(S:0-1)`, `nic:1(CNT:1),gpu(IDX:0,2)`, `(null)`. Shares of a GPU (mps, shard) count
/// for none. Nothing if the list does not tell.
std::optional<int> gpus_in_gres(std::string_view list);

}  // namespace assay::cluster

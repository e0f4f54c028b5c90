#pragma once

#include <string>
#include <vector>

namespace assay::rank {

/// `assay-rank --find WHAT WHICH [--name=NODE|--name-from=VARIABLE]` prints this node's ranks for
/// `parse_rank_processes`. WHAT and WHICH are one of:
///
///   records FOLDER   those of a launch of Assay's
///   plain PID:MARK   the command that this Assay runs without a wrapper
///   slurm JOB        those of every launch inside a job, by their variables
///   flux JOB
///   node -           none
void print_ranks(const std::vector<std::string>& arguments);

/// The name that a probe's `--name=NODE` or `--name-from=VARIABLE` gives, or else the host's.
std::string node_name(const std::vector<std::string>& arguments);

}  // namespace assay::rank

#pragma once

#include <vector>

#include "base/process_list.hpp"

namespace assay::rank {

bool has_loaded_mpi(const base::ProcessInfo& process);
/// A shell, or a wrapper such as `time`.
bool only_starts_others(const base::ProcessInfo& process);

/// The process that does the work of the rank that was started as `started`: the one at or below
/// it that has loaded MPI, or else the only child of a shell or of a wrapper such as `time`. Where
/// that leaves a choice, it is `started` or the last shell on the way.
base::ProcessInfo program_of(const base::ProcessInfo& started,
                             const std::vector<base::ProcessInfo>& processes);

}  // namespace assay::rank

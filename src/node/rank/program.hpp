#pragma once

#include <optional>
#include <vector>

#include "base/process_list.hpp"
#include "node/rank/mpi_library.hpp"

namespace assay::rank {

std::optional<MpiFamily> loaded_mpi(pid_t pid);
/// A shell, or a wrapper such as `time`.
bool only_starts_others(const base::ProcessInfo& process);

/// The process that does the work of the rank that was started as `started`: the one at or below
/// it that has loaded MPI, or else the only child of a shell or of a wrapper such as `time`. Where
/// that leaves a choice, it is `started` or the last shell on the way.
base::ProcessInfo program_of(const base::ProcessInfo& started,
                             const std::vector<base::ProcessInfo>& processes);

}  // namespace assay::rank

#pragma once

#include <vector>

#include "base/process_list.hpp"

namespace assay::rank {

/// `root` and those below it that have loaded an MPI, the nearest first.
std::vector<base::ProcessInfo> mpi_programs_below(const std::vector<base::ProcessInfo>& processes,
                                                  const base::ProcessInfo& root);

/// As `program_of`, but where that leaves a choice it follows the busiest child, since a waiting
/// script's stack says nothing.
base::ProcessInfo program_below(const std::vector<base::ProcessInfo>& processes,
                                const base::ProcessInfo& root);

}  // namespace assay::rank

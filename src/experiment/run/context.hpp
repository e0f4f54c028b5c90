#pragma once

#include "experiment/run/arms.hpp"
#include "experiment/store/records.hpp"

namespace assay::experiment {

/// The circumstances of this start: machine, MPI, programs, seed and version.
Context context_of(const Spec& spec, const ReadyArms& arms, std::uint64_t seed);

/// Variables such as OMP_NUM_THREADS that are not as they were. A scheduler sets some of them for
/// each job, so they are worth a warning and no more.
std::vector<std::string> tuning_changes(const Context& before, const Context& now);

}  // namespace assay::experiment

#pragma once

#include "experiment/arms.hpp"
#include "experiment/records.hpp"

namespace assay::experiment {

/// The circumstances of this start: machine, MPI, programs, seed and version.
Context context_of(const Spec& spec, const ReadyArms& arms, std::uint64_t seed);

}  // namespace assay::experiment

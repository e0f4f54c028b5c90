#pragma once

#include "experiment/run/arms.hpp"
#include "experiment/store/records.hpp"

namespace assay::experiment {

/// The circumstances of this start: machine, MPI, programs, seed and version.
Context context_of(const Spec& spec, const ReadyArms& arms, std::uint64_t seed);

}  // namespace assay::experiment

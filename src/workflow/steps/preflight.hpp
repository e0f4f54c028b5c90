#pragma once

#include <string>

#include "workflow/store/run.hpp"

// What `open` makes sure of before it creates anything.
namespace assay::workflow::steps {

/// That the observer has the rights it needs, and the benchmark user can change nothing it uses.
void check_setup(const store::Run& run);

/// The validator's bytes, if only the observer or root could have written them.
std::string trusted_validator(const store::Run& run);

/// That this is the campaign's cluster, the user has no job on it, and sdiag has a row for them.
/// Returns Slurm's version.
std::string check_cluster(const store::Run& run);

}  // namespace assay::workflow::steps

#pragma once

#include "launch/launch.hpp"

namespace assay::launch {

/// Has the program's own mpirun start `each` once for each rank of the plan.
base::Command mpirun_command(const Program& program, const Request& request,
                             const base::Command& each);

}  // namespace assay::launch

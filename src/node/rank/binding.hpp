#pragma once

#include <string>

#include "base/command.hpp"
#include "node/rank/instructions.hpp"
#include "node/rank/records.hpp"

namespace assay::rank {

/// Binds this process to the rank's CPUs, if it has any.
void bind_cpus(const Instructions& instructions, Identity identity);

struct GpuChoice {
  base::Variables variables;  ///< the changes for the application
  Fields fields;              ///< for the start record
};

/// The planned GPU, unless an inherited list lacks it: the scheduler has then bound this task, and
/// its choice stands. A list is never widened, and an empty one is Exit::no_gpu.
GpuChoice choose_gpu(const Instructions& instructions, Identity identity, const std::string& host,
                     const base::Variables& environment);

}  // namespace assay::rank

#pragma once

#include <sys/types.h>

#include "base/id_set.hpp"

namespace assay::base {

/// The CPUs that the kernel lets a thread use; 0 is the caller. Empty if the thread is gone.
IdSet affinity(pid_t thread = 0);

/// Binds the caller to exactly `cpus`, or throws.
void set_affinity(const IdSet& cpus);

}  // namespace assay::base

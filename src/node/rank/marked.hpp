#pragma once

#include <string>

namespace assay::rank {

/// Leaves a process behind that waits for the end of stdin. Unless a byte came first, the driver
/// has died, and it ends every process that carries `mark`.
int stand_guard(const std::string& mark);

/// Sends `signal` to each application on this host that an `assay-rank` with `mark` has started.
void relay_signal(const std::string& mark, int signal);

}  // namespace assay::rank

#pragma once

#include <string>

namespace assay::rank {

/// Sends `signal` to each application on this host that an `assay-rank` with `mark` has started.
void relay_signal(const std::string& mark, int signal);

}  // namespace assay::rank

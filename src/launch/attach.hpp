#pragma once

#include "launch/launch.hpp"

namespace assay::launch {

/// Has a launcher's supervision pass our streams and signals on to the ranks of `request`.
void attach(const Request& request, base::Supervision& how);

}  // namespace assay::launch

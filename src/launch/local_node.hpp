#pragma once

#include "placement/plan.hpp"

namespace assay::launch {

/// This machine, as `assay-node` sees it.
placement::NodeShape local_node(bool gpus = false);

}  // namespace assay::launch

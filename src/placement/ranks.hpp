#pragma once

#include "base/id_set.hpp"
#include "placement/plan.hpp"

namespace assay::placement {

/// The ranks that go to the node of that index, under every launcher. Counts differ by one at most,
/// and the first nodes have the more.
base::IdSet ranks_on(int node, int nodes, int ranks, Order order);

}  // namespace assay::placement

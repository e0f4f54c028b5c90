#pragma once

#include <cstddef>
#include <vector>

#include "base/id_set.hpp"
#include "placement/plan.hpp"

namespace assay::placement {

/// The CPUs of each rank: `each` whole cores, from among `near[rank]` as far as they last. An empty
/// set is no wish. Ranks share cores, evenly, only where the node has too few.
std::vector<base::IdSet> deal_cores(const NodeShape& node, const std::vector<base::IdSet>& near,
                                    std::size_t each);

}  // namespace assay::placement

#pragma once

#include <vector>

#include "base/id_set.hpp"

namespace assay::node {

/// The cores of this machine that this process may run on, by hwloc.
std::vector<base::IdSet> usable_cores();

}  // namespace assay::node

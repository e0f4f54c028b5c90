#pragma once

#include <vector>

#include "cluster/where.hpp"

namespace assay::cluster {

/// `nodes`, with the features of `--feature-map` in place of their own, if a map is in use.
std::vector<Node> with_mapped_features(std::vector<Node> nodes, const Where& where);

}  // namespace assay::cluster

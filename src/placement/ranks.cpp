#include "placement/ranks.hpp"

#include <algorithm>

namespace assay::placement {

base::IdSet ranks_on(int node, int nodes, int ranks, Order order) {
  base::IdSet set;
  if (order == Order::cyclic) {
    for (int rank = node; rank < ranks; rank += nodes) set.add(rank);
    return set;
  }
  const auto first_on = [&](int index) {
    return index * (ranks / nodes) + std::min(index, ranks % nodes);
  };
  if (node < ranks) set.add(first_on(node), first_on(node + 1) - 1);
  return set;
}

}  // namespace assay::placement

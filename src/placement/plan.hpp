#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/id_set.hpp"

namespace assay::placement {

enum class Bind : std::uint8_t { core, none };
inline constexpr std::array<std::string_view, 2> bind_names{"core", "none"};

/// The part of a node that we may use.
struct NodeShape {
  std::string host;
  std::vector<base::IdSet> cores;  ///< each core's hardware threads, in the machine's order
};

struct Request {
  int ranks_per_node = 1;
  int cpus_per_rank = 1;  ///< whole cores
  Bind bind = Bind::core;
};

struct Plan {
  std::vector<std::string> hosts;
  int ranks_per_node = 1;
  std::vector<base::IdSet> cpus;  ///< by local rank; empty when unbound

  int nodes() const { return static_cast<int>(hosts.size()); }
  int ranks() const { return nodes() * ranks_per_node; }
};

/// Gives each rank whole cores of its own. More ranks than cores is Exit::too_many_ranks.
Plan plan(const std::vector<NodeShape>& nodes, const Request& request);

}  // namespace assay::placement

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

/// Nodes whose ranks are bound alike.
struct Layout {
  std::vector<std::string> hosts;
  std::vector<base::IdSet> cpus;  ///< by local rank
};

struct Plan {
  int nodes = 1;
  int ranks_per_node = 1;
  int cpus_per_rank = 1;
  std::vector<Layout> layouts;  ///< the commonest first; none when unbound

  int ranks() const { return nodes * ranks_per_node; }
};

/// More ranks than cores is Exit::too_many_ranks.
void check_fit(const std::string& node, std::size_t cores, const Request& request);

/// Gives each rank whole cores of its own.
Plan plan(const std::vector<NodeShape>& nodes, const Request& request);

/// "0,4/1,5", as `assay-rank` takes it.
std::string to_string(const std::vector<base::IdSet>& cpus);

}  // namespace assay::placement

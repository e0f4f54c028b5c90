#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// How many nodes, ranks and GPUs a request comes to, given what there is.
namespace assay::placement {

/// All that there is, a part of it, or more than there is.
enum class Resources : std::uint8_t { actual, requested, hypothetical };
inline constexpr std::array<std::string_view, 3> resources_names{"actual", "requested",
                                                                 "hypothetical"};

/// Nodes that are all alike.
struct Capacity {
  std::string place;  ///< "job 4412", "this machine"
  std::string hosts;  ///< as a host list
  int nodes = 1;
  std::optional<int> cpus;  ///< on each node; absent where only the nodes themselves can tell
  std::optional<int> gpus;
  bool held = true;  ///< false for a cluster from which a job is yet to be asked
};

struct Ask {
  std::optional<int> nodes;
  std::optional<int> ranks;
  std::optional<int> ranks_per_node;
  std::optional<int> gpus;
  bool all_gpus = false;
  std::optional<int> gpus_per_node;
  std::optional<int> site_gpus_per_node;  ///< what to assume where nothing else tells
  int cpus_per_rank = 1;
  bool oversubscribe = false;
  bool dry_run = false;

  bool wants_gpus() const { return gpus || all_gpus || gpus_per_node; }
};

struct Fit {
  int nodes = 1;
  int ranks = 1;
  std::optional<int> gpus_per_node;  ///< to be used; fewer than the ranks only when oversubscribed
  Resources resources = Resources::requested;
  std::string sharing;  ///< if oversubscribed, what is too few

  int ranks_per_node() const { return (ranks + nodes - 1) / nodes; }
};

/// Uses the fewest nodes that hold the ranks, unless `ask` says how many. More than there is
/// throws, but in a dry run, which may also know no capacity at all.
Fit fit(Ask ask, const std::optional<Capacity>& capacity);

}  // namespace assay::placement

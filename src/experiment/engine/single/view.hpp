#pragma once

#include <string>
#include <vector>

#include "experiment/engine/single/result.hpp"
#include "report/document.hpp"

// The parts of a single run's views.
namespace assay::experiment {

/// Nodes whose ranks are alike, local rank by local rank.
struct NodeClass {
  std::vector<std::string> hosts;
  std::vector<std::uint32_t> kinds;             ///< of one node's ranks
  const placement::NodeShape* shape = nullptr;  ///< of the first, if it is known
};

/// What was observed or, in a dry run, planned. A GPU that goes by its UUID is named by its place
/// in its node here, as in `#2`, so that nodes can be alike.
struct Likeness {
  std::vector<launch::RankAudit> kinds;
  std::vector<std::uint32_t> kind_of_rank;  ///< empty in a dry run
  std::vector<NodeClass> classes;           ///< those with a mismatch first, then the commonest
};

Likeness find_likeness(const SingleRun& run);

/// The name of a node's GPU in a Likeness.
std::string gpu_label(const std::string& entry, std::size_t place);

/// Ascending ranks in a few characters: "0-7", "3,11,…,79995", "0-2,5,… (900)".
std::string short_rank_set(const std::vector<int>& ranks);
std::string short_host_list(const std::vector<std::string>& hosts);

/// Of at most 16 rows.
report::Table rank_table(const SingleRun& run, const Likeness& likeness);

/// A drawing of each of the first few classes.
std::vector<report::Block> node_drawings(const Likeness& likeness);

}  // namespace assay::experiment

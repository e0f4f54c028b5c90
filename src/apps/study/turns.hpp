#pragma once

#include <optional>
#include <vector>

#include "apps/study/point_runner.hpp"

// Which point runs when.
namespace assay::apps::study {

/// The points that share nodes. Nodes that are held already serve all; where Assay asks for its
/// own, each number of nodes gets an allocation, so that none is paid for while idle.
std::vector<std::vector<std::size_t>> groups_of(const std::vector<experiment::Scale>& scales,
                                                bool nodes_are_held);

/// The next of `points` to run. Each round has one run of each, in an order that the seed gives.
/// With `smallest_first`, the smallest goes before all, until there is a run to agree with.
std::optional<std::size_t> next_point(const Stored& stored, const std::vector<std::size_t>& points,
                                      bool smallest_first);

/// Runs until each point has its repeats, a wrong answer, or too many failures in a row.
void take_turns(const Bench& bench);

}  // namespace assay::apps::study

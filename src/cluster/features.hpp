#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/where.hpp"

// Which nodes an experiment may use, and which of them belong together.
namespace assay::cluster {

void check_feature_pattern(const base::Value& pattern);

/// Of `nodes`, those that `--hosts`, `--exclude`, `--feature` and `banned` leave. With a pattern,
/// each keeps just its matching features, from the map file if there is one; without, it has one
/// feature that all share.
std::vector<Node> eligible_nodes(std::vector<Node> nodes, const Where& where,
                                 const std::set<std::string>& banned);

/// The features that at least `count` of the nodes share, those with the most idle nodes first.
std::vector<std::string> shared_features(const std::vector<Node>& nodes, int count);

/// `count` of the nodes, in their order, that share a feature: as many of `preferred` as can be.
std::optional<std::vector<Node>> choose_nodes(const std::vector<Node>& nodes, int count,
                                              const std::vector<std::string>& preferred);

std::vector<std::string> names_of(const std::vector<Node>& nodes);

/// The error for when `choose_nodes` finds too few in `place`, such as "job 12".
base::Error too_few_nodes(const std::string& place, const std::vector<Node>& all,
                          const std::vector<Node>& eligible, int count, const Where& where);

}  // namespace assay::cluster

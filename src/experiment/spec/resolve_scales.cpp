#include <algorithm>

#include <fmt/format.h>

#include "experiment/spec/resolve.hpp"

namespace assay::experiment {
namespace {

// One absent value where the option is not given.
std::vector<std::optional<int>> counts_of(const base::Settings& settings, const char* option) {
  const auto value = settings.find(option);
  if (!value) return {std::nullopt};
  std::vector<std::optional<int>> counts;
  for (const base::Value& item : value->items()) {
    if (std::ranges::count(counts, item.count()) > 0)
      throw item.wrong("is listed twice", "list it once");
    counts.emplace_back(item.count());
  }
  return counts;
}

Scale scale_from(std::optional<int> nodes, std::optional<int> ranks, std::optional<int> per_node) {
  if (!nodes) nodes = ranks && per_node ? std::max(1, *ranks / *per_node) : 1;
  const std::int64_t total = ranks ? *ranks : std::int64_t{*nodes} * per_node.value_or(1);
  if (total % *nodes != 0 || (per_node && total != std::int64_t{*nodes} * *per_node) ||
      total > 100'000'000) {
    throw base::usage_error(
        fmt::format("{} ranks cannot be spread evenly over {} nodes{}", total, *nodes,
                    per_node ? fmt::format(" at {} on each", *per_node) : ""),
        "give two of --nodes, --ranks and --ranks-per-node, such that the third is a whole number");
  }
  return {*nodes, static_cast<int>(total)};
}

}  // namespace

std::vector<Scale> resolve_scales(const base::Settings& settings) {
  const auto nodes = counts_of(settings, "nodes");
  const auto ranks = counts_of(settings, "ranks");
  if (nodes.size() > 1 && ranks.size() > 1) {
    throw settings.at("ranks").wrong("is a list, and so is " + settings.at("nodes").origin,
                                     "sweep one of them; --ranks-per-node sets the other");
  }
  std::optional<int> per_node;
  if (const auto value = settings.find("ranks-per-node")) per_node = value->count();
  std::vector<Scale> scales;
  for (const auto node_count : nodes) {
    for (const auto rank_count : ranks)
      scales.push_back(scale_from(node_count, rank_count, per_node));
  }
  return scales;
}

}  // namespace assay::experiment

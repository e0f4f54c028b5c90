#include "placement/plan.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::placement {
namespace {

std::vector<base::IdSet> cpus_by_rank(const NodeShape& node, const Request& request) {
  std::vector<base::IdSet> sets(static_cast<std::size_t>(request.ranks_per_node));
  auto core = node.cores.begin();
  for (base::IdSet& cpus : sets) {
    for (int i = 0; i < request.cpus_per_rank; ++i) cpus.add(*core++);
  }
  return sets;
}

}  // namespace

void check_fit(const std::string& node, std::size_t cores, const Request& request) {
  const auto ranks = static_cast<std::size_t>(request.ranks_per_node);
  const auto each = static_cast<std::size_t>(request.cpus_per_rank);
  if (ranks * each <= cores) return;
  throw base::Error(
      base::Exit::too_many_ranks,
      fmt::format("{} need{} {}, but {} offers {}", base::counted(ranks, "rank"),
                  ranks == 1 ? "s" : "", base::counted(ranks * each, "core"), node, cores),
      cores < each ? "lower --cpus-per-rank"
                   : fmt::format("ask for at most {} on a node: ranks that share a core "
                                 "measure each other",
                                 base::counted(cores / each, "rank")));
}

Plan plan(const std::vector<NodeShape>& nodes, const Request& request) {
  Plan result{static_cast<int>(nodes.size()), request.ranks_per_node, request.cpus_per_rank};
  std::map<std::vector<base::IdSet>, std::vector<std::string>> hosts_by_cpus;
  for (const NodeShape& node : nodes) {
    check_fit(node.host, node.cores.size(), request);
    if (request.bind == Bind::core) hosts_by_cpus[cpus_by_rank(node, request)].push_back(node.host);
  }
  for (auto& [cpus, hosts] : hosts_by_cpus) result.layouts.push_back({std::move(hosts), cpus});
  std::ranges::stable_sort(result.layouts, std::greater{},
                           [](const Layout& layout) { return layout.hosts.size(); });
  return result;
}

std::string to_string(const std::vector<base::IdSet>& cpus) {
  std::vector<std::string> sets(cpus.size());
  std::ranges::transform(cpus, sets.begin(), &base::IdSet::to_string);
  return base::join(sets, "/");
}

}  // namespace assay::placement

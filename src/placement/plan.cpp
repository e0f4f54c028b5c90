#include "placement/plan.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::placement {
namespace {

void check_fit(const NodeShape& node, const Request& request) {
  const auto ranks = static_cast<std::size_t>(request.ranks_per_node);
  const auto each = static_cast<std::size_t>(request.cpus_per_rank);
  if (ranks * each <= node.cores.size()) return;
  throw base::Error(base::Exit::too_many_ranks,
                    fmt::format("{} need{} {}, but {} offers {}", base::counted(ranks, "rank"),
                                ranks == 1 ? "s" : "", base::counted(ranks * each, "core"),
                                node.host, node.cores.size()),
                    node.cores.size() < each
                        ? "lower --cpus-per-rank"
                        : fmt::format("ask for at most {} on it: ranks that share a core measure "
                                      "each other",
                                      base::counted(node.cores.size() / each, "rank")));
}

}  // namespace

Plan plan(const std::vector<NodeShape>& nodes, const Request& request) {
  Plan result{.ranks_per_node = request.ranks_per_node};
  for (const NodeShape& node : nodes) {
    check_fit(node, request);
    result.hosts.push_back(node.host);
  }
  if (request.bind == Bind::none) return result;
  auto core = nodes.at(0).cores.begin();
  result.cpus.resize(static_cast<std::size_t>(request.ranks_per_node));
  for (base::IdSet& cpus : result.cpus) {
    for (int i = 0; i < request.cpus_per_rank; ++i) cpus.add(*core++);
  }
  return result;
}

}  // namespace assay::placement

#include "placement/plan.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "placement/cores.hpp"

namespace assay::placement {
namespace {

constexpr std::string_view or_share = ", or pass --allow-oversubscribe to debug";

std::string ranks_need(std::size_t ranks) {
  return base::counted(ranks, "rank") + (ranks == 1 ? " needs" : " need");
}

std::size_t cores_needed(const Request& request) {
  return static_cast<std::size_t>(request.ranks_per_node) *
         static_cast<std::size_t>(request.cpus_per_rank);
}

void check_fit(const std::string& node, std::size_t cores, const Request& request) {
  if (cores_needed(request) <= cores || (request.oversubscribe && cores > 0)) return;
  const auto each = static_cast<std::size_t>(request.cpus_per_rank);
  const std::string fix = cores < each
                              ? "lower --cpus-per-rank"
                              : fmt::format(
                                    "ask for at most {} on a node (ranks that share a core measure "
                                    "each other)",
                                    base::counted(cores / each, "rank"));
  throw base::Error(base::Exit::too_many_ranks,
                    fmt::format("{} {}, but {} offers {}",
                                ranks_need(static_cast<std::size_t>(request.ranks_per_node)),
                                base::counted(cores_needed(request), "core"), node, cores),
                    fix + std::string(or_share));
}

void check_gpu_fit(const std::string& node, std::size_t gpus, const Request& request) {
  const auto ranks = static_cast<std::size_t>(request.ranks_per_node);
  const auto asked = static_cast<std::size_t>(*request.gpus_per_node);
  const std::string need = ranks_need(ranks) + " " + base::counted(std::max(ranks, asked), "GPU");
  if (gpus == 0) {
    throw base::Error(base::Exit::no_gpu, fmt::format("{}, but {} offers none", need, node),
                      "run in a job that holds GPUs, and check the driver and that "
                      "CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES or ZE_AFFINITY_MASK hides none; "
                      "even --allow-oversubscribe needs one GPU");
  }
  if (request.oversubscribe || (ranks <= asked && asked <= gpus)) return;
  if (std::max(ranks, asked) <= gpus) {
    throw base::Error(base::Exit::too_many_ranks,
                      fmt::format("{}, but the request is for {} of the {} that {} offers", need,
                                  asked, gpus, node),
                      fmt::format("ask for --gpus-per-node {}{}", ranks, or_share));
  }
  throw base::Error(base::Exit::too_many_ranks,
                    fmt::format("{}, but {} offers {}", need, node, gpus),
                    fmt::format("ask for at most {} and {} on a node{}",
                                base::counted(gpus, "rank"), base::counted(gpus, "GPU"), or_share));
}

/// The GPUs that the request uses on a node.
std::vector<Gpu> chosen_gpus(const NodeShape& node, const Request& request) {
  if (request.gpus_per_node.value_or(0) < 1) return {};
  std::vector<Gpu> gpus = of_one_vendor(node.gpus, {});
  check_gpu_fit(node.host, gpus.size(), request);
  gpus.resize(std::min(gpus.size(), static_cast<std::size_t>(*request.gpus_per_node)));
  return gpus;
}

/// Deals the cores once for each distinct shape. Equal results have one address.
class CorePlans {
 public:
  explicit CorePlans(const Request& request) : request_(request) {}

  const std::vector<base::IdSet>* of(const NodeShape& node, const std::vector<Gpu>& gpus) {
    if (request_.bind == Bind::none) return &*results_.emplace().first;
    Sets near_gpus(gpus.size());
    std::ranges::transform(gpus, near_gpus.begin(), &Gpu::near_cpus);
    const auto shape = std::tie(node.cores, node.numa_domains, near_gpus);
    if (last_ != known_.end() && last_->first == shape) return last_->second;
    last_ = known_.find(shape);
    if (last_ == known_.end()) last_ = known_.emplace(shape, deal(node, near_gpus)).first;
    return last_->second;
  }

 private:
  using Sets = std::vector<base::IdSet>;
  using Known = std::map<std::tuple<Sets, Sets, Sets>, const Sets*, std::less<>>;

  const Sets* deal(const NodeShape& node, const Sets& near_gpus) {
    Sets near(static_cast<std::size_t>(request_.ranks_per_node));
    for (std::size_t rank = 0; rank < near.size() && !near_gpus.empty(); ++rank) {
      near[rank] = near_gpus[rank % near_gpus.size()];
    }
    const auto each = static_cast<std::size_t>(request_.cpus_per_rank);
    return &*results_.insert(deal_cores(node, near, each)).first;
  }

  Request request_;
  std::set<Sets> results_;
  Known known_;
  Known::iterator last_ = known_.end();
};

Layout layout_of(const std::vector<base::IdSet>& cpus, Vendor vendor,
                 const std::vector<std::string>& entries, std::size_t ranks) {
  Layout layout{.cpus = cpus, .vendor = vendor};
  for (std::size_t rank = 0; rank < ranks && !entries.empty(); ++rank) {
    layout.gpus.push_back(entries[rank % entries.size()]);
  }
  return layout;
}

}  // namespace

std::vector<Gpu> of_one_vendor(std::vector<Gpu> gpus, const base::Variables& environment) {
  const auto claim = [&](Vendor vendor) {
    const auto count = std::ranges::count(gpus, vendor, &Gpu::vendor);
    return std::pair(count > 0 && is_named(vendor, environment), count);
  };
  const Vendor best = std::ranges::max({Vendor::nvidia, Vendor::amd, Vendor::intel}, {}, claim);
  std::erase_if(gpus, [&](const Gpu& gpu) { return gpu.vendor != best; });
  return gpus;
}

Plan plan(const std::vector<NodeShape>& nodes, const Request& request) {
  Plan result{.nodes = static_cast<int>(nodes.size()),
              .ranks_per_node = request.ranks_per_node,
              .cpus_per_rank = request.cpus_per_rank,
              .gpu_bind = request.gpu_bind,
              .order = request.order};
  if (request.ranks != result.ranks()) result.uneven_ranks = request.ranks;
  const auto ranks = static_cast<std::size_t>(request.ranks_per_node);
  CorePlans core_plans(request);
  std::map<std::tuple<const void*, Vendor, std::vector<std::string>>, std::size_t> places;
  for (const NodeShape& node : nodes) {
    const std::vector<Gpu> gpus = chosen_gpus(node, request);
    check_fit(node.host, node.cores.size(), request);
    result.shares |=
        cores_needed(request) > node.cores.size() || (!gpus.empty() && ranks > gpus.size());
    if (request.bind == Bind::none && gpus.empty()) continue;
    const auto* cpus = core_plans.of(node, gpus);
    const Vendor vendor = gpus.empty() ? Vendor::nvidia : gpus.front().vendor;
    std::vector<std::string> entries(gpus.size());
    std::ranges::transform(gpus, entries.begin(), &Gpu::entry);
    const auto [place, is_new] = places.try_emplace({cpus, vendor, entries}, places.size());
    if (is_new) result.layouts.push_back(layout_of(*cpus, vendor, entries, ranks));
    result.layouts[place->second].hosts.push_back(node.host);
  }
  std::ranges::stable_sort(result.layouts, std::greater{},
                           [](const Layout& layout) { return layout.hosts.size(); });
  return result;
}

std::string to_string(const std::vector<base::IdSet>& cpus) {
  std::vector<std::string> sets(cpus.size());
  std::ranges::transform(cpus, sets.begin(), &base::IdSet::to_string);
  return base::join(sets, "/");
}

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

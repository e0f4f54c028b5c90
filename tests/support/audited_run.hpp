#pragma once

#include <string>
#include <vector>

#include "launch/audit.hpp"

namespace assay::test {

/// A run in which each rank held its planned core and GPU, for a test to spoil.
struct AuditedRun {
  placement::Plan plan;
  std::vector<placement::NodeShape> nodes;
  launch::Outcome outcome;

  /// With `by_uuid`, the entries are UUIDs, and so each node has a layout of its own.
  AuditedRun(int node_count, int each, placement::Order order = placement::Order::block,
             bool by_uuid = false)
      : plan{.nodes = node_count, .ranks_per_node = each, .order = order} {
    outcome.ranks.resize(static_cast<std::size_t>(plan.ranks()));
    for (int number = 0; number < node_count; ++number) {
      placement::NodeShape& node = nodes.emplace_back();
      node.host = "node" + std::to_string(number + 1);
      placement::Layout layout;
      for (int local = 0; local < each; ++local) {
        const launch::GpuContext gpu = context(number, local);
        layout.gpus.push_back(by_uuid ? gpu.uuid : std::to_string(local));
        node.cores.push_back(base::IdSet({local}));
        node.gpus.push_back({.entry = layout.gpus.back(), .uuid = gpu.uuid, .bus_id = gpu.bus_id});
        const std::uint32_t cpus = outcome.cpu_sets.add(node.cores.back());
        rank(order == placement::Order::block ? number * each + local
                                              : local * node_count + number) = {
            .started = true,
            .pid = 100 + local,
            .local = local,
            .host = outcome.hosts.add(node.host),
            .cpus = cpus,
            .seen_cpus = cpus,
            .gpu_use = outcome.gpu_uses.add({.entry = layout.gpus.back(), .contexts = {gpu}})};
      }
      layout.cpus = node.cores;
      if (number == 0 || by_uuid) plan.layouts.push_back(layout);
      plan.layouts.back().hosts.push_back(node.host);
    }
  }

  static launch::GpuContext context(int node, int gpu) {
    return {"GPU-" + std::to_string(node) + "-" + std::to_string(gpu),
            "0000:" + std::to_string(10 + gpu) + ":00.0"};
  }

  launch::RankOutcome& rank(int number) {
    return outcome.ranks.at(static_cast<std::size_t>(number));
  }
  void set_use(int number, const launch::GpuUse& use) {
    rank(number).gpu_use = outcome.gpu_uses.add(use);
  }
  void set_contexts(int number, const std::vector<launch::GpuContext>& contexts) {
    launch::GpuUse use = outcome.gpu_uses[rank(number).gpu_use];
    use.contexts = contexts;
    set_use(number, use);
  }
  void set_cpus(int number, const std::vector<int>& cpus) {
    rank(number).seen_cpus = outcome.cpu_sets.add(base::IdSet(cpus));
  }

  launch::Audit audit() const { return launch::audit(outcome, plan, nodes); }
};

}  // namespace assay::test

#include "launch/rehearsal.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "cluster/allocation.hpp"
#include "cluster/features.hpp"

namespace assay::launch {
namespace {

void rehearse_borrowing(Rehearsal& rehearsal, int nodes) {
  Target& target = rehearsal.target;
  const cluster::Where& where = *target.where;
  const auto held = cluster::nodes_held(target.scheduler->nodes(),
                                        cluster::borrowed_status(*target.scheduler, where));
  const auto eligible = cluster::eligible_nodes(held, where, {});
  const auto chosen = cluster::choose_nodes(eligible, nodes, {});
  if (!chosen)
    throw cluster::too_few_nodes(cluster::describe_job(where, *where.job), held, eligible, nodes,
                                 where);
  target.job = *where.job;
  target.hosts = cluster::names_of(*chosen);
  for (const cluster::Node& node : *chosen) target.addresses.push_back(node.address);
}

void rehearse_allocating(Rehearsal& rehearsal, int nodes, int ranks_per_node, bool needs_slots) {
  Target& target = rehearsal.target;
  const auto request = cluster::job_request(target.scheduler->nodes(), *target.where, nodes, {});
  base::note(cluster::describe_request(*target.scheduler, request));
  const cluster::JobScript script = target.scheduler->script(request, nodes);
  rehearsal.before = script.acquire;
  rehearsal.after = {script.release};
  target.job = base::shell_variable("JOB");
  target.hosts = target.addresses = {base::shell_variable("NODES")};
  if (!needs_slots) return;
  rehearsal.before.push_back(
      fmt::format("SLOTS=$(echo \"$NODES\" | sed 's/,/:{0},/g; s/$/:{0}/')", ranks_per_node));
  target.slots = base::shell_variable("SLOTS");
}

}  // namespace

Rehearsal rehearse(cluster::Scheduler& scheduler, const cluster::Where& where, int nodes,
                   const placement::Request& request, bool needs_slots) {
  Rehearsal rehearsal{.target = {&where, &scheduler}};
  if (where.job) {
    rehearse_borrowing(rehearsal, nodes);
  } else {
    rehearse_allocating(rehearsal, nodes, request.ranks_per_node, needs_slots);
  }
  if (request.bind == placement::Bind::none) return rehearsal;
  const base::Command ask_a_node = scheduler.probe_command(
      {.job = rehearsal.target.job,
       .name = "assay",
       .hosts = rehearsal.target.hosts,
       .nodes = nodes},
      {base::helper_program("assay-node"),
       fmt::format("--plan={},{}", request.ranks_per_node, request.cpus_per_rank)});
  rehearsal.before.push_back(
      fmt::format("CPUS=$( {} | sed -n 's/^cpus //p' | sed -n 1p)", base::to_shell(ask_a_node)));
  rehearsal.cpus = base::shell_variable("CPUS");
  return rehearsal;
}

void check_cluster(cluster::Scheduler& scheduler, const cluster::Where& where,
                   const std::vector<placement::Request>& requests) {
  std::vector<cluster::Node> nodes = scheduler.nodes();
  if (where.job) nodes = cluster::nodes_held(nodes, cluster::borrowed_status(scheduler, where));
  nodes = cluster::eligible_nodes(nodes, where, {});
  if (nodes.empty() ||
      !std::ranges::all_of(nodes, [](auto& node) { return node.cpus.has_value(); }))
    return;
  const cluster::Node& largest = *std::ranges::max_element(nodes, {}, &cluster::Node::cpus);
  for (const placement::Request& request : requests) {
    placement::check_fit(largest.name, static_cast<std::size_t>(*largest.cpus), request);
  }
}

}  // namespace assay::launch

#include "launch/dry_run_allocation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "cluster/allocation.hpp"
#include "cluster/features.hpp"

namespace assay::launch {
namespace {

void lines_for_borrowing(DryRunAllocation& allocation, int nodes) {
  Target& target = allocation.target;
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

void lines_for_allocating(DryRunAllocation& allocation, int nodes, int ranks_per_node,
                          DryRunNeeds needs) {
  Target& target = allocation.target;
  const auto request =
      needs.hypothetical
          ? cluster::JobRequest{"assay", nodes + target.where->spare, target.where->time}
          : cluster::job_request(target.scheduler->nodes(), *target.where, nodes, {});
  base::note(cluster::describe_request(*target.scheduler, request));
  const cluster::JobScript script = target.scheduler->script(request, nodes);
  allocation.before = script.acquire;
  allocation.after = {script.release};
  target.job = base::shell_variable("JOB");
  target.hosts = target.addresses = {base::shell_variable("NODES")};
  if (!needs.slots) return;
  allocation.before.push_back(
      fmt::format("SLOTS=$(echo \"$NODES\" | sed 's/,/:{0},/g; s/$/:{0}/')", ranks_per_node));
  target.slots = base::shell_variable("SLOTS");
}

}  // namespace

DryRunAllocation dry_run_allocation(cluster::Scheduler& scheduler, const cluster::Where& where,
                                    int nodes, const placement::Request& request,
                                    DryRunNeeds needs) {
  DryRunAllocation allocation{.target = {&where, &scheduler}};
  if (where.job) {
    lines_for_borrowing(allocation, nodes);
  } else {
    lines_for_allocating(allocation, nodes, request.ranks_per_node, needs);
  }
  if (request.bind == placement::Bind::none && !request.gpus_per_node) return allocation;
  std::vector<std::string> argv{
      base::helper_program("assay-node"),
      fmt::format("--plan={},{}", request.ranks_per_node, request.cpus_per_rank)};
  if (request.gpus_per_node) argv[1] += fmt::format(",{}", *request.gpus_per_node);
  if (request.oversubscribe) argv.emplace_back("--oversubscribe");
  const base::Command ask_the_nodes = scheduler.probe_command({.job = allocation.target.job,
                                                               .name = "assay",
                                                               .hosts = allocation.target.hosts,
                                                               .nodes = nodes},
                                                              argv);
  allocation.before.push_back(fmt::format("PLAN=$( {} )", base::to_shell(ask_the_nodes)));
  const auto pick = [&](const char* variable, const char* label) {
    allocation.before.push_back(
        fmt::format("{}=$(echo \"$PLAN\" | sed -n 's/^{} //p' | sed -n 1p)", variable, label));
    return base::shell_variable(variable);
  };
  allocation.cpus = pick("CPUS", "cpus");
  if (request.gpus_per_node) allocation.gpus = pick("GPUS", "gpus");
  return allocation;
}

}  // namespace assay::launch

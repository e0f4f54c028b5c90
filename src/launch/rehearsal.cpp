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

void rehearse_allocating(Rehearsal& rehearsal, int nodes, int ranks_per_node,
                         RehearsalNeeds needs) {
  Target& target = rehearsal.target;
  const auto request =
      needs.hypothetical
          ? cluster::JobRequest{"assay", nodes + target.where->spare, target.where->time}
          : cluster::job_request(target.scheduler->nodes(), *target.where, nodes, {});
  base::note(cluster::describe_request(*target.scheduler, request));
  const cluster::JobScript script = target.scheduler->script(request, nodes);
  rehearsal.before = script.acquire;
  rehearsal.after = {script.release};
  target.job = base::shell_variable("JOB");
  target.hosts = target.addresses = {base::shell_variable("NODES")};
  if (!needs.slots) return;
  rehearsal.before.push_back(
      fmt::format("SLOTS=$(echo \"$NODES\" | sed 's/,/:{0},/g; s/$/:{0}/')", ranks_per_node));
  target.slots = base::shell_variable("SLOTS");
}

}  // namespace

Rehearsal rehearse(cluster::Scheduler& scheduler, const cluster::Where& where, int nodes,
                   const placement::Request& request, RehearsalNeeds needs) {
  Rehearsal rehearsal{.target = {&where, &scheduler}};
  if (where.job) {
    rehearse_borrowing(rehearsal, nodes);
  } else {
    rehearse_allocating(rehearsal, nodes, request.ranks_per_node, needs);
  }
  if (request.bind == placement::Bind::none && !request.gpus_per_node) return rehearsal;
  std::vector<std::string> argv{
      base::helper_program("assay-node"),
      fmt::format("--plan={},{}", request.ranks_per_node, request.cpus_per_rank)};
  if (request.gpus_per_node) argv[1] += fmt::format(",{}", *request.gpus_per_node);
  if (request.oversubscribe) argv.emplace_back("--oversubscribe");
  const base::Command ask_the_nodes = scheduler.probe_command({.job = rehearsal.target.job,
                                                               .name = "assay",
                                                               .hosts = rehearsal.target.hosts,
                                                               .nodes = nodes},
                                                              argv);
  rehearsal.before.push_back(fmt::format("PLAN=$( {} )", base::to_shell(ask_the_nodes)));
  const auto pick = [&](const char* variable, const char* label) {
    rehearsal.before.push_back(
        fmt::format("{}=$(echo \"$PLAN\" | sed -n 's/^{} //p' | sed -n 1p)", variable, label));
    return base::shell_variable(variable);
  };
  rehearsal.cpus = pick("CPUS", "cpus");
  if (request.gpus_per_node) rehearsal.gpus = pick("GPUS", "gpus");
  return rehearsal;
}

}  // namespace assay::launch

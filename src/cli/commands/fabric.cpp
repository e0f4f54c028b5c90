#include "cli/doctor/fabric.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"
#include "cluster/site.hpp"
#include "collectives/fabric/manager.hpp"
#include "collectives/reclaim/sweep.hpp"
#include "experiment/spec/options.hpp"
#include "report/json.hpp"
#include "report/render.hpp"

namespace assay::cli {
namespace {

base::OptionGroup fabric_plan_options() {
  using base::Arity;
  return {"plan",
          {{"nodes", Arity::one, "N", "The job's size"},
           {"collectives", Arity::one, "auto|on|off", "What the job asks for", "on"},
           {"system-nodes", Arity::one, "N", "Short for --fabric-system-nodes"},
           {"min-nodes", Arity::one, "N|P%", "Short for --fabric-min-nodes"},
           {"pool", Arity::one, "N", "Short for --fabric-pool"}}};
}

std::vector<base::OptionGroup> fabric_options() {
  using base::Arity;
  return {fabric_plan_options(),
          {"check and sweep",
           {{"cluster", Arity::one, "KIND", "The scheduler to ask: auto, slurm, flux or local"},
            {"dry-run", Arity::flag, "", "Reserve and free nothing"},
            {"assume-gone", Arity::repeated, "JOB", "Sweep this job too if its fate is unknown"}}},
          {"Site",
           {{"site", Arity::one, "NAME|FILE",
             "A site profile (default: the one for this host's name)"}}},
          cluster::fabric_options()};
}

base::Settings fabric_settings(const Arguments& arguments) {
  base::Settings settings{{arguments.flags, base::variable_layer(fabric_options())}};
  for (base::Layer& layer : settings.layers) {
    for (const std::string name : {"system-nodes", "min-nodes", "pool"}) {
      if (layer.contains(name)) layer["fabric-" + name] = layer[name];
    }
  }
  settings.layers.push_back(cluster::load_site(settings, cluster::site_options()).settings);
  settings.layers.push_back(base::default_layer(fabric_options()));
  return settings;
}

void print_fabric_table(const report::Table& table, const std::string& summary) {
  print((table.rows.empty() ? "" : report::render_text({"", {table}}, false)) + summary + "\n");
}

int fabric_plan(const base::Settings& settings, bool json) {
  const fabric::Policy policy = fabric::resolve_site(settings).policy;
  const auto size = settings.find("nodes");
  if (!size) throw base::usage_error("plan needs a job's size", "add it, as in --nodes 512");
  if (!policy.system_nodes && !(policy.min_nodes && policy.trees)) {
    throw base::usage_error("plan needs the system's size",
                            "add --system-nodes N, or set fabric-system-nodes in the site profile");
  }
  const int nodes = size->count();
  if (nodes > policy.system_nodes.value_or(nodes)) {
    throw size->wrong(fmt::format("is more than the system's {} nodes", *policy.system_nodes),
                      "check both sizes");
  }
  const fabric::Decision decision = fabric::decide(
      policy, nodes,
      settings.at("collectives").choice<fabric::CollectivesMode>(fabric::mode_names));
  const nlohmann::ordered_json object{{"schema", "assay.fabric-plan/1"},
                                      {"nodes", nodes},
                                      {"enabled", decision.enabled},
                                      {"min_nodes", decision.min_nodes},
                                      {"addresses", decision.addresses},
                                      {"on_request", !policy.always},
                                      {"why", decision.why}};
  const char* when = policy.always && nodes >= fabric::threshold(policy) ? "on" : "on if requested";
  print(json ? report::json_text(object)
             : fmt::format("Collectives are {}: {}.\n", decision.enabled ? when : "off",
                           decision.why));
  return 0;
}

int fabric_check(const base::Settings& settings, bool json) {
  const doctor::Checks checks = doctor::examine_fabric(settings);
  print(checks.present(json, "assay.fabric-check/1"));
  return static_cast<int>(checks.any_failed() ? base::Exit::failed : base::Exit::done);
}

int fabric_list(const base::Settings& settings, bool json) {
  const fabric::Access access = fabric::resolve_site(settings).access;
  nlohmann::ordered_json object{{"schema", "assay.fabric-list/1"},
                                {"cluster", access.cluster},
                                {"reservations", nlohmann::ordered_json::array()}};
  report::Table table{.columns = {{"job"}, {"reservation"}}};
  for (const std::string& job : fabric::reserved_jobs(access)) {
    const std::string id = fabric::reservation_id(access, job);
    object["reservations"].push_back({{"id", id}, {"job", job}});
    table.rows.push_back({job, id});
  }
  if (json) {
    print(report::json_text(object));
  } else {
    print_fabric_table(table, fmt::format("Cluster {} holds {}.", access.cluster,
                                          base::counted(table.rows.size(), "reservation")));
  }
  return 0;
}

int fabric_sweep(const base::Settings& settings, bool json) {
  const fabric::Access access = fabric::resolve_site(settings).access;
  fabric::require_manager(access);
  reclaim::Orders orders{reclaim::choose_scheduler(settings), settings.is_on("dry-run")};
  for (const base::Value& job : settings.all("assume-gone"))
    orders.assumed_gone.push_back(job.text);
  const std::vector<reclaim::Swept> swept = reclaim::sweep(access, orders);

  nlohmann::ordered_json object{{"schema", "assay.fabric-sweep/1"},
                                {"cluster", access.cluster},
                                {"dry_run", orders.dry_run},
                                {"reservations", nlohmann::ordered_json::array()}};
  report::Table table{.columns = {{"job"}, {"outcome"}, {"why"}}};
  for (const auto& [job, finding, outcome] : swept) {
    const std::string done(reclaim::outcome_names.at(static_cast<std::size_t>(outcome)));
    object["reservations"].push_back(
        {{"id", fabric::reservation_id(access, job)},
         {"job", job},
         {"fate", reclaim::fate_names.at(static_cast<std::size_t>(finding.fate))},
         {"outcome", done},
         {"why", base::printable(finding.why)}});
    table.rows.push_back({job, done, finding.why});
  }
  const auto count = [&](reclaim::Outcome outcome) {
    return std::ranges::count(swept, outcome, &reclaim::Swept::outcome);
  };
  if (json) {
    print(report::json_text(object));
  } else {
    print_fabric_table(
        table, fmt::format("{} {} of {}.", orders.dry_run ? "Would free" : "Freed",
                           count(reclaim::Outcome::freed) + count(reclaim::Outcome::would_free),
                           base::counted(swept.size(), "reservation")));
  }
  return static_cast<int>(count(reclaim::Outcome::failed) > 0 ? base::Exit::failed
                                                              : base::Exit::done);
}

// A flag that another action takes would be ignored.
void refuse_other_actions_flags(const Arguments& arguments) {
  const std::string& action = arguments.operands[0];
  for (const auto& [name, values] : arguments.flags) {
    bool applies = true;
    if (base::find_option({fabric_plan_options()}, name) != nullptr) applies = action == "plan";
    if (name == "cluster") applies = action == "check" || action == "sweep";
    if (name == "assume-gone") applies = action == "sweep";
    if (applies) continue;
    throw base::usage_error(fmt::format("fabric {} has no flag --{}", action, name),
                            "see assay fabric --help");
  }
}

int run_fabric(const Arguments& arguments) {
  constexpr std::array<std::string_view, 4> names{"plan", "check", "list", "sweep"};
  constexpr std::array actions{fabric_plan, fabric_check, fabric_list, fabric_sweep};
  if (arguments.operands.size() != 1) {
    throw base::usage_error("fabric needs one action", "give plan, check, list or sweep");
  }
  const std::size_t action = base::Value{arguments.operands[0], "the action"}.index_in(names);
  refuse_other_actions_flags(arguments);
  return actions.at(action)(fabric_settings(arguments), arguments.json);
}

}  // namespace

Command fabric_command() {
  return {"fabric",
          "Plan, check, list and sweep Slingshot's reservations for hardware collectives",
          "plan|check|list|sweep",
          "Examples:\n  assay fabric plan --system-nodes 11136 --min-nodes 64 --nodes 512\n"
          "  assay fabric check --site mysite\n"
          "  assay fabric sweep --site mysite --dry-run",
          fabric_options(),
          run_fabric};
}

}  // namespace assay::cli

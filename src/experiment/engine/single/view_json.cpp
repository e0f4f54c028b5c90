#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/host_list.hpp"
#include "base/secrets.hpp"
#include "debug/stack_json.hpp"
#include "experiment/engine/single/result.hpp"
#include "report/json.hpp"

namespace assay::experiment {
namespace {

using RunJson = nlohmann::ordered_json;
using report::or_null;

std::string run_json_text(const RunJson& json) {
  return json.dump(-1, ' ', false, RunJson::error_handler_t::replace);
}

// An object's members, without its braces.
std::string members_of(const RunJson& object) {
  const std::string text = run_json_text(object);
  return text.substr(1, text.size() - 2);
}

RunJson run_head(const SingleRun& run) {
  return {{"schema", "assay.run/1"},
          {"resources", std::string(resources_names.at(static_cast<std::size_t>(run.resources)))},
          {"place", run.place},
          {"nodes", run.plan.nodes},
          {"ranks", run.plan.ranks()},
          {"gpus", run.gpus.value_or(0)},
          {"commands", run.commands},
          {"warnings", run.warnings},
          {"app_status", or_null(run.app_status)},
          {"mismatch", run.audit ? or_null(run.audit->mismatch) : RunJson()}};
}

RunJson layout_json(const placement::Layout& layout) {
  RunJson cpus = RunJson::array();
  for (const base::IdSet& set : layout.cpus) cpus.push_back(set.to_string());
  return {{"hosts", base::compress_hosts(layout.hosts)}, {"cpus", cpus}, {"gpus", layout.gpus}};
}

std::string kind_members(const launch::RankAudit& kind) {
  RunJson json{
      {"cpus", kind.observed_cpus.to_string()},
      {"gpu", kind.gpu.empty() ? RunJson() : RunJson(kind.gpu)},
      {"audit", std::string(launch::finding_names.at(static_cast<std::size_t>(kind.finding)))}};
  if (!kind.reason.empty()) json["reason"] = kind.reason;
  if (kind.finding == launch::Finding::mismatch) {
    json["planned_cpus"] = kind.planned_cpus.to_string();
    json["observed_gpus"] = kind.observed_gpus;
  }
  return members_of(json);
}

void write_processes(const launch::Outcome& outcome, const launch::Audit& audit,
                     const std::function<void(std::string_view)>& write) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 16;
  std::vector<std::string> kinds(audit.kinds.size());
  std::ranges::transform(audit.kinds, kinds.begin(), kind_members);
  std::vector<std::string> hosts{"null"};
  for (std::uint32_t host = 1; host < outcome.hosts.size(); ++host) {
    hosts.push_back(run_json_text(outcome.hosts[host]));
  }
  std::string piece;
  for (std::size_t number = 0; number < outcome.ranks.size(); ++number) {
    const launch::RankOutcome& rank = outcome.ranks[number];
    piece += fmt::format(R"({}{{"rank":{},"host":{},"pid":{},{})", number == 0 ? "\n" : ",\n",
                         number, hosts[rank.host], rank.pid > 0 ? std::to_string(rank.pid) : "null",
                         kinds[audit.kind_of_rank[number]]);
    const auto& contexts = outcome.gpu_uses[rank.gpu_use].contexts;
    if (contexts.size() == 1 && !contexts[0].uuid.empty()) {
      piece += R"(,"gpu_uuid":)" + run_json_text(contexts[0].uuid);
    }
    piece += '}';
    if (piece.size() > piece_bytes) write(std::exchange(piece, {}));
  }
  write(piece);
}

}  // namespace

void write_single_run_json(const SingleRun& run,
                           const std::function<void(std::string_view)>& write) {
  write("{" + members_of(run_head(run)));
  if (run.error) {
    write("," + members_of({{"exit", run.error->exit_code()},
                            {"message", base::masked(run.error->what())},
                            {"fix", run.error->fix()}}));
  }
  if (!run.installs.empty()) write("," + members_of({{"installs", run.installs}}));
  if (run.stacks) write(R"(,"stacks":)" + run_json_text(debug::stacks_json(*run.stacks)));
  if (!run.outcome) {
    write(R"(,"layouts":[)");
    for (std::size_t i = 0; i < run.plan.layouts.size(); ++i) {
      write((i == 0 ? "\n" : ",\n") + run_json_text(layout_json(run.plan.layouts[i])));
    }
    write("]");
  }
  write(R"(,"processes":[)");
  if (run.outcome && run.audit) write_processes(*run.outcome, *run.audit, write);
  write("]}\n");
}

}  // namespace assay::experiment

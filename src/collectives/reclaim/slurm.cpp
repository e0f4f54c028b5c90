#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.hpp"
#include "cluster/query.hpp"
#include "collectives/reclaim/job_fate.hpp"

namespace assay::reclaim {
namespace {

struct Controller {
  std::string cluster;
  std::uint32_t next_job = 0;
  bool shows_all_jobs = false;
};

// Such variables filter the jobs, or choose another cluster.
base::Command unfiltered(std::vector<std::string> argv) {
  base::Command command{std::move(argv)};
  cluster::drop_variables(command, {"SQUEUE_", "SCONTROL_", "SLURM_CLUSTERS"});
  return command;
}

std::string slurm_reply(const base::Command& command) {
  const auto is_answer = [](const base::Captured& reply) {
    return reply.ending.succeeded() && reply.err.find("error") == std::string::npos;
  };
  return cluster::ask(command, {.is_answer = is_answer}).out;
}

Controller ask_controller() {
  const base::Command command = unfiltered({"scontrol", "show", "config"});
  const std::string reply = slurm_reply(command);
  const auto setting = [&](std::string_view name) {
    for (const std::string_view line : base::split(reply, '\n')) {
      const auto fields = base::words(line);
      if (fields.size() == 3 && fields[0] == name) return std::string(fields[2]);
    }
    throw cluster::unreadable(command, reply);
  };
  const auto next_job = base::to_number<std::uint32_t>(setting("NEXT_JOB_ID"));
  if (!next_job) throw cluster::unreadable(command, reply);
  const bool privileged =
      geteuid() == 0 || setting("SlurmUser").ends_with(fmt::format("({})", geteuid()));
  return {setting("ClusterName"), *next_job,
          privileged || setting("PrivateData").find("jobs") == std::string::npos};
}

std::map<std::uint32_t, std::string> slurm_states() {
  const base::Command command =
      unfiltered({"squeue", "--all", "--local", "--states=all", "--noheader", "--format=%A %T"});
  const std::string reply = slurm_reply(command);
  std::map<std::uint32_t, std::string> states;
  for (const std::string_view line : base::split(reply, '\n')) {
    const auto fields = base::words(line);
    if (fields.empty()) continue;
    const auto id = base::to_number<std::uint32_t>(fields[0]);
    if (!id || fields.size() != 2) throw cluster::unreadable(command, std::string(line));
    states[*id] = fields[1];
  }
  return states;
}

Finding slurm_finding(const std::string& name, const Controller& controller,
                      const std::map<std::uint32_t, std::string>& states) {
  constexpr std::array<std::string_view, 9> endings{"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                    "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                    "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  const std::uint32_t id = base::to_number<std::uint32_t>(name).value_or(0);
  if (const auto state = states.find(id); state != states.end()) {
    return {std::ranges::count(endings, state->second) > 0 ? Fate::gone : Fate::active,
            fmt::format("Slurm's job {} is {}", id, state->second)};
  }
  if (id == 0 || id >= controller.next_job) return {Fate::unknown, "Slurm has given no such id"};
  if (!controller.shows_all_jobs) {
    return {Fate::unknown, "Slurm hides other users' jobs (PrivateData); sweep as root"};
  }
  return {Fate::gone, fmt::format("Slurm no longer has job {}", id)};
}

}  // namespace

Findings ask_slurm(const std::string& cluster, const std::set<std::string>& ids) {
  const Controller controller = ask_controller();
  if (controller.cluster != cluster) {
    throw base::Error(base::Exit::failed,
                      fmt::format("this Slurm runs the cluster '{}', but fabric-cluster is '{}'",
                                  controller.cluster, cluster),
                      "sweep on that cluster, or set fabric-cluster to Slurm's ClusterName");
  }
  const auto states = slurm_states();
  Findings findings;
  for (const std::string& id : ids) findings[id] = slurm_finding(id, controller, states);
  return findings;
}

}  // namespace assay::reclaim

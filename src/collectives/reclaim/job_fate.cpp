#include "collectives/reclaim/job_fate.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"
#include "cluster/query.hpp"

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

// From lines of "ID STATE".
template <typename Id>
std::map<Id, std::string> states_in(const base::Command& command, const std::string& reply) {
  std::map<Id, std::string> states;
  for (const std::string_view line : base::split(reply, '\n')) {
    const auto fields = base::words(line);
    if (fields.empty()) continue;
    const auto id = base::to_number<Id>(fields[0]);
    if (!id || fields.size() != 2) throw cluster::unreadable(command, std::string(line));
    states[*id] = fields[1];
  }
  return states;
}

std::map<std::uint32_t, std::string> slurm_states() {
  const base::Command command =
      unfiltered({"squeue", "--all", "--local", "--states=all", "--noheader", "--format=%A %T"});
  return states_in<std::uint32_t>(command, slurm_reply(command));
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

// From decimal or F58. One id that Flux cannot parse would spoil the question about all.
std::optional<std::uint64_t> flux_number(std::string_view id) {
  constexpr std::string_view digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
  if (!id.starts_with('f') || id.size() == 1) return base::to_number<std::uint64_t>(id);
  std::uint64_t number = 0;
  for (const char letter : id.substr(1)) {
    const std::size_t digit = digits.find(letter);
    if (digit == std::string_view::npos || number > (UINT64_MAX - digit) / digits.size()) {
      return std::nullopt;
    }
    number = number * digits.size() + digit;
  }
  return number;
}

// Each instance numbers its jobs for itself, and reservations bear the outermost one's numbers.
void require_outermost_instance() {
  const base::Command command{{"flux", "getattr", "instance-level"}};
  const std::string reply = cluster::ask(command, {}).out;
  const auto level = base::to_number<int>(base::trim(reply));
  if (!level) throw cluster::unreadable(command, reply);
  if (*level == 0) return;
  throw base::Error(base::Exit::failed, "a nested Flux instance does not know the cluster's jobs",
                    "sweep from outside the allocation");
}

bool lists_what_it_knows(const base::Captured& reply) {
  const auto is_about_an_id = [](std::string_view line) { return line.ends_with(" unknown"); };
  return reply.ending.succeeded() ||
         (reply.ending.exit_code == 1 && !base::trim(reply.err).empty() &&
          std::ranges::all_of(base::split(base::trim(reply.err), '\n'), is_about_an_id));
}

std::map<std::uint64_t, std::string> flux_states(const std::set<std::string>& ids) {
  base::Command command{{"flux", "jobs", "--count=0", "--color=never", "-no", "{id.dec} {state}"}};
  const std::size_t fixed_words = command.argv.size();
  for (const std::string& id : ids) {
    if (const auto number = flux_number(id)) command.argv.push_back(std::to_string(*number));
  }
  if (command.argv.size() == fixed_words) return {};
  const std::string reply = cluster::ask(command, {.is_answer = lists_what_it_knows}).out;
  return states_in<std::uint64_t>(command, reply);
}

}  // namespace

// A wrong guess frees nothing, since neither scheduler vouches for the other's ids.
SchedulerKind choose_scheduler(const base::Settings& settings) {
  const auto named = settings.find("cluster");
  if (named && (named->text == "ssh" || named->text.starts_with("exec:")))
    return SchedulerKind::local;
  if (named && named->text != "auto") {
    return named->choice<SchedulerKind>(std::array<std::string_view, 3>{"local", "slurm", "flux"});
  }
  const bool has_flux = base::find_program("flux").has_value();
  if (has_flux && base::variable("FLUX_URI")) return SchedulerKind::flux;
  if (base::find_program("squeue")) return SchedulerKind::slurm;
  if (has_flux) return SchedulerKind::flux;
  throw base::Error(base::Exit::failed, "neither squeue nor flux is on the PATH",
                    "add the scheduler's commands, or pass --cluster local if there is none");
}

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

Findings ask_flux(const std::set<std::string>& ids) {
  require_outermost_instance();
  const auto states = flux_states(ids);
  Findings findings;
  for (const std::string& id : ids) {
    const auto number = flux_number(id);
    const auto state = number ? states.find(*number) : states.end();
    findings[id] =
        state == states.end()
            ? Finding{Fate::unknown, "Flux does not know it: it is purged, or another instance's"}
            : Finding{state->second == "INACTIVE" ? Fate::gone : Fate::active,
                      fmt::format("Flux's job {} is {}", id, state->second)};
  }
  return findings;
}

}  // namespace assay::reclaim

#include "launch/mpirun.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "cluster/query.hpp"

namespace assay::launch {
namespace {

bool is_inside_the_slurm_job(const Target& target) {
  return target.where->kind == cluster::Kind::slurm && base::variable("SLURM_JOB_ID") == target.job;
}

std::string options_for_ssh(const Target& target) {
  std::vector<std::string> words = target.where->ssh_options;
  if (target.scheduler != nullptr) base::append(words, target.scheduler->ssh_options());
  return base::join(words, " ");
}

// What the user's own environment says stands.
void set_default(base::Command& command, const std::string& name, const std::string& value) {
  if (!value.empty() && !base::variable(command, name)) command.variables[name] = value;
}

// Over ssh, Open MPI passes on only the variables that it is told to.
void forward_variables(const base::Command& each, std::vector<std::string>& words) {
  std::set<std::string> names{"PATH", "LD_LIBRARY_PATH"};
  for (const auto* changes : {&each.variables, &each.inherited}) {
    for (const auto& [name, value] : *changes) names.insert(name);
  }
  for (const auto& [name, value] : base::own_variables()) {
    if (is_tuning_variable(name)) names.insert(name);
  }
  for (const std::string& name : names) {
    const bool is_function = name.starts_with("BASH_FUNC_");
    if (base::variable(each, name) && !is_function) base::append(words, {"-x", name});
  }
}

// --host and never --hostfile, which makes a Slurm-aware Open MPI ask for an allocation and abort.
void add_open_mpi_words(const Request& request, const base::Command& each, base::Command& command) {
  const Target& target = request.target;
  const int per_node = request.plan->ranks_per_node;
  std::vector<std::string> slots =
      target.scheduler != nullptr ? target.addresses : std::vector<std::string>{"localhost"};
  for (std::string& host : slots) host += fmt::format(":{}", per_node);
  base::append(command.argv,
               {"--host", target.slots.empty() ? base::join(slots, ",") : target.slots, "--bind-to",
                "none"});
  if (geteuid() == 0) command.argv.emplace_back("--allow-run-as-root");
  if (target.scheduler == nullptr) return;
  // Slurm's idea of a node's slots is the job's task count. The ranks are known to fit the cores,
  // so they must not yield to each other as oversubscribed ones would.
  const bool inside = is_inside_the_slurm_job(target);
  base::append(command.argv, {"--map-by", fmt::format("ppr:{}:node{}", per_node,
                                                      inside ? ":OVERSUBSCRIBE" : "")});
  if (inside) {
    set_default(command, "OMPI_MCA_mpi_yield_when_idle", "0");
  } else if (const std::string options = options_for_ssh(target); !options.empty()) {
    for (const char* name : {"OMPI_MCA_plm_rsh_args", "PRTE_MCA_plm_ssh_args"})
      set_default(command, name, options);
    // The shared connections start at this host.
    set_default(command, "OMPI_MCA_plm_rsh_no_tree_spawn", "1");
  }
  set_default(command, "OMPI_MCA_oob_tcp_if_include", target.where->interface);
  forward_variables(each, command.argv);
}

void add_hydra_words(const Request& request, base::Command& command) {
  const Target& target = request.target;
  base::append(command.argv, {"-bind-to", "none"});
  if (target.scheduler == nullptr) {
    base::append(command.argv, {"-hosts", "localhost", "-launcher", "fork"});
    return;
  }
  base::append(command.argv, {"-hosts", base::join(target.addresses, ","), "-ppn",
                              std::to_string(request.plan->ranks_per_node)});
  if (!target.where->interface.empty())
    base::append(command.argv, {"-iface", target.where->interface});
  if (is_inside_the_slurm_job(target)) return;
  base::append(command.argv, {"-launcher", "ssh"});
  set_default(command, "HYDRA_LAUNCHER_EXTRA_ARGS", options_for_ssh(target));
}

}  // namespace

base::Command mpirun_command(const Program& program, const Request& request,
                             const base::Command& each) {
  base::Command command = each;
  // mpirun would take the nodes and ranks of a job that it sees around it.
  if (!is_inside_the_slurm_job(request.target))
    cluster::drop_variables(command, {"SLURM_"}, {"SLURM_CONF"});
  cluster::drop_variables(
      command, {"FLUX_JOB_", "FLUX_PMI_", "PMI_", "PMIX_RANK", "PMIX_NAMESPACE", "PMIX_SERVER_"});
  // The launcher binds nothing, so that binding is the same under every MPI.
  command.argv = {program.mpi.value().mpirun.value(), "-n", std::to_string(request.plan->ranks())};
  if (program.mpi->family == MpiFamily::openmpi) {
    add_open_mpi_words(request, each, command);
  } else {
    add_hydra_words(request, command);
  }
  base::append(command.argv, request.target.where->mpirun_arguments);
  base::append(command.argv, program.launcher_arguments);
  base::append(command.argv, each.argv);
  return command;
}

}  // namespace assay::launch

#include "node/rank/finder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "node/rank/program.hpp"
#include "node/rank/rank_process.hpp"

namespace assay::rank {
namespace {

using Processes = std::vector<base::ProcessInfo>;

struct RankVariables {
  const char* rank;
  const char* local;
  const char* size;
  const char* launch;
  const char* prefix;  ///< of the launch's name
};

// A launcher passes on the variables of the one that started it, so the usual inner ones are first.
constexpr std::array<RankVariables, 5> rank_variables{{
    {"ASSAY_RANK", "ASSAY_LOCAL_RANK", "ASSAY_WORLD_SIZE", base::mark_variable, ""},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE",
     "mpirun"},
    {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE", "PMI_KVSNAME", "mpiexec"},
    {"FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID", "FLUX_JOB_SIZE", "FLUX_JOB_ID", ""},
    {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID", ""},
}};

std::string environment_of_process(pid_t pid) {
  return '\0' + base::read_if_present(proc_file(pid, "environ"));
}

// Flux starts an id with "ƒ" or "f", as the locale has it.
std::string value_in(const std::string& environment, const char* name) {
  const std::string start = std::string(1, '\0') + name + "=";
  const std::size_t at = environment.find(start);
  if (at == std::string::npos) return "";
  const std::string value = environment.c_str() + at + start.size();
  constexpr std::string_view hooked_f = "ƒ";
  return value.starts_with(hooked_f) ? "f" + value.substr(hooked_f.size()) : value;
}

std::optional<RankProcess> rank_in(const std::string& environment) {
  for (const RankVariables& names : rank_variables) {
    const auto number = [&](const char* name) {
      return base::to_number<int>(value_in(environment, name));
    };
    const auto rank = number(names.rank);
    const auto local = number(names.local);
    const auto size = number(names.size);
    if (!rank || !local || !size || *rank < 0 || *local < 0 || *rank >= *size) continue;
    return RankProcess{.rank = *rank,
                       .local = *local,
                       .launch = names.prefix + value_in(environment, names.launch),
                       .size = *size};
  }
  return std::nullopt;
}

Processes living_processes_of_ours() {
  Processes processes = base::all_processes();
  std::erase_if(processes, [](const base::ProcessInfo& process) {
    struct stat status{};
    return process.kernel_thread || !process.alive() ||
           stat(proc_file(process.pid, "").c_str(), &status) != 0 || status.st_uid != geteuid();
  });
  return processes;
}

void take_program(RankProcess& seen, const base::ProcessInfo& started, const Processes& all) {
  const base::ProcessInfo program = program_of(started, all);
  seen.pid = program.pid;
  seen.ticks = program.start_ticks;
  std::error_code failure;
  std::string path = std::filesystem::read_symlink(proc_file(program.pid, "exe"), failure);
  if (!failure) {
    seen.executable = std::move(path);
  } else if (program.pid != started.pid || seen.executable.empty()) {
    seen.executable = program.name;
  }
}

std::vector<RankProcess> recorded_ranks(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / base::host_name();
  if (access(file.c_str(), R_OK) != 0) return {};
  std::vector<RankProcess> ranks = started_ranks(file);
  const Processes all = base::all_processes();
  for (RankProcess& rank : ranks) {
    const auto started = std::ranges::find(all, rank.pid, &base::ProcessInfo::pid);
    if (started == all.end() || started->start_ticks != rank.ticks || !started->alive()) {
      rank.ended = true;
    } else {
      take_program(rank, *started, all);
    }
  }
  return ranks;
}

// Assay adopts the command's orphans too, and those are younger.
std::vector<RankProcess> plain_command(std::string_view which) {
  const auto assay = base::to_number<pid_t>(which.substr(0, which.find(':')));
  const std::string mark(which.substr(which.find(':') + 1));
  Processes children = base::marked_processes(mark);
  std::erase_if(children, [&](const base::ProcessInfo& child) { return child.parent != assay; });
  if (children.empty()) return {};
  RankProcess seen{.size = 1};
  take_program(seen, std::ranges::min(children, {}, &base::ProcessInfo::start_ticks),
               base::all_processes());
  return {seen};
}

class JobSearch {
 public:
  JobSearch(const char* variable, std::string job) : variable_(variable), job_(std::move(job)) {
    // Whatever lies below a process of the job is in the job, though a nested Flux names it anew.
    for (const base::ProcessInfo& process : all_) {
      const auto parent = std::ranges::find(all_, process.parent, &base::ProcessInfo::pid);
      if (parent == all_.end()) visit(process, {});
    }
  }

  std::vector<RankProcess> ranks;

 private:
  struct Above {
    bool in_job = false;
    bool of_another_broker = false;
    std::optional<std::size_t> rank;  ///< in `ranks`
  };

  void visit(const base::ProcessInfo& process, Above above) {
    if (process.pid == getpid()) return;
    const std::string environment = environment_of_process(process.pid);
    if (!above.in_job && value_in(environment, variable_) == job_) {
      above.in_job = true;
      above.of_another_broker =
          value_in(environment, "FLUX_URI") != base::variable("FLUX_URI").value_or("");
    }
    auto rank = above.in_job ? rank_in(environment) : std::nullopt;
    if (rank && (!above.rank || ranks[*above.rank].launch != rank->launch)) {
      if (above.rank) ranks[*above.rank].starts_ranks = true;
      take_program(*rank, process, all_);
      rank->of_another_broker = above.of_another_broker;
      // Assay's helpers run in steps of their own, which are nobody's ranks.
      const std::filesystem::path executable = rank->executable;
      if (executable.parent_path().string().ends_with("/libexec/assay")) rank->starts_ranks = true;
      above.rank = ranks.size();
      ranks.push_back(std::move(*rank));
    }
    for (const base::ProcessInfo& child : all_) {
      if (child.parent == process.pid) visit(child, above);
    }
  }

  const char* variable_;
  std::string job_;
  Processes all_ = living_processes_of_ours();
};

std::vector<RankProcess> ranks_named(const std::string& what, const std::string& which) {
  if (what == "records") return recorded_ranks(which);
  if (what == "plain") return plain_command(which);
  if (what == "slurm") return JobSearch("SLURM_JOB_ID", which).ranks;
  if (what == "flux") return JobSearch("FLUX_JOB_ID", which).ranks;
  if (what == "node") return {};
  throw base::usage_error("cannot find '" + what + "'",
                          "Assay starts this program itself; use the two from one installation");
}

// Launchers keep only short writes whole.
void print_line(const std::string& line) {
  if (std::fputs(line.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw base::system_error("cannot write the answer");
  }
}

}  // namespace

std::string node_name(const std::vector<std::string>& arguments) {
  const std::string host = base::host_name();
  std::string node = host;
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--name=")) node = value;
    if (argument.starts_with("--name-from=")) node = base::variable(value).value_or(host);
  }
  return node;
}

void print_ranks(const std::vector<std::string>& arguments) {
  const std::string host = base::host_name();
  const std::string node = node_name(arguments);
  for (RankProcess& seen : ranks_named(arguments.at(1), arguments.at(2))) {
    seen.host = host;
    seen.node = node;
    print_line(process_line(seen));
  }
  print_line(node_line(node, host));
}

}  // namespace assay::rank

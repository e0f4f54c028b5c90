#include "workflow/job/job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <exception>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "base/waiting.hpp"
#include "workflow/job/invocation.hpp"
#include "workflow/job/run_files.hpp"
#include "workflow/job/service.hpp"
#include "workflow/job/snakemake_log.hpp"

namespace assay::workflow {
namespace {

// A login shell, for `module`. Its profile may reset the PATH and print.
base::Variables environment_after_setup(const JobSetting& setting) {
  const std::string& setup = setting.campaign.pipeline.setup;
  base::Variables variables = base::own_variables();
  if (setup.empty()) return variables;
  const auto run = base::capture(
      {{"bash", "-lc", R"(PATH=$1:$PATH; set -e; eval "$2" >&2; printf '\0'; exec env -0)", "setup",
        base::variable("PATH").value_or("/usr/bin:/bin"), setup},
       {},
       {},
       setting.folder},
      {.timeout = setting.campaign.timing.command_timeout});
  base::write_to_stderr(run.err);
  const std::size_t start = run.out.find('\0');
  if (!run.ending.succeeded() || start == std::string::npos) {
    throw base::Error(base::Exit::failed, "the pipeline's setup " + base::describe(run.ending),
                      "every line of it must succeed on a compute node, and none may exit");
  }
  for (auto& [name, value] : variables) value.reset();
  for (const auto& [name, value] : base::parse_environ(run.out.substr(start))) {
    variables[name] = value;
  }
  return variables;
}

// sbatch would hand the main job's size on to the jobs that it submits.
void forget_main_job(base::Variables& variables) {
  for (auto& [name, value] : variables) {
    if (name.starts_with("SLURM_") && !name.starts_with("SLURM_CONF") && name != "SLURM_JWT") {
      value.reset();
    }
  }
}

/// Writes the trace that Snakemake lacks, as its log grows.
class SnakemakeTrace {
 public:
  explicit SnakemakeTrace(const JobSetting& setting)
      : setting_(setting),
        log_(setting.folder / task_notes_folder),
        trace_(setting.folder / live_trace_name, O_WRONLY | O_CREAT | O_EXCL) {
    trace_.write(SnakemakeLog::header);
  }

  void follow() {
    if (!file_) file_ = find_snakemake_log(setting_.folder);
    if (!file_) return;
    std::string rows;
    file_->read_on([&](std::string_view line) {
      const auto now = std::chrono::system_clock::now().time_since_epoch();
      rows += log_.take(line, std::chrono::floor<std::chrono::milliseconds>(now).count());
    });
    if (!rows.empty()) trace_.write(rows);
  }

  /// Returns why the records cannot be trusted, or nothing.
  std::string finish(bool succeeded) {
    follow();
    trace_.write(log_.abort_open_tasks());
    if (succeeded && log_.rows() == 0) {
      return "Snakemake's log shows no task; Assay needs version 9, and no profile with `quiet`";
    }
    const std::string& ours = setting_.campaign.backends.at(setting_.backend).place.partition;
    if (ours.empty() || setting_.backend == Backend::local) return "";
    for (const std::string& asked : log_.partitions()) {
      if (asked == ours) continue;
      return fmt::format("a rule asked for partition {}, and not {}", base::printable(asked), ours);
    }
    return "";
  }

 private:
  JobSetting setting_;
  SnakemakeLog log_;
  base::File trace_;
  std::optional<GrowingFile> file_;
};

JobEnd run_manager(const JobSetting& setting, const base::Command& command,
                   const Service* service) {
  std::optional<SnakemakeTrace> trace;
  if (setting.campaign.pipeline.manager == Manager::snakemake) trace.emplace(setting);
  JobEnd end;
  pid_t manager = 0;
  // To Snakemake, SIGTERM means "let the running jobs finish".
  const auto interrupt = [&] { kill(manager, trace ? SIGINT : SIGTERM); };
  base::Supervision how{.end_strays = true, .output = {{STDOUT_FILENO, STDERR_FILENO}}};
  how.on_start = [&](pid_t pid) { manager = pid; };
  how.on_signal = [&](const base::Signal& signal) {
    if (signal.asks_for_stop && !base::has_exited(manager)) interrupt();
  };
  how.tick = base::Seconds(0.05);
  how.on_tick = [&] {
    if (trace) trace->follow();
    if (service == nullptr || !service->has_ended() || !end.teardown_fault.empty()) return;
    if (base::stop_signal()) return;
    end.teardown_fault = "the back end ended before the pipeline did";
    interrupt();
  };
  base::echo(command);
  const base::Ending ending = base::supervise(command, how);
  end.exit_code = ending.status();
  if (trace) end.teardown_fault = trace->finish(ending.succeeded());
  return end;
}

// By id alone: with any filter, scancel would first ask the controller for its queue.
std::string cancel_leftovers(const JobSetting& setting, base::Command command) {
  constexpr std::size_t batch_size = 500;
  const std::vector<std::string> jobs = leftover_jobs(setting);
  for (auto& [name, value] : command.inherited) {
    if (name.starts_with("SCANCEL_")) value.reset();
  }
  command.variables.clear();
  std::string fault;
  auto first = jobs.begin();
  while (first != jobs.end()) {
    const auto last = first + std::min<std::ptrdiff_t>(batch_size, jobs.end() - first);
    command.argv = {"scancel", "--quiet"};
    command.argv.insert(command.argv.end(), first, last);
    base::echo(command);
    const auto run = base::capture(
        command, {.timeout = setting.campaign.timing.command_timeout, .interruptible = false});
    if (!run.ending.succeeded()) {
      fault = fmt::format("scancel of the run's leftover jobs {}: {}", base::describe(run.ending),
                          base::printable(base::trim(run.err).substr(0, 2000)));
      break;
    }
    first = last;
  }
  // Last, since a full disk may be why the manager ended, and must not spare any job.
  note_cancelled(setting.folder, {jobs.begin(), first});
  return fault;
}

// A manager that finds earlier work would skip tasks, or leave an old trace in place.
void prepare_cold_folder(const JobSetting& setting, const Invocation& call) {
  for (const char* name : {live_trace_name, manager_work_folder}) {
    std::error_code fault;
    const auto path = setting.folder / name;
    if (!std::filesystem::exists(std::filesystem::symlink_status(path, fault))) continue;
    throw base::Error(base::Exit::failed, path.string() + " is there already",
                      "a run starts in a fresh folder; replace this one");
  }
  base::make_folder(setting.folder / manager_work_folder);
  for (const auto& [name, text] : call.files) base::replace_file(setting.folder / name, text);
}

}  // namespace

std::vector<std::string> main_job_shape(const Campaign& campaign, Backend backend) {
  const Tuning tuning(campaign, backend);
  if (backend == Backend::flux) {
    return {"--nodes=" + *tuning.text("nodes"), "--ntasks-per-node=1", "--exclusive", "--mem=0"};
  }
  const bool local = backend == Backend::local;
  const auto cpus = tuning.text(local ? "cpus" : "driver-cpus");
  std::vector<std::string> shape{"--nodes=1", "--ntasks=1",
                                 cpus ? "--cpus-per-task=" + *cpus : "--exclusive"};
  if (const auto size = tuning.text(local ? "memory-mib" : "driver-memory-mib")) {
    shape.push_back("--mem=" + *size + "M");
  } else if (!cpus) {
    shape.emplace_back("--mem=0");
  }
  return shape;
}

std::map<std::string, std::string> backend_identity(const Campaign& campaign, Backend backend) {
  const Invocation call = invocation_of(campaign, backend);
  std::string settings = base::quote_all(call.settings);
  for (const auto& [name, text] : call.files) settings += "\n" + text;
  for (const auto& [name, value] : call.variables)
    settings += "\n" + name + "=" + value.value_or("");
  settings += "\n" + base::quote_all(service_request(backend, Tuning(campaign, backend)));
  return {{"executor settings", std::string(base::trim(settings))},
          {"main job size", base::join(main_job_shape(campaign, backend), " ")}};
}

JobEnd run_pipeline(const JobSetting& setting) {
  base::watch_signals();
  const Invocation call = invocation_of(setting.campaign, setting.backend);
  prepare_cold_folder(setting, call);
  base::Command shell{{}, call.variables, {}, setting.folder};
  std::unique_ptr<Service> service;
  std::exception_ptr failure;
  JobEnd end;
  try {
    shell.inherited = environment_after_setup(setting);
    if (submits_jobs(setting.backend)) forget_main_job(shell.inherited);
    base::Command manager = shell;
    manager.argv = call.argv;
    manager.folder /= call.folder;
    if (call.files.contains(task_note_name)) {
      base::make_folder(setting.folder / task_notes_folder);
      manager.variables["ASSAY_TASK_NOTES"] = setting.folder / task_notes_folder;
    }
    service = service_of(setting, shell);
    if (service) manager.variables.merge(service->start());
    end = run_manager(setting, manager, service.get());
  } catch (const base::Error& error) {
    if (!base::is_stop(error)) failure = std::current_exception();
    end.exit_code = error.exit_code();
  }
  for (const auto& fault : {service ? service->stop() : "", cancel_leftovers(setting, shell)}) {
    if (!fault.empty()) end.teardown_fault += (end.teardown_fault.empty() ? "" : "; ") + fault;
  }
  if (failure) std::rethrow_exception(failure);
  return end;
}

}  // namespace assay::workflow

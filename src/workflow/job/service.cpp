#include "workflow/job/service.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <cmath>
#include <thread>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "base/waiting.hpp"
#include "workflow/job/run_files.hpp"

namespace assay::workflow {
namespace {

/// A service that is one child of ours, with its output in NAME.log.
class ChildService : public Service {
 public:
  ChildService(std::string name, const JobSetting& setting, base::Command shell)
      : name_(std::move(name)),
        setting_(setting),
        tuning_(setting.campaign, setting.backend),
        shell_(std::move(shell)) {}
  ChildService(const ChildService&) = delete;
  ChildService& operator=(const ChildService&) = delete;
  ~ChildService() override {
    if (child_) await_end(base::Seconds(0));
  }

  bool has_ended() const override { return !child_ || base::has_exited(*child_); }

 protected:
  const JobSetting& setting() const { return setting_; }
  const Tuning& tuning() const { return tuning_; }
  base::Command& shell() { return shell_; }
  bool was_started() const { return child_.has_value(); }

  void require_program(const std::string& name) const {
    if (base::find_program(name, shell_)) return;
    throw base::usage_error(name + " is not on the PATH inside the job",
                            "load it in the pipeline's setup");
  }

  void spawn(std::vector<std::string> argv) {
    require_program(argv[0]);
    const base::Command command = with(std::move(argv));
    const base::File log(log_path(), O_WRONLY | O_CREAT | O_EXCL);
    base::echo(command);
    child_ = base::spawn(command, {-1, log.fd(), log.fd()}, base::Group::own).pid;
  }

  /// What went wrong, or nothing.
  std::string call(std::vector<std::string> argv, bool shown = true) const {
    const base::Command command = with(std::move(argv));
    if (shown) base::echo(command);
    const auto run = base::capture(
        command, {.timeout = setting_.campaign.timing.command_timeout, .interruptible = false});
    if (run.ending.succeeded()) return "";
    return fmt::format("`{}` {}: {}", base::quote_all(command.argv), base::describe(run.ending),
                       base::printable(base::trim(run.err).substr(0, 2000)));
  }

  void await_ready(const std::function<bool()>& ready) const {
    const base::Seconds limit = *tuning_.duration("start-timeout");
    const auto end = base::Clock::now() + limit;
    while (!ready()) {
      base::throw_if_stopped();
      if (has_ended()) throw failure("ended while it was starting", "");
      if (base::Clock::now() > end) {
        throw failure("was not ready after " + base::describe_duration(limit),
                      ", or raise start-timeout");
      }
      base::pause_for(base::Seconds(0.1));
    }
  }

  /// Ends the child and all below it, if it has not left in time.
  std::string await_end(base::Seconds patience) {
    const auto end = base::Clock::now() + patience;
    while (!has_ended() && base::Clock::now() < end) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    const bool left = has_ended();
    const pid_t child = *std::exchange(child_, std::nullopt);
    base::end_processes(
        [&] {
          auto tree = base::descendants(base::all_processes(), child);
          if (const auto top = base::process_info(child)) tree.push_back(*top);
          std::erase_if(tree, [](const base::ProcessInfo& process) { return !process.alive(); });
          return tree;
        },
        base::Seconds(2));
    int status = 0;
    waitpid(child, &status, WNOHANG);
    if (!left) return name_ + " did not stop when asked, and was killed";
    // Slurm's cancellation reaches the service as it reaches us.
    if (status == 0 || base::stop_signal()) return "";
    return fmt::format("{} failed; see {}", name_, log_path().string());
  }

 private:
  std::filesystem::path log_path() const {
    return setting_.folder / (base::lower_case(name_) + ".log");
  }
  base::Command with(std::vector<std::string> argv) const {
    base::Command command = shell_;
    command.argv = std::move(argv);
    return command;
  }
  base::Error failure(const std::string& what, const std::string& or_else) const {
    return {base::Exit::failed, name_ + " " + what, "read " + log_path().string() + or_else};
  }

  std::string name_;
  JobSetting setting_;
  Tuning tuning_;
  base::Command shell_;
  std::optional<pid_t> child_;
};

class HyperQueueService : public ChildService {
 public:
  using ChildService::ChildService;

  base::Variables start() override {
    // The folder holds the server's keys.
    const auto folder = setting().folder / hyperqueue_folder;
    base::make_folder(folder);
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
    shell().variables["HQ_SERVER_DIR"] = folder;
    spawn({"hq", "server", "start"});
    await_ready([&] { return call({"hq", "server", "info"}, false).empty(); });
    if (const auto fault = call(service_request(Backend::hyperqueue, tuning())); !fault.empty()) {
      throw base::Error(base::Exit::failed, fault,
                        "check that the partition can give a worker its CPUs, memory and time");
    }
    has_queue_ = true;
    return {{"HQ_SERVER_DIR", folder}};
  }

  std::string stop() override {
    if (!was_started()) return "";
    // The first queue of a new server is number 1. What this fails to cancel is a leftover.
    if (has_queue_ && !has_ended() && call({"hq", "alloc", "remove", "--force", "1"}).empty()) {
      note_cancelled(setting().folder, leftover_jobs(setting()));
    }
    if (!has_ended()) call({"hq", "server", "stop"});
    return await_end(setting().campaign.timing.command_timeout);
  }

 private:
  bool has_queue_ = false;
};

class FluxService : public ChildService {
 public:
  using ChildService::ChildService;

  base::Variables start() override {
    const std::string nodes = *tuning().text("nodes");
    const std::string held = base::variable(shell(), "SLURM_JOB_NUM_NODES").value_or("no");
    if (held != nodes) {
      throw base::usage_error(
          fmt::format("Flux is to have {} nodes, but the job holds {}", nodes, held),
          "set the count with `nodes` alone, and not in sbatch's arguments");
    }
    require_program("flux");
    // A socket's path has room for 107 bytes.
    if (base::variable(shell(), "TMPDIR").value_or("").size() > 60)
      shell().variables["TMPDIR"] = "/tmp";
    shell().inherited["FLUX_URI"] = std::nullopt;
    spawn(service_request(Backend::flux, tuning()));
    std::string uri;
    await_ready([&] {
      uri = base::read_if_present(setting().folder / "flux.uri");
      if (!uri.ends_with('\n')) return false;
      uri.pop_back();
      shell().variables["FLUX_URI"] = uri;
      return call({"flux", "resource", "list"}, false).empty();
    });
    ready_ = true;
    base::Variables variables{{"FLUX_URI", uri}, {"FLUX_F58_FORCE_ASCII", std::nullopt}};
    // Nextflow knows a job's id by its first letter, which is not ASCII.
    if (!speaks_utf8())
      variables[base::variable(shell(), "LC_ALL") ? "LC_ALL" : "LC_CTYPE"] = "C.UTF-8";
    return variables;
  }

  std::string stop() override {
    if (!was_started()) return "";
    base::replace_file(setting().folder / "flux.stop", "");
    return await_end(ready_ ? setting().campaign.timing.command_timeout : base::Seconds(0));
  }

 private:
  bool speaks_utf8() {
    for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
      const std::string value = base::lower_case(base::variable(shell(), name).value_or(""));
      if (!value.empty()) return value.find(".utf") != std::string::npos;
    }
    return false;
  }

  bool ready_ = false;
};

std::vector<std::string> hyperqueue_request(const Tuning& tuning) {
  const auto seconds = std::llround(std::ceil(tuning.duration("worker-time")->count()));
  std::vector<std::string> argv{"hq",
                                "alloc",
                                "add",
                                "slurm",
                                fmt::format("--time-limit={}s", seconds),
                                "--backlog=" + *tuning.text("backlog"),
                                "--max-worker-count=" + *tuning.text("workers"),
                                "--on-server-lost=stop"};
  std::vector<std::string> sbatch{"--", "--exclusive"};
  if (const auto cpus = tuning.text("worker-cpus")) {
    argv.push_back("--cpus=" + *cpus);
    sbatch.back() = "--cpus-per-task=" + *cpus;
  }
  if (const auto size = tuning.text("worker-memory-mib")) {
    argv.push_back("--resource=mem=sum(" + *size + ")");
    sbatch.push_back("--mem=" + *size + "M");
  }
  base::append(argv, sbatch);
  return argv;
}

}  // namespace

std::vector<std::string> service_request(Backend backend, const Tuning& tuning) {
  if (backend == Backend::hyperqueue) return hyperqueue_request(tuning);
  if (backend != Backend::flux) return {};
  const std::string nodes = *tuning.text("nodes");
  return {"srun",
          "--nodes=" + nodes,
          "--ntasks=" + nodes,
          "--ntasks-per-node=1",
          "--cpu-bind=none",
          "--export=ALL",
          "--mpi=" + *tuning.text("mpi"),
          "flux",
          "start",
          "sh",
          "-c",
          R"(echo "$FLUX_URI" >flux.uri; until [ -e flux.stop ]; do sleep 0.2; done)"};
}

std::unique_ptr<Service> service_of(const JobSetting& setting, const base::Command& shell) {
  if (setting.backend == Backend::flux)
    return std::make_unique<FluxService>("Flux", setting, shell);
  if (setting.backend != Backend::hyperqueue) return nullptr;
  return std::make_unique<HyperQueueService>("HyperQueue", setting, shell);
}

}  // namespace assay::workflow

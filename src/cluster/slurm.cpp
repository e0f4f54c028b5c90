#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/host_list.hpp"
#include "base/text.hpp"
#include "cluster/query.hpp"
#include "cluster/salloc.hpp"
#include "cluster/slurm_output.hpp"
#include "cluster/slurm_shape.hpp"
#include "cluster/where.hpp"

namespace assay::cluster {
namespace {

// An outer job's variables would steer these commands: SLURM_NTASKS shrinks a step, and
// SQUEUE_PARTITION hides a job.
base::Command slurm_command(std::vector<std::string> argv, base::Command command = {}) {
  command.argv = std::move(argv);
  drop_variables(command, {"SLURM_", "SRUN_", "SALLOC_", "SQUEUE_", "SINFO_", "SCANCEL_"},
                 {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_CLUSTERS", "SLURM_NETWORK",
                  "SALLOC_ACCOUNT", "SALLOC_PARTITION", "SALLOC_QOS", "SALLOC_RESERVATION"});
  return command;
}

class Slurm : public Scheduler {
 public:
  explicit Slurm(const Where& where) : where_(where) {}

  std::string title() const override { return "Slurm"; }

  std::vector<Node> nodes() override {
    auto command =
        slurm_command({"sinfo", "-h", "-N", "-o", "%N|" + where_.node_format + "|%f|%T|%c|%G"});
    const bool narrowed = !where_.job && !where_.partition.empty();
    command.argv.push_back(narrowed ? "--partition=" + where_.partition : "--all");
    const std::string text = ask(command, {where_.retry_for}).out;
    auto nodes = understood(parse_sinfo(text), command, text);
    if (nodes.empty() && narrowed) {
      throw base::usage_error("Slurm has no nodes in a partition '" + where_.partition + "'",
                              "sinfo lists the partitions");
    }
    return nodes;
  }

  std::string submit(const JobRequest& request) override {
    const base::Command command = salloc_command(request);
    base::echo(command);
    return salloc_.emplace(command).job();
  }

  std::vector<std::string> find(const std::string& name) override {
    // One that is still on its way could make a job after this answer.
    salloc_.reset();
    const auto command = slurm_command(
        {"squeue", "-h", "--all", "-u", std::to_string(getuid()), "--name=" + name, "-o", "%i"});
    const std::string text = ask(command, {.retry_for = where_.retry_for, .is_cleanup = true}).out;
    std::vector<std::string> jobs;
    for (const std::string_view line : base::split(text, '\n')) {
      const std::string_view id = base::trim(line);
      if (base::to_number<std::uint64_t>(id)) {
        jobs.emplace_back(id);
      } else if (!id.empty() && !id.starts_with("CLUSTER:")) {
        throw unreadable(command, text);
      }
    }
    return jobs;
  }

  JobStatus status(const std::string& job) override {
    JobStatus status = query_status(job, false);
    // salloc leaves once the nodes have booted and their prologues have run.
    if (status.state == JobState::running && salloc_ && !salloc_->has_exited()) {
      return {.state = JobState::pending, .reason = "its nodes are starting"};
    }
    return status;
  }

  std::optional<JobShape> shape(const std::string& job) override {
    const base::Captured reply = ask(slurm_command({"scontrol", "show", "job", "-d", job}),
                                     {where_.retry_for, is_squeue_answer});
    if (!reply.ending.succeeded()) return std::nullopt;
    return parse_job_record(reply.out, job, base::own_variables());
  }

  void cancel(const std::string& job) override {
    const base::Command command = slurm_command({"scancel", job});
    base::echo(command);
    // scancel's exit code says nothing, so squeue confirms.
    const bool ended = await_cleanup(base::Seconds(60), [&] {
      base::capture(command, {.timeout = base::Seconds(60), .interruptible = false});
      return query_status(job, true).state == JobState::ended;
    });
    if (!ended) {
      throw base::Error(base::Exit::failed, "job " + job + " goes on after scancel",
                        "run `scancel " + job + "` by hand, to see why");
    }
    await_cleanup(base::Seconds(10),
                  [&] { return query_status(job, true).reason != "COMPLETING"; });
    salloc_.reset();
  }

  JobScript script(const JobRequest& request, int nodes_used) override {
    const std::string job = base::shell_variable("JOB");
    return {{fmt::format("JOB=$({} 2>&1 | sed -n 's/.*Granted job allocation //p')",
                         base::to_shell(salloc_command(request))),
             fmt::format("NODES=$(scontrol show hostnames \"$({})\" | sed -n 1,{}p | paste -sd,)",
                         base::to_shell(slurm_command({"squeue", "-h", "-j", job, "-o", "%N"})),
                         nodes_used)},
            base::to_shell(slurm_command({"scancel", job}))};
  }

  std::string rank_source() const override { return "slurm"; }

  base::Command launch_command(const Step& step, const base::Command& each) override {
    auto argv = srun_words(step);
    // Where a site packs nodes, uneven blocks would fill the first and starve the last.
    const bool is_cyclic = step.order == placement::Order::cyclic;
    argv.push_back(fmt::format("--distribution={}{}", is_cyclic ? "cyclic" : "block",
                               step.uneven_ranks ? ",NoPack" : ""));
    if (step.shares) argv.emplace_back("--overcommit");
    base::append(argv, {"--kill-on-bad-exit=1", "--mpi=" + pmi_type(step)});
    base::append(argv, step.launcher_arguments);
    base::append(argv, each.argv);
    return slurm_command(argv, each);
  }

  base::Command probe_command(const Step& step, const std::vector<std::string>& argv) override {
    auto words = srun_words(step);
    base::append(words, {"--mpi=none", "--kill-on-bad-exit=0", "--wait=0"});
    base::append(words, argv);
    words.emplace_back("--name-from=SLURMD_NODENAME");
    return slurm_command(words);
  }

  void end_steps(const std::string& job, const std::string& prefix) override {
    const auto listing = slurm_command({"squeue", "-h", "-s", "-j", job, "-o", "%i %j"});
    std::set<std::string> killed;
    await_cleanup(base::Seconds(20), [&] {
      const std::string text = ask(listing, {where_.retry_for, is_squeue_answer, true}).out;
      bool gone = true;
      for (const std::string_view line : base::split(text, '\n')) {
        const auto fields = base::words(line);
        if (fields.size() != 2 || !fields[1].starts_with(prefix)) continue;
        gone = false;
        if (!killed.emplace(fields[0]).second) continue;
        const auto command = slurm_command({"scancel", "--signal=KILL", std::string(fields[0])});
        base::echo(command);
        base::capture(command, {.timeout = base::Seconds(20), .interruptible = false});
      }
      return gone;
    });
  }

  std::optional<std::string> outside_cause(std::string_view errors) const override {
    return cluster_fault_in_srun(errors);
  }

 private:
  JobStatus query_status(const std::string& job, bool is_cleanup) const {
    const auto command =
        slurm_command({"squeue", "-h", "-t", "all", "-j", job, "-o", "%T|%N|%L|%r"});
    const std::string text = ask(command, {where_.retry_for, is_squeue_answer, is_cleanup}).out;
    return understood(parse_squeue(text), command, text);
  }

  // --no-kill keeps the job when a node fails, which is what spares are for.
  base::Command salloc_command(const JobRequest& request) const {
    std::vector<std::string> argv{
        "salloc",
        "--no-shell",
        "--exclusive",
        "--no-kill",
        fmt::format("--nodes={}", request.nodes),
        fmt::format("--time={:.0f}", std::ceil(request.time.count() / 60)),
        "--job-name=" + request.name};
    const auto add = [&](const char* flag, const std::string& value) {
      if (!value.empty()) argv.push_back(fmt::format("--{}={}", flag, value));
    };
    const std::string features = base::join(request.features, "|");
    add("constraint", request.features.size() > 1 ? "[" + features + "]" : features);
    add("exclude", base::compress_hosts(request.exclude));
    add("partition", where_.partition);
    add("account", where_.account);
    add("qos", where_.qos);
    if (where_.gpus_per_node) add("gpus-per-node", std::to_string(*where_.gpus_per_node));
    return slurm_command(argv);
  }

  // The nodes are always named, since newer versions rotate a step through the job's. A step takes
  // all the CPUs, unbound, for assay-rank to bind, and waits for no other.
  // --cpus-per-task would override --whole.
  static std::vector<std::string> srun_words(const Step& step) {
    std::vector<std::string> words{"srun",
                                   "--jobid=" + step.job,
                                   "--job-name=" + step.name,
                                   fmt::format("--nodes={}", step.nodes),
                                   "--nodelist=" + base::compress_hosts(step.hosts),
                                   fmt::format("--ntasks={}", step.ranks()),
                                   "--whole",
                                   "--overlap",
                                   "--cpu-bind=none",
                                   "--export=ALL"};
    // srun would warn of a count that only some nodes reach, and ignore it.
    if (!step.uneven_ranks)
      words.push_back(fmt::format("--ntasks-per-node={}", step.ranks_per_node));
    return words;
  }

  // A launch with such a type fails loudly, so this only saves asking for a job in vain.
  bool lacks_pmi_type(const std::string& type) {
    if (!pmi_types_) {
      pmi_types_.emplace();
      if (where_.job || !base::find_program("srun")) return false;
      const base::Captured list =
          base::capture(slurm_command({"srun", "--mpi=list"}), {.timeout = base::Seconds(5)});
      if (list.ending.succeeded()) pmi_types_ = list.out + list.err;
    }
    return !pmi_types_->empty() && std::ranges::count(base::words(*pmi_types_), type) == 0;
  }

  // Under the wrong type, MPICH runs each rank as a world of its own and exits with 0.
  std::string pmi_type(const Step& step) {
    if (!step.mpi) return "none";
    std::string named = where_.pmi;
    for (auto word = step.launcher_arguments.begin(); word != step.launcher_arguments.end();
         ++word) {
      if (word->starts_with("--mpi=")) named = word->substr(6);
      if (*word == "--mpi" && word + 1 != step.launcher_arguments.end()) named = word[1];
    }
    if (step.pmi == "pmi2" && (named == "none" || named.starts_with("pmix"))) {
      throw base::usage_error("under srun --mpi=" + named +
                                  ", each rank of this MPICH program "
                                  "would run as a world of its own",
                              "leave the PMI type out, or use --launcher mpirun");
    }
    if (!named.empty()) return named;
    const std::string wanted = !step.pmi.empty()                    ? step.pmi
                               : step.mpi == rank::MpiFamily::mpich ? "pmi2"
                                                                    : "pmix";
    if (lacks_pmi_type(wanted)) {
      throw base::usage_error(
          "the program's MPI needs srun --mpi=" + wanted + ", which this Slurm lacks",
          "use --launcher mpirun, or name a type that fits with --pmi");
    }
    return wanted;
  }

  const Where& where_;
  std::optional<Salloc> salloc_;
  std::optional<std::string> pmi_types_;
};

}  // namespace

std::unique_ptr<Scheduler> make_slurm(const Where& where) { return std::make_unique<Slurm>(where); }

}  // namespace assay::cluster

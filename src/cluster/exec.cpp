#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "cluster/exec_replies.hpp"
#include "cluster/query.hpp"
#include "cluster/where.hpp"

namespace assay::cluster {
namespace exec {
namespace {

constexpr int try_again = 75;
constexpr std::string_view fault_mark = "cluster-fault:";

class Adapter final : public Scheduler {
 public:
  Adapter(const Where& where, std::string program) : where_(where), program_(std::move(program)) {
    about_ = description_in(query({"describe"}), where.adapter.filename());
  }

  std::string title() const override { return about_.at("title"); }
  std::string rank_source() const override { return about_.at("rank-source"); }
  bool stores_environment() const override { return about_.at("stores-environment") != "no"; }

  std::vector<Node> nodes() override {
    Words words{"nodes"};
    if (!where_.partition.empty()) words.push_back("partition=" + where_.partition);
    return nodes_in(query(words));
  }

  std::string submit(const JobRequest& request) override {
    const base::Command order = submission(request);
    const auto start = base::Clock::now();
    for (base::Seconds pause{0.5};; pause = std::min(2 * pause, base::Seconds(15))) {
      base::echo(order);
      const base::Captured reply = base::capture(order);
      const auto words = base::words(reply.out);
      if (reply.ending.succeeded() && words.size() == 1) return std::string(words[0]);
      // The job may exist although its id never arrived.
      if (const Words made = find(request.name); !made.empty()) return made.front();
      if (reply.ending.succeeded()) throw Reply{order, reply.out}.unreadable("the job's id alone");
      if (reply.ending.exit_code != try_again) throw refusal(order, reply);
      if (base::Clock::now() - start + pause > where_.retry_for) {
        throw base::Error(base::Exit::try_later, title() + " takes no job: " + last_words(reply),
                          "run the same command later; --retry-for waits longer");
      }
      base::pause_for(pause);
    }
  }

  std::vector<std::string> find(const std::string& name) override {
    return jobs_in(query({"find", name}, true));
  }

  JobStatus status(const std::string& job) override { return status_of(job, false); }

  void cancel(const std::string& job) override {
    base::echo(command({"cancel", job}));
    query({"cancel", job}, true);
    const auto has_ended = [&] { return status_of(job, true).state == JobState::ended; };
    if (!await_cleanup(base::Seconds(60), has_ended)) {
      base::warn("job " + job + " is cancelled, but has not ended yet");
    }
  }

  JobScript script(const JobRequest& request, int nodes_used) override {
    const std::string job = base::shell_variable("JOB");
    const std::string status = base::to_shell(command({"status", job}));
    return {
        {"JOB=$(" + base::to_shell(submission(request)) + ")",
         "while " + status + " | grep -q '^state  *pending'; do sleep 2; done",
         fmt::format("NODES=$({} | sed -n 's/^nodes  *//p' | cut -d, -f1-{})", status, nodes_used)},
        base::to_shell(command({"cancel", job}))};
  }

  base::Command launch_command(const Step& step, const base::Command& each) override {
    base::Command launch = each;
    launch.argv = {program_,
                   "launch",
                   step.job,
                   step.name,
                   base::join(step.hosts, ","),
                   std::to_string(step.ranks_per_node),
                   fmt::format("cpus-per-rank={}", step.cpus_per_rank)};
    if (step.uneven_ranks) launch.argv.push_back(fmt::format("ranks={}", step.ranks()));
    if (step.order == placement::Order::cyclic) launch.argv.emplace_back("order=cyclic");
    if (step.shares) launch.argv.emplace_back("oversubscribe=yes");
    if (step.mpi) launch.argv.push_back(fmt::format("mpi={}", rank::name_of(*step.mpi)));
    if (where_.gpus_per_node) {
      launch.argv.push_back(fmt::format("gpus-per-node={}", *where_.gpus_per_node));
    }
    for (const std::string& word : step.launcher_arguments) launch.argv.push_back("arg=" + word);
    launch.argv.emplace_back("--");
    base::append(launch.argv, each.argv);
    return launch;
  }

  base::Command probe_command(const Step& step, const std::vector<std::string>& argv) override {
    base::Command probe =
        command({"probe", step.job, step.name, base::join(step.hosts, ","), "--"});
    base::append(probe.argv, argv);
    probe.argv.emplace_back("--name-from=ASSAY_NODE");
    return probe;
  }

  void end_steps(const std::string& job, const std::string& prefix) override {
    base::echo(command({"end-steps", job, prefix}));
    query({"end-steps", job, prefix}, true);
  }

  std::optional<std::string> outside_cause(std::string_view errors) const override {
    for (const std::string_view line : base::split(errors, '\n')) {
      if (line.starts_with(fault_mark)) {
        return std::string(base::trim(line.substr(fault_mark.size())));
      }
    }
    return std::nullopt;
  }

 private:
  base::Command command(const Words& words) const {
    base::Command command{.argv = {program_}};
    base::append(command.argv, words);
    return command;
  }

  static base::Error refusal(const base::Command& asked, const base::Captured& reply) {
    return {base::Exit::failed,
            fmt::format("`{}` {}: {}", base::quote_all(asked.argv), base::describe(reply.ending),
                        last_words(reply)),
            "remove the cause; an adapter exits 75 where trying again may help"};
  }

  Reply query(const Words& words, bool is_cleanup = false) const {
    const base::Command asked = command(words);
    const auto is_answer = [](const base::Captured& reply) {
      return reply.ending.exit_code != try_again;
    };
    const base::Captured reply = ask(asked, {where_.retry_for, is_answer, is_cleanup});
    if (!reply.ending.succeeded()) throw refusal(asked, reply);
    return {asked, reply.out};
  }

  base::Command submission(const JobRequest& request) const {
    Words words{"submit", request.name, std::to_string(request.nodes),
                fmt::format("{:.0f}", std::max(1.0, std::ceil(request.time.count())))};
    const auto add = [&](const std::string& key, const std::string& value) {
      if (!value.empty()) words.push_back(key + "=" + value);
    };
    add("partition", where_.partition);
    add("account", where_.account);
    add("qos", where_.qos);
    if (where_.gpus_per_node) add("gpus-per-node", std::to_string(*where_.gpus_per_node));
    if (!request.features.empty()) add("feature", request.features.front());
    add("exclude", base::join(request.exclude, ","));
    base::Command order = command(words);
    // With the mark, the job's processes would be ended along with the strays of this start.
    order.inherited[base::mark_variable] = std::nullopt;
    return order;
  }

  JobStatus status_of(const std::string& job, bool is_cleanup) const {
    return status_in(query({"status", job}, is_cleanup));
  }

  const Where& where_;
  std::string program_;
  Fields about_;
};

}  // namespace
}  // namespace exec

std::unique_ptr<Scheduler> make_exec(const Where& where) {
  auto program = base::find_program(std::filesystem::absolute(where.adapter));
  if (!program) program = base::find_program(where.adapter);
  if (!program) {
    throw base::usage_error("the adapter " + where.adapter.string() + " is not an executable file",
                            "check the path after exec:, and its mode");
  }
  return std::make_unique<exec::Adapter>(where, program->lexically_normal());
}

}  // namespace assay::cluster

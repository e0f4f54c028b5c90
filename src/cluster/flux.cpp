#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "cluster/flux_commands.hpp"
#include "cluster/flux_queries.hpp"
#include "cluster/flux_replies.hpp"
#include "cluster/query.hpp"
#include "cluster/where.hpp"

namespace assay::cluster {
namespace flux {
namespace {

constexpr base::Seconds longest_ending{60};

class Adapter final : public Scheduler {
 public:
  explicit Adapter(const Where& where) : where_(where) {}

  std::string title() const override { return "Flux"; }
  std::string rank_source() const override { return "flux"; }
  bool stores_environment() const override { return true; }

  std::vector<Node> nodes() override {
    std::string queue = where_.partition;
    if (queue.empty()) {
      queue = base::trim(
          output({"config", "get", "--default=", "policy.jobspec.defaults.system.queue"}));
    }
    base::Command list = command(
        {"resource", "list", "-s", "free,allocated,down", "-no", "{state} {ranks} {propertiesx}"});
    if (!queue.empty()) list.argv.push_back("--queue=" + queue);
    const auto reply =
        ask(list, {where_.retry_for, [](const base::Captured& answer) {
                     return answer.ending.succeeded() || mentions(answer.err, "no such queue");
                   }});
    if (!reply.ending.succeeded()) {
      throw base::usage_error("Flux has no queue named '" + queue + "'",
                              "give --partition one that `flux queue list` shows");
    }
    return understood(parse_listing(reply.out, by_rank()), list, reply.out);
  }

  std::string submit(const JobRequest& request) override {
    const base::Command batch = batch_command(where_, request, by_rank());
    base::echo(batch);
    const base::Captured reply = base::capture(batch);
    if (const auto id = parse_id(reply.out)) return *id;
    // The job may exist although its id never arrived.
    if (const auto made = find(request.name); !made.empty()) return made.front();
    throw base::Error(base::Exit::failed, "Flux refused the job: " + last_words(reply),
                      "check --partition, --account, --time and --nodes against `flux queue list`");
  }

  std::vector<std::string> find(const std::string& name) override {
    const base::Command list = active_jobs({});
    return named(list, ask(list, {.retry_for = where_.retry_for, .is_cleanup = true}).out,
                 [&](std::string_view found) { return found == name; });
  }

  JobStatus status(const std::string& job) override {
    if (job == this_job) return own_status();
    // An instance that falls silent is either ending, which its parent will soon say, or away.
    const auto start = base::Clock::now();
    for (;; base::pause_for(base::Seconds(0.5))) {
      const Job record = look_up(job);
      // The listing tells why a job ended only once it is inactive.
      if (record.state == "CLEANUP" && base::Clock::now() - start < longest_ending) continue;
      if (record.has_ended()) return {.reason = record.reason, .out_of_time = record.out_of_time};
      if (record.state != "RUN") return {JobState::pending, why_waiting(record)};
      std::string trouble = "it runs no Flux instance";
      if (auto nodes = in_service(instance_of(record), trouble)) {
        ready_[job] = instance_of(record);
        return {JobState::running, "", false, std::move(*nodes), record.time_left};
      }
      const bool was_ready = ready_.contains(job);
      if (!was_ready && record.runtime < std::max(where_.retry_for, longest_ending)) {
        return {JobState::pending, "its instance is starting (" + trouble + ")"};
      }
      if (base::Clock::now() - start > where_.retry_for || record.uri.empty()) {
        throw base::Error(base::Exit::failed, "job " + job + " takes no work: " + trouble,
                          "use a job of `flux alloc` or `flux batch` that `flux proxy` can enter");
      }
    }
  }

  // `flux job` is quick, where the commands that list jobs and resources each start Python.
  std::optional<JobShape> shape(const std::string& job) override {
    const std::string owner = base::variable("FLUX_URI").value_or("") + " " + job;
    const std::vector<Node>& nodes = by_rank();
    if (job == this_job) {
      return understood(parse_shape(resources_, nodes, owner), command({"resource", "R"}),
                        resources_);
    }
    if (!ready_.contains(job) && status(job).state != JobState::running) return std::nullopt;
    if (base::trim(output({"job", "timeleft", job})) == "0") return std::nullopt;
    const base::Command query = command({"job", "info", job, "R"});
    const std::string reply = ask(query, {where_.retry_for}).out;
    return understood(parse_shape(reply, nodes, owner), query, reply);
  }

  void cancel(const std::string& job) override {
    if (job == this_job) return;
    const base::Command order = command({"cancel", job});
    base::echo(order);
    ask(order, {where_.retry_for, answers_about_a_job, true});
    if (!await_cleanup(longest_ending, [&] { return look_up(job, true).state == "INACTIVE"; })) {
      base::warn("job " + job + " is cancelled, but Flux is still cleaning up after it");
    }
  }

  JobScript script(const JobRequest& request, int nodes_used) override {
    return batch_script(batch_command(where_, request, by_rank()), nodes_used);
  }

  base::Command launch_command(const Step& step, const base::Command& each) override {
    return run_command(where_, step, target_of(step), each);
  }

  base::Command probe_command(const Step& step, const std::vector<std::string>& argv) override {
    return exec_command(target_of(step), argv);
  }

  void end_steps(const std::string& job, const std::string& prefix) override {
    std::string uri;
    if (job != this_job) {
      const Job record = look_up(job, true);
      if (record.state != "RUN" || record.uri.empty()) return;
      uri = nearest_uri(record.uri);
    }
    const auto is_answer = [&](const base::Captured& reply) {
      return reply.ending.succeeded() || (job != this_job && look_up(job, true).has_ended());
    };
    const base::Command list = active_jobs(uri);
    std::vector<std::string> told;
    const auto are_gone = [&] {
      const auto steps = named(list, ask(list, {where_.retry_for, is_answer, true}).out,
                               [&](std::string_view name) { return name.starts_with(prefix); });
      for (const std::string& step : steps) {
        if (std::ranges::count(told, step) > 0) continue;
        const base::Command order = command({"cancel", step}, uri);
        base::echo(order);
        if (answers_about_a_job(
                base::capture(order, {.timeout = longest_ending, .interruptible = false}))) {
          told.push_back(step);
        }
      }
      return steps.empty();
    };
    if (!await_cleanup(longest_ending, are_gone)) {
      base::warn("Flux has not yet ended " + base::join(told, ", "));
    }
  }

  std::optional<std::string> outside_cause(std::string_view errors) const override {
    for (const std::string_view line : base::split(errors, '\n')) {
      // Only a job's first fatal exception is a cause.
      if (mentions(line, "type=rank-failed")) break;
      for (const char* proof :
           {busy_note, "type=node-failure", "node failure on", "lost contact with", "type=timeout",
            "Unable to connect to Flux", "job submission is disabled", "flux_open: "}) {
        if (mentions(line, proof)) return std::string(base::trim(line));
      }
    }
    return std::nullopt;
  }

 private:
  std::string output(const std::vector<std::string>& arguments, const std::string& uri = {}) const {
    return ask(command(arguments, uri), {where_.retry_for}).out;
  }

  const std::vector<Node>& by_rank() {
    if (by_rank_.empty()) {
      resources_ = output({"resource", "R"});
      by_rank_ = understood(parse_resources(resources_), command({"resource", "R"}), resources_);
    }
    return by_rank_;
  }

  Job look_up(const std::string& job, bool is_cleanup = false) const {
    const base::Command query = command({"jobs", "--json", job});
    const auto reply = ask(query, {where_.retry_for, answers_about_a_job, is_cleanup});
    if (is_about_no_job(reply)) return {.state = "INACTIVE", .reason = "Flux knows no such job"};
    return understood(parse_job(reply.out), query, reply.out);
  }

  std::string why_waiting(const Job& record) const {
    std::vector<std::string> query{"queue", "status"};
    if (!record.queue.empty()) query.push_back(record.queue);
    const std::string reply = output(query);
    for (const std::string_view line : base::split(reply, '\n')) {
      if (mentions(line, "is stopped")) return std::string(line);
    }
    return record.reason.empty() ? "it waits for free nodes" : record.reason;
  }

  Instance own_instance() {
    Instance instance;
    for (const Node& node : by_rank()) instance.names.push_back(node.name);
    return instance;
  }

  Instance instance_of(const Job& record) {
    Instance instance{nearest_uri(record.uri)};
    for (const int rank : record.ranks) {
      instance.names.push_back(by_rank().at(static_cast<std::size_t>(rank)).name);
    }
    return instance;
  }

  JobStatus own_status() {
    const std::string reply = output({"job", "timeleft"});
    const double left =
        understood(base::to_number<double>(base::trim(reply)), command({"job", "timeleft"}), reply);
    if (left <= 0) return {.reason = "its time ran out", .out_of_time = true};
    base::Command list = up_nodes({});
    if (!where_.partition.empty()) list.argv.push_back("--queue=" + where_.partition);
    JobStatus status{.state = JobState::running,
                     .nodes = names_in(own_instance(), list, ask(list, {where_.retry_for}).out)};
    constexpr double no_limit = 4294967295;
    if (left < no_limit) status.time_left = base::Seconds(left);
    return status;
  }

  Target target_of(const Step& step) {
    Target target{base::shell_variable("URI"),
                  std::vector<int>(static_cast<std::size_t>(step.nodes)),
                  base::join(step.hosts, ",")};
    std::iota(target.ranks.begin(), target.ranks.end(), 0);
    if (step.job == base::shell_variable("JOB")) return target;
    if (step.job != this_job && !ready_.contains(step.job)) status(step.job);
    if (step.job != this_job && !ready_.contains(step.job)) {
      throw base::Error(base::Exit::failed, "job " + step.job + " is not running",
                        "`flux jobs -a` shows its state");
    }
    const Instance instance = step.job == this_job ? own_instance() : ready_.at(step.job);
    target = {instance.uri, {}, base::join(instance.names, ",")};
    for (const std::string& host : step.hosts) {
      const auto found = std::ranges::find(instance.names, host);
      if (found == instance.names.end()) {
        throw base::usage_error(fmt::format("{} is not a node of job {}", host, step.job),
                                "name only the job's own nodes in --hosts");
      }
      target.ranks.push_back(static_cast<int>(found - instance.names.begin()));
    }
    return target;
  }

  const Where& where_;
  std::string resources_;
  std::vector<Node> by_rank_;
  std::map<std::string, Instance> ready_;
};

}  // namespace
}  // namespace flux

std::unique_ptr<Scheduler> make_flux(const Where& where) {
  if (!base::find_program("flux")) {
    throw base::usage_error("there is no `flux` on the PATH",
                            "load Flux's module, or choose another --cluster");
  }
  if (!where.qos.empty()) base::warn("Flux has no QOS, so --qos is not passed");
  return std::make_unique<flux::Adapter>(where);
}

}  // namespace assay::cluster

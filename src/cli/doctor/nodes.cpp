#include "cli/doctor/nodes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/host_list.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "cli/doctor/checks.hpp"
#include "cluster/allocation.hpp"
#include "cluster/features.hpp"
#include "launch/node_group.hpp"

namespace assay::doctor {

Nodes::~Nodes() {
  if (own_job_name_.empty()) return;
  try {
    for (const std::string& job : scheduler_->find(own_job_name_)) scheduler_->cancel(job);
  } catch (const std::exception& fault) {
    base::warn(fmt::format("the job {} may still hold nodes ({}); cancel it", own_job_name_,
                           fault.what()));
  }
}

std::string Nodes::ask_scheduler() {
  scheduler_ = cluster::make_scheduler(where_);
  all_ = scheduler_->nodes();
  return fmt::format("{} has {}", scheduler_->title(), base::counted(all_.size(), "node"));
}

cluster::JobStatus Nodes::await_own_job(int count, base::Seconds patience) {
  const cluster::JobRequest request = cluster::job_request(all_, where_, count, {});
  base::note(cluster::describe_request(*scheduler_, request));
  own_job_name_ = request.name;
  job_ = scheduler_->submit(request);
  const auto start = base::Clock::now();
  for (base::Seconds pause{0.05};; pause = std::min(pause * 1.5, base::Seconds(3))) {
    base::pause_for(pause);
    cluster::JobStatus status = scheduler_->status(job_);
    if (status.state == cluster::JobState::running) return status;
    if (status.state == cluster::JobState::ended || status.hopeless) {
      throw base::Error(base::Exit::failed,
                        fmt::format("job {} cannot start: {}", job_, status.reason),
                        "check --partition, --account, --qos and --time against the site's limits");
    }
    if (base::Clock::now() - start < patience) continue;
    throw CannotRun(fmt::format("job {} was accepted, but still waited after {} ({})", job_,
                                base::describe_duration(patience), status.reason),
                    "raise --queue-wait, or name a quicker --partition or a running --job");
  }
}

std::string Nodes::acquire(std::optional<int> count, base::Seconds patience) {
  const auto count_among = [&](const std::vector<cluster::Node>& nodes) {
    const bool has_two =
        cluster::choose_nodes(cluster::eligible_nodes(nodes, where_, {}), 2, {}).has_value();
    return count.value_or(has_two ? 2 : 1);
  };
  job_ = where_.job.value_or("");
  const auto held =
      cluster::nodes_held(all_, where_.job ? cluster::borrowed_status(*scheduler_, where_)
                                           : await_own_job(count_among(all_), patience));
  const auto eligible = cluster::eligible_nodes(held, where_, {});
  const std::string title = cluster::describe_job(where_, job_);
  const auto chosen = cluster::choose_nodes(eligible, count_among(held), {});
  if (!chosen) throw cluster::too_few_nodes(title, held, eligible, count_among(held), where_);
  chosen_ = *chosen;
  return base::compress_hosts(cluster::names_of(chosen_)) + " of " + title;
}

std::string Nodes::probe(const node::Question& question) {
  scheduler_->connect();
  std::vector<std::string> silent = cluster::names_of(chosen_);
  survey_ = launch::survey(*scheduler_, job_, mark_, silent, question, true);
  std::erase_if(silent, [&](const std::string& name) { return survey_.answers.contains(name); });
  if (silent.empty()) return "assay-node answers on each";
  throw base::Error(
      base::Exit::failed,
      fmt::format("cannot run assay-node on {}: {}", base::compress_hosts(silent),
                  survey_.complaint),
      "install Assay where the nodes see it, and check that you can reach them without a password");
}

std::string Nodes::require_path(const std::filesystem::path& path, const std::string& shown,
                                const std::string& fix) const {
  std::vector<std::string> lacking;
  for (const auto& [name, answer] : survey_.answers) {
    if (std::ranges::count(answer.missing_paths, path.string()) > 0) lacking.push_back(name);
  }
  if (lacking.empty()) return "each node sees " + shown;
  throw base::Error(base::Exit::failed,
                    shown + " cannot be used on " + base::compress_hosts(lacking), fix);
}

std::string Nodes::require_clean() const {
  std::vector<std::string> dirt;
  for (const auto& [name, answer] : survey_.answers) {
    if (!answer.problems.empty())
      dirt.push_back(name + ": " + launch::describe_problems(answer.problems));
  }
  if (dirt.empty()) return "nothing else disturbs the nodes";
  throw base::Error(base::Exit::failed, base::join(dirt, "; "),
                    "hold a --spare, --exclude these nodes, or accept them with --health warn");
}

launch::Target Nodes::target() const {
  launch::Target target{&where_, scheduler_.get(), job_, cluster::names_of(chosen_)};
  for (const cluster::Node& node : chosen_) target.addresses.push_back(node.address);
  return target;
}

std::vector<placement::NodeShape> Nodes::shapes() const {
  std::vector<placement::NodeShape> shapes;
  shapes.reserve(chosen_.size());
  for (const cluster::Node& node : chosen_) shapes.push_back(survey_.answers.at(node.name).shape);
  return shapes;
}

void Nodes::end_ranks() {
  scheduler_->end_steps(job_, mark_);
  launch::survey(*scheduler_, job_, mark_, cluster::names_of(chosen_), {.end_marks = {mark_}});
}

}  // namespace assay::doctor

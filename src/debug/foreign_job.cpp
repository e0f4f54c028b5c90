#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "debug/found_ranks.hpp"
#include "proctable/limits.hpp"

namespace assay::debug {
namespace {

using Launches = std::map<std::string, std::vector<rank::RankProcess>>;

// A table has a row for every rank. No process can have this pid, and no host this name.
constexpr pid_t impossible_pid = 1 << 22;
constexpr const char* unknown_host = "_unknown";

// Nodes that share a host each see all of its processes, so the one whose own it is comes first.
Launches launches_in(std::vector<rank::RankProcess> seen) {
  std::ranges::stable_sort(seen, {}, &rank::RankProcess::of_another_broker);
  std::set<std::pair<std::string, pid_t>> known;
  std::set<std::string> starters;
  Launches launches;
  for (rank::RankProcess& rank : seen) {
    if (rank.starts_ranks) {
      starters.insert(rank.launch);
    } else if (rank.size <= proctable::most_ranks && known.emplace(rank.host, rank.pid).second) {
      launches[rank.launch].push_back(std::move(rank));
    }
  }
  for (const std::string& name : starters) launches.erase(name);
  return launches;
}

std::string listing_of(const Launches& launches) {
  std::string text;
  for (const auto& [name, ranks] : launches) {
    text += fmt::format("\n  --step {}: {} of {}", base::quote(name),
                        base::counted(static_cast<std::size_t>(ranks[0].size), "rank"),
                        ranks[0].executable);
  }
  return text;
}

std::vector<rank::RankProcess> by_rank(std::vector<rank::RankProcess> seen,
                                       const std::string& title) {
  std::vector<rank::RankProcess> ranks;
  ranks.reserve(static_cast<std::size_t>(seen[0].size));
  for (int rank = 0; rank < seen[0].size; ++rank) {
    ranks.push_back({rank, 0, impossible_pid, 0, unknown_host, "unknown", true});
  }
  for (const rank::RankProcess& rank : seen) {
    const auto place = static_cast<std::size_t>(rank.rank);
    if (rank.size != seen[0].size || place >= ranks.size() || !ranks[place].ended) {
      throw base::Error(
          base::Exit::failed,
          fmt::format("{} has several processes that say they are rank {}", title, rank.rank),
          "start the program with `assay run`, which records its ranks");
    }
    ranks[place] = rank;
  }
  return ranks;
}

Attempt attempt_of(std::vector<rank::RankProcess> seen, const std::string& title,
                   const cluster::Reach& reach, NodeAnswers& answers) {
  for (const auto& [node, host] : reach.host_names) {
    if (answers.hosts.contains(node)) answers.hosts[node] = host;
  }
  for (rank::RankProcess& rank : seen) {
    if (reach.host_names.contains(rank.node)) rank.host = reach.host_names.at(rank.node);
  }
  Attempt attempt{job_of(by_rank(std::move(seen), title), reach, answers.hosts)};
  LiveJob& job = *attempt.job;
  job.title = title;
  if (job.absent.empty()) return attempt;
  const std::string missing = base::describe_ids("rank", job.absent);
  attempt.lack = base::Error(base::Exit::failed, missing + " not found", "");
  attempt.warnings.push_back(
      answers.hosts.size() < reach.nodes.size()
          ? fmt::format("not found, and not every node answered ({}): {}", answers.trouble, missing)
          : "already ended, or not yet started: " + missing);
  return attempt;
}

}  // namespace

Attempt look_at_job(cluster::Kind kind, const cluster::Reach& reach, const std::string& step,
                    const std::vector<launch::Start>& starts) {
  const std::string job = "job " + reach.job;
  NodeAnswers answers =
      ask_nodes(reach, kind == cluster::Kind::slurm ? "slurm" : "flux", reach.job);
  if (answers.hosts.empty()) {
    throw base::Error(base::Exit::failed, "cannot ask the nodes of " + job + ": " + answers.trouble,
                      "check that the job still runs, and that its nodes see " +
                          base::helper_program("assay-rank").string());
  }
  Launches launches = launches_in(std::move(answers.ranks));
  for (const launch::Start& start : starts) {
    if (auto entry = launches.extract(start.mark)) {
      entry.key() = step_name(start);
      launches.insert(std::move(entry));
    }
  }
  if (step.empty() && launches.size() > 1) {
    throw base::usage_error(job + " runs several launches:" + listing_of(launches),
                            "choose one with --step");
  }
  const auto chosen = step.empty() ? launches.begin() : launches.find(step);
  if (chosen == launches.end() && launches.empty()) {
    return {.lack = base::Error(base::Exit::failed, job + " runs no ranks at the moment",
                                "try again once its srun, mpirun or flux run has started")};
  }
  if (chosen == launches.end()) {
    return {.lack = base::usage_error(
                fmt::format("{} runs no step {}, only:{}", job, step, listing_of(launches)),
                "choose one of these")};
  }
  const auto own = std::ranges::find(starts, chosen->first, step_name);
  if (own != starts.end()) return look_at_start(*own);
  const std::string title = chosen->first == reach.job ? job : job + ", step " + chosen->first;
  return attempt_of(std::move(chosen->second), title, reach, answers);
}

}  // namespace assay::debug

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/text.hpp"
#include "debug/found_ranks.hpp"

namespace assay::debug {
namespace {

// In rank order, each once. The folder goes when its launch ends, which may be at any moment.
std::vector<rank::RankProcess> recorded_starts(const std::filesystem::path& records, int size) {
  std::vector<rank::RankProcess> ranks;
  std::error_code failure;
  for (std::filesystem::directory_iterator file(records, failure), end; file != end;
       file.increment(failure)) {
    if (file->path().filename().string().starts_with('.')) continue;
    try {
      std::ranges::move(rank::started_ranks(file->path()), std::back_inserter(ranks));
    } catch (const base::Error&) {
      if (std::filesystem::exists(file->path(), failure)) throw;
    }
  }
  std::ranges::sort(ranks, {}, &rank::RankProcess::rank);
  const bool repeats =
      std::ranges::adjacent_find(ranks, {}, &rank::RankProcess::rank) != ranks.end();
  if (repeats || (!ranks.empty() && (ranks.front().rank < 0 || ranks.back().rank >= size))) {
    throw base::Error(base::Exit::failed,
                      fmt::format("the launcher did not number its ranks 0 to {}", size - 1),
                      "check --launcher and --mpi");
  }
  return ranks;
}

// Flux's commands take their instance from the environment, and a socket is one host's own.
void enter_flux_instance(const launch::Start& start) {
  constexpr std::string_view local = "local://";
  std::string uri = start.flux_uri;
  if (uri.starts_with(local) && start.host != base::host_name()) {
    uri = "ssh://" + start.host + uri.substr(local.size());
  }
  if (uri.empty()) {
    unsetenv("FLUX_URI");
  } else {
    setenv("FLUX_URI", uri.c_str(), 1);
  }
}

cluster::Reach reach_of(const launch::Start& start, const launch::Note& note) {
  if (start.where.kind == cluster::Kind::flux) enter_flux_instance(start);
  if (start.where.kind != cluster::Kind::local) {
    return cluster::reach_nodes(start.where, note.job, note.hosts);
  }
  if (start.host == base::host_name()) return cluster::reach_this_host();
  return cluster::reach_nodes(
      {.kind = cluster::Kind::ssh, .ssh_options = start.where.ssh_options, .tool = "ssh"},
      cluster::this_job, {start.host});
}

Attempt lacking(const std::string& message, const char* fix) {
  return {.lack = base::Error(base::Exit::failed, message, fix)};
}

Attempt between_runs(const launch::Start& start) {
  return lacking(start.title +
                     " has nothing running: it waits for nodes or prepares a run, or its "
                     "runs are too short to catch",
                 "try again; `assay ps DIR --run last` lists a run that has finished");
}

base::Error no_answer(const launch::Start& start, const cluster::Reach& reach,
                      const NodeAnswers& answers) {
  return {base::Exit::failed,
          fmt::format("cannot ask {} about {}: {}", base::compress_hosts(reach.nodes), start.title,
                      answers.trouble),
          "run the command on " + start.host + ", where that Assay runs"};
}

Attempt look_at_plain_command(const launch::Start& start) {
  const cluster::Reach reach = reach_of(start, {});
  const NodeAnswers answers =
      ask_nodes(reach, "plain", fmt::format("{}:{}", start.pid, start.mark));
  if (answers.hosts.empty()) throw no_answer(start, reach, answers);
  if (answers.ranks.empty()) return between_runs(start);
  return {job_of(answers.ranks, reach, answers.hosts)};
}

// Only a rank's own node can tell whether its pid is still its own, and what a script has started.
Attempt look_at_ranks(const launch::Start& start, const launch::Note& note) {
  std::vector<rank::RankProcess> ranks = recorded_starts(note.records, note.ranks);
  if (std::ssize(ranks) < note.ranks) {
    return lacking(fmt::format("{} has started only {} of its {}", start.title, ranks.size(),
                               base::counted(static_cast<std::size_t>(note.ranks), "rank")),
                   "try again in a moment; if no more start, the launcher is what hangs");
  }
  const cluster::Reach reach = reach_of(start, note);
  const NodeAnswers answers = ask_nodes(reach, "records", note.records);
  if (answers.hosts.empty()) return {.lack = no_answer(start, reach, answers)};
  for (const rank::RankProcess& seen : answers.ranks) {
    if (seen.rank < note.ranks) ranks[static_cast<std::size_t>(seen.rank)] = seen;
  }
  base::IdSet ended;
  std::map<std::string, base::IdSet> unheard;
  for (rank::RankProcess& rank : ranks) {
    if (rank.ended) ended.add(rank.rank);
    if (rank.ended || !rank.node.empty()) continue;
    unheard[rank.host].add(rank.rank);
    rank.ended = true;
  }
  if (std::ranges::all_of(ranks, &rank::RankProcess::ended)) return between_runs(start);
  Attempt attempt{job_of(ranks, reach, answers.hosts)};
  attempt.job->records = note.records;
  if (!ended.empty())
    attempt.warnings.push_back("already ended: " + base::describe_ids("rank", ended));
  for (const auto& [host, theirs] : unheard) {
    attempt.warnings.push_back(fmt::format("no answer from {}, which has {}: {}", host,
                                           base::describe_ids("rank", theirs), answers.trouble));
  }
  return attempt;
}

}  // namespace

std::string step_name(const launch::Start& start) { return start.mark.substr(0, 6); }

Attempt look_at_start(const launch::Start& start) {
  const auto note = launch::current_launch(start);
  Attempt attempt = note          ? look_at_ranks(start, *note)
                    : start.plain ? look_at_plain_command(start)
                                  : between_runs(start);
  if (!attempt.job) return attempt;
  attempt.job->title = start.title;
  attempt.job->is_ours = true;
  return attempt;
}

std::optional<LiveJob> launched_job(const std::filesystem::path& records, int ranks,
                                    const launch::Target& target) {
  const std::vector<rank::RankProcess> started = recorded_starts(records, ranks);
  if (std::ssize(started) < ranks) return std::nullopt;
  LiveJob job = job_of(
      started,
      target.scheduler == nullptr
          ? cluster::reach_this_host()
          : cluster::reach_through(*target.where, *target.scheduler, target.job, target.hosts),
      {});
  job.title = "the run of " + started[0].executable;
  job.records = records;
  return job;
}

}  // namespace assay::debug

#include "launch/outcome.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace assay::launch {
namespace {

template <typename Test>
bool any_ending(const Outcome& outcome, const Test& test) {
  return (outcome.launcher && test(*outcome.launcher)) ||
         std::ranges::any_of(outcome.ranks,
                             [&](const RankOutcome& rank) { return rank.end && test(*rank.end); });
}

// When one rank fails the launcher ends the rest, so a rank's own failure is told first.
std::pair<int, std::string> fault_of(const RankOutcome& rank) {
  if (!rank.end) return {2, rank.started ? "left no end record" : "did not start"};
  return {rank.end->stopped_by ? 1 : 0, base::describe(*rank.end)};
}

}  // namespace

std::optional<std::string> failure_of(const Outcome& outcome) {
  if (outcome.wrapper_fault) return outcome.wrapper_fault->what();
  if (outcome.repeated_rank) return outcome.repeated_rank;
  std::map<std::pair<int, std::string>, base::IdSet> faults;
  for (std::size_t rank = 0; rank < outcome.ranks.size(); ++rank) {
    const RankOutcome& result = outcome.ranks[rank];
    if (!result.end || !result.end->succeeded())
      faults[fault_of(result)].add(static_cast<int>(rank));
  }
  std::vector<std::string> causes;
  for (const auto& [fault, ranks] : faults) {
    if (!outcome.launcher) return "the command " + fault.second;
    if (causes.size() < 4) causes.push_back(base::describe_ids("rank", ranks) + " " + fault.second);
  }
  const bool explained = !faults.empty() && faults.begin()->first.first == 0;
  if (outcome.launcher && !outcome.launcher->succeeded() && !explained) {
    causes.push_back("the launcher " + base::describe(*outcome.launcher));
  }
  return causes.empty() ? std::nullopt : std::optional(base::join(causes, "; "));
}

bool failed_by_itself(const Outcome& outcome) {
  return std::ranges::any_of(outcome.ranks, [](const RankOutcome& rank) {
    return rank.end && !rank.end->succeeded() && !rank.end->stopped_by;
  });
}

std::vector<std::pair<std::string, pid_t>> survivors_of(const Outcome& outcome) {
  std::vector<std::pair<std::string, pid_t>> survivors;
  const auto add = [&](const std::string& host, const std::optional<base::Ending>& end) {
    if (!end) return;
    for (const pid_t pid : end->survivors) survivors.emplace_back(host, pid);
  };
  add("", outcome.launcher);
  for (const RankOutcome& rank : outcome.ranks) add(outcome.host_of(rank), rank.end);
  return survivors;
}

bool was_suspended(const Outcome& outcome) {
  // Launchers send SIGCONT before they end a rank, which is no suspension.
  const bool ranks_fine = !failure_of(outcome) || !outcome.launcher;
  return (outcome.launcher && outcome.launcher->suspended) ||
         (ranks_fine && any_ending(outcome, [](const base::Ending& end) { return end.suspended; }));
}

bool could_not_start(const Outcome& outcome) {
  return std::ranges::any_of(outcome.ranks, [](const RankOutcome& rank) {
    return rank.end && (rank.end->exit_code == 126 || rank.end->exit_code == 127);
  });
}

}  // namespace assay::launch

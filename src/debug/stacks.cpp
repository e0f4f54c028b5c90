#include "debug/stacks.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/text.hpp"
#include "launch/outcome.hpp"
#include "report/strings.hpp"

namespace assay::debug {
namespace {

/// A group, and the `calls` and `in_mpi` of its stack.
struct Whereabouts {
  const StackGroup* group;
  const StackPath* path;
};

constexpr std::size_t most_clauses = 4;

// Groups that differ only below the function that names them.
struct Clause {
  Whereabouts first;
  std::vector<const StackGroup*> groups;
  std::size_t ranks = 0;
};

std::string in_backticks(const std::string& name) {
  return "`" + report::shortened(name, 80) + "`";
}

// Ranks in one function are told apart by the innermost caller in which they differ.
std::string telling_caller(const Clause& clause, const std::vector<Clause>& all) {
  const auto& calls = clause.first.path->calls;
  std::size_t alike = 0;
  for (const Clause& other : all) {
    const auto& others = other.first.path->calls;
    if (&other == &clause) continue;
    const auto at = std::mismatch(calls.rbegin(), calls.rend(), others.rbegin(), others.rend());
    alike = std::max(alike, static_cast<std::size_t>(at.first - calls.rbegin()));
  }
  if (alike == 0 || alike == calls.size()) return "";
  return " under " + in_backticks(calls[calls.size() - 1 - alike]);
}

std::string clause_text(const Clause& clause, const std::vector<Clause>& all) {
  std::vector<int> ids;
  for (const StackGroup* group : clause.groups) {
    const std::vector<int> more = group->rank_set.ids();
    ids.insert(ids.end(), more.begin(), more.end());
  }
  std::ranges::sort(ids);
  const std::string who = base::describe_ids("rank", base::IdSet(ids));
  const bool one = clause.ranks == 1;
  const StackPath& path = *clause.first.path;
  if (path.calls.empty()) {
    return fmt::format("{} {} no stack: {}", who, one ? "has" : "have",
                       why_no_stack(*clause.first.group));
  }
  const char* const waits = one ? "waits" : "wait";
  const char* const is = one ? "is" : "are";
  return fmt::format("{} {} in {}{}", who, path.in_mpi ? waits : is,
                     in_backticks(path.calls.back()), telling_caller(clause, all));
}

std::vector<Clause> clauses_of(const std::vector<Whereabouts>& groups) {
  std::vector<Clause> clauses;
  std::map<std::vector<std::string>, std::size_t> by_calls;
  for (const Whereabouts& one : groups) {
    const auto& calls = one.path->calls;
    const std::size_t at =
        calls.empty() ? clauses.size() : by_calls.try_emplace(calls, clauses.size()).first->second;
    if (at == clauses.size()) clauses.push_back({one});
    clauses[at].groups.push_back(one.group);
    clauses[at].ranks += one.group->ranks;
  }
  std::ranges::stable_sort(clauses, {}, &Clause::ranks);
  return clauses;
}

// One line that says who is where, the rare ones first.
std::string finding_of(const std::vector<Whereabouts>& groups) {
  std::vector<Clause> clauses = clauses_of(groups);
  std::string rest;
  if (clauses.size() > most_clauses) {
    const auto from = clauses.begin() + most_clauses - 2;
    const auto to = clauses.end() - 1;
    std::size_t ranks = 0;
    std::for_each(from, to, [&](const Clause& clause) { ranks += clause.ranks; });
    rest = fmt::format("; {} ranks are in {} other places", ranks, to - from);
    clauses.erase(from, to);
  }
  std::vector<std::string> texts;
  texts.reserve(clauses.size());
  for (const Clause& clause : clauses) texts.push_back(clause_text(clause, clauses));
  return base::join(texts, "; ") + rest;
}

std::string stack_key(const StackGroup& group, const StackDetail& detail) {
  std::string key = group.why_not + '\0' + group.state + '\0' + group.wait_channel;
  for (const StackFrame& frame : group.frames) {
    key.append(1, '\0').append(frame.function);
    if (detail.lines) key.append(1, '\0').append(frame.place);
  }
  return key;
}

// A rank that has left may be the very one that the others wait for.
std::string why_unsampled(const launch::RankOutcome& rank) {
  if (!rank.started) return "never started";
  if (!rank.end) return "no answer from the node";
  if (rank.end->timed_out || rank.end->stopped_by) return "ended before it could be sampled";
  return "it had ended: it " + base::describe(*rank.end);
}

void abridge(StackGroup& group) {
  constexpr std::size_t most_ranges = 500;
  constexpr std::ptrdiff_t frames_at_each_end = 20;
  constexpr std::size_t most_columns = 200;
  const std::size_t ranges = std::min(group.rank_set.ranges().size(), most_ranges);
  base::IdSet first;
  for (std::size_t i = 0; i < ranges; ++i)
    first.add(group.rank_set.ranges()[i].first, group.rank_set.ranges()[i].second);
  group.rank_set = first;
  if (group.hosts.size() > 1000) group.hosts.clear();
  auto& frames = group.frames;
  if (const auto over = std::ssize(frames) - (2 * frames_at_each_end); over > 1) {
    frames.insert(
        frames.erase(frames.begin() + frames_at_each_end, frames.end() - frames_at_each_end),
        {"… " + std::to_string(over) + " more frames"});
  }
  for (StackFrame& frame : frames) {
    frame = {report::shortened(frame.function, most_columns),
             report::shortened(frame.place, most_columns)};
  }
}

}  // namespace

bool StackMerger::has(int rank) const {
  const auto index = static_cast<std::size_t>(rank);
  return index < kind_of_rank_.size() && kind_of_rank_[index] != 0;
}

void StackMerger::add(const node::RankStack& stack) {
  if (stack.rank < 0 || has(stack.rank)) return;
  Kind seen;
  if (stack.frames.empty()) {
    seen.group = {.why_not = stack.why_not.empty() ? "no frame was found" : stack.why_not,
                  .state = stack.state,
                  .wait_channel = stack.wait_channel};
  } else {
    seen.path = path_of(stack, detail_);
    seen.group.frames = std::exchange(seen.path.frames, {});
  }
  const auto [entry, is_new] = kind_of_key_.try_emplace(stack_key(seen.group, detail_),
                                                        static_cast<std::uint32_t>(kinds_.size()));
  if (is_new) kinds_.push_back(seen);
  Kind& kind = kinds_[entry->second];
  for (std::size_t i = 0; i < kind.group.frames.size(); ++i) {
    std::string& place = kind.group.frames[i].place;
    if (place != seen.group.frames[i].place) place.clear();
  }
  ++kind.group.ranks;
  if (!stack.host.empty()) kind.hosts.insert(stack.host);
  const auto rank = static_cast<std::size_t>(stack.rank);
  if (rank >= kind_of_rank_.size()) kind_of_rank_.resize(rank + 1);
  kind_of_rank_[rank] = entry->second + 1;
}

MergedStacks StackMerger::merged() const {
  std::vector<StackGroup> groups;
  for (const Kind& kind : kinds_) {
    std::vector<std::string> hosts(kind.hosts.begin(), kind.hosts.end());
    std::ranges::stable_sort(hosts, {}, &std::string::size);  // node9 before node10
    groups.emplace_back(kind.group).hosts = base::compress_hosts(hosts);
  }
  for (std::size_t rank = 0; rank < kind_of_rank_.size(); ++rank) {
    if (kind_of_rank_[rank] != 0)
      groups[kind_of_rank_[rank] - 1].rank_set.add(static_cast<int>(rank));
  }
  std::vector<std::size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  // Of two that are as rare, the one outside MPI is more likely what the other waits for.
  std::ranges::sort(order, {}, [&](std::size_t i) {
    return std::tuple(groups[i].ranks, kinds_[i].path.in_mpi, groups[i].rank_set.ranges()[0].first);
  });
  MergedStacks stacks;
  stacks.groups.reserve(groups.size());
  std::vector<Whereabouts> whereabouts;
  for (const std::size_t i : order) {
    stacks.ranks += groups[i].ranks;
    whereabouts.push_back({&stacks.groups.emplace_back(std::move(groups[i])), &kinds_[i].path});
  }
  stacks.finding = finding_of(whereabouts);
  return stacks;
}

std::optional<MergedStacks> stacks_at_time_out(const launch::Outcome& outcome) {
  if (outcome.stacks.empty()) return std::nullopt;
  StackMerger merger;
  for (const node::RankStack& stack : outcome.stacks) merger.add(stack);
  for (std::size_t number = 0; number < outcome.ranks.size(); ++number) {
    if (merger.has(static_cast<int>(number))) continue;
    const launch::RankOutcome& rank = outcome.ranks[number];
    merger.add({.rank = static_cast<int>(number),
                .host = outcome.host_of(rank),
                .why_not = why_unsampled(rank)});
  }
  return merger.merged();
}

MergedStacks with_fewer_groups(const MergedStacks& stacks, std::size_t most) {
  if (stacks.groups.size() <= most) return stacks;
  const auto rarest = stacks.groups.begin();
  MergedStacks fewer{
      stacks.finding, stacks.ranks, {rarest, rarest + static_cast<std::ptrdiff_t>(most) - 1}};
  fewer.groups.push_back(stacks.groups.back());
  return fewer;
}

MergedStacks abridged(const MergedStacks& stacks) {
  MergedStacks brief = with_fewer_groups(stacks, 16);
  for (StackGroup& group : brief.groups) abridge(group);
  return brief;
}

std::string why_no_stack(const StackGroup& group) {
  std::vector<std::string> seen;
  if (!group.state.empty()) seen.push_back("state " + group.state);
  if (!group.wait_channel.empty()) seen.push_back("wait channel " + group.wait_channel);
  return group.why_not + (seen.empty() ? "" : " (" + base::join(seen, ", ") + ")");
}

}  // namespace assay::debug

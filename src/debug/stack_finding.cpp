#include "debug/stack_finding.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/strings.hpp"

namespace assay::debug {
namespace {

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

}  // namespace

std::string why_no_stack(const StackGroup& group) {
  std::vector<std::string> seen;
  if (!group.state.empty()) seen.push_back("state " + group.state);
  if (!group.wait_channel.empty()) seen.push_back("wait channel " + group.wait_channel);
  return group.why_not + (seen.empty() ? "" : " (" + base::join(seen, ", ") + ")");
}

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

}  // namespace assay::debug

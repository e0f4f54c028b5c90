#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "apps/judge/reading.hpp"
#include "apps/shard/shard.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

Judgement no_result(CheckState state, std::string why) {
  return {.state = state, .why = std::move(why)};
}

std::optional<Evidence> evidence_of_rank(const Evidence& run, int rank) {
  const auto folder = rank_folder(run.folder, rank);
  const auto status =
      base::to_number<int>(base::trim(base::read_if_present(folder / rank_status_name, 16)));
  if (!status) return std::nullopt;
  return Evidence{folder, folder / rank_output_name, run.seconds, *status};
}

// The one whole number that every match of `pattern` gives.
std::optional<std::int64_t> number_said(const std::string& pattern, const Evidence& evidence) {
  const std::vector<double> numbers = read_numbers({pattern, "", Pick::all}, evidence).numbers;
  if (numbers.empty() || std::ranges::adjacent_find(numbers, std::not_equal_to{}) != numbers.end())
    return std::nullopt;
  if (numbers[0] != std::floor(numbers[0]) || std::abs(numbers[0]) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(numbers[0]);
}

// By what the shards say that they did, where they say it.
std::optional<std::string> claims_fault(const Batch& batch, const std::vector<Slice>& given,
                                        const std::vector<Evidence>& ranks) {
  std::vector<Slice> done = given;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const auto& [pattern, number] : {std::pair{&batch.says_offset, &done[rank].offset},
                                          std::pair{&batch.says_count, &done[rank].count}}) {
      if (pattern->empty()) continue;
      const auto said = number_said(*pattern, ranks[rank]);
      if (!said)
        return fmt::format("shard {} gives no single whole number for '{}'", rank, *pattern);
      *number = *said;
    }
  }
  if (const auto fault = tiling_fault(done, batch.items))
    return "the shards do not tile the batch: " + *fault;
  const auto [did, was_given] = std::ranges::mismatch(done, given);
  if (did == done.end()) return std::nullopt;
  return fmt::format("shard {} did {} items from item {}, but was given {} from {}",
                     did - done.begin(), did->count, did->offset, was_given->count,
                     was_given->offset);
}

// A rank's rate is of its own items, so the slowest is the one that took longest over them.
double value_by_slowest(const App& app, const std::vector<Judgement>& ranks,
                        const std::vector<Slice>& slices) {
  const bool is_time = app.merit.kind == MeritKind::time;
  double longest = 0;
  double items = 0;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const auto count = static_cast<double>(slices[rank].count);
    const double value = ranks[rank].value.value();
    longest = std::max(longest, is_time ? value : count / value);
    items += count;
  }
  if (is_time) return longest;
  const bool per_rank = app.merit.kind == MeritKind::rate_per_rank;
  return items / longest / (per_rank ? static_cast<double>(ranks.size()) : 1);
}

// The first rank's fault; or else a pass, if every rank has one.
Judgement judge_ranks(const JudgeRules& rules, const std::vector<Evidence>& ranks, const char* noun,
                      std::vector<Judgement>& each) {
  Judgement whole{.state = CheckState::passed};
  for (const Evidence& rank : ranks) {
    const Judgement& own = each.emplace_back(judge(rules, rank));
    if (!own.is_good())
      return no_result(own.state, fmt::format("{} {}: {}", noun, each.size() - 1, own.why));
    if (each.size() == 1 || own.state == CheckState::unchecked)
      whole = {.state = own.state, .why = own.why};
  }
  return whole;
}

Judgement judge_replicas(const App& app, const Problem& problem,
                         const std::vector<Evidence>& ranks) {
  const std::string speaks_for = problem.batch ? problem.batch->speaks_for : "";
  if (!speaks_for.empty() && number_said(speaks_for, ranks[0]) == problem.ranks) {
    for (std::size_t rank = 1; rank < ranks.size(); ++rank) {
      if (ranks[rank].status == 0 || ranks[rank].status == ranks[0].status) continue;
      return no_result(CheckState::failed,
                       fmt::format("replica {} exited with {}", rank, ranks[rank].status));
    }
    return judge(problem.rules, ranks[0]);
  }
  std::vector<Judgement> each;
  Judgement whole = judge_ranks(problem.rules, ranks, "replica", each);
  if (!whole.is_good()) return whole;
  for (std::size_t rank = 1; rank < each.size(); ++rank) {
    const Judgement compared = against(each[rank], problem.rules, each[0].answers, "replica 0");
    if (!compared.is_good())
      return no_result(compared.state, fmt::format("replica {}: {}", rank, compared.why));
  }
  whole.answers = each[0].answers;
  whole.value = value_by_slowest(app, each, std::vector<Slice>(each.size(), {0, 1}));
  return whole;
}

// Returns what is amiss, if the shards' numbers do not fit together.
std::optional<std::string> reduce_answers(const Batch& batch, std::vector<Judgement>& each,
                                          const std::vector<Slice>& slices, Answers& answers) {
  for (const auto& [name, how] : batch.reductions) {
    // `unless` may have left the check out.
    if (std::ranges::none_of(each,
                             [&name = name](auto& own) { return own.answers.contains(name); }))
      continue;
    std::vector<std::vector<double>> parts;
    for (Judgement& own : each) {
      const std::size_t rank = parts.size();
      const std::size_t has = parts.emplace_back(std::move(own.answers[name])).size();
      const bool joins = how == Reduction::join;
      const std::size_t per_item = parts[0].size() / slices[0].count;
      const std::size_t due =
          joins ? std::max<std::size_t>(per_item, 1) * slices[rank].count : parts[0].size();
      if (has != due) {
        return fmt::format("{}: shard {} printed {}, not {}", name, rank,
                           base::counted(has, "number"), due);
      }
    }
    answers[name] = reduce(how, parts, slices);
  }
  return std::nullopt;
}

Judgement judge_shards(const App& app, const Problem& problem, const std::vector<Evidence>& ranks) {
  const Batch& batch = problem.batch.value();
  const std::vector<Slice> slices = slices_of(batch, problem.ranks);
  // A reference is for the whole batch, so from a shard its numbers are only collected.
  JudgeRules by_shard = problem.rules;
  JudgeRules referenced;
  Answers references;
  for (Check& check : by_shard.checks) {
    if (check.kind != CheckKind::reference) continue;
    check.kind = CheckKind::agrees;
    referenced.checks.push_back(check);
    references[check.name] = check.values;
  }
  std::vector<Judgement> each;
  Judgement whole = judge_ranks(by_shard, ranks, "shard", each);
  if (!whole.is_good()) return whole;
  auto fault = claims_fault(batch, slices, ranks);
  if (!fault) fault = reduce_answers(batch, each, slices, whole.answers);
  if (fault) return no_result(CheckState::wrong, *fault);
  whole.value = value_by_slowest(app, each, slices);
  if (references.empty()) return whole;
  whole = against(std::move(whole), referenced, references, "the reference");
  for (const auto& reference : references) whole.answers.erase(reference.first);
  return whole;
}

}  // namespace

Judgement judge_run(const App& app, const Problem& problem, const Evidence& evidence) {
  if (!app.runs_apart()) return judge(problem.rules, evidence);
  const bool sharded = app.type == Type::sharded;
  std::vector<Evidence> ranks;
  std::optional<int> unfinished;
  for (int rank = 0; rank < problem.ranks; ++rank) {
    if (auto own = evidence_of_rank(evidence, rank)) {
      ranks.push_back(std::move(*own));
    } else if (!unfinished) {
      unfinished = rank;
    }
  }
  if (unfinished) {
    // One that failed, so that the launcher ended the others, says more than they do.
    const auto failed = std::ranges::find_if(ranks, [](auto& own) { return own.status != 0; });
    if (failed != ranks.end()) {
      const Judgement own = judge(problem.rules, *failed);
      if (!own.is_good())
        return no_result(own.state, failed->folder.filename().string() + ": " + own.why);
    }
    return no_result(CheckState::failed, fmt::format("{} {} did not finish",
                                                     sharded ? "shard" : "replica", *unfinished));
  }
  Judgement whole =
      sharded ? judge_shards(app, problem, ranks) : judge_replicas(app, problem, ranks);
  if (evidence.status == 0 || !whole.is_good()) return whole;
  return no_result(CheckState::failed, fmt::format("a rank exited with {}", evidence.status));
}

}  // namespace assay::apps

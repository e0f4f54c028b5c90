#include "apps/catalogue/problem.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/catalogue/batch_table.hpp"
#include "apps/catalogue/parts.hpp"
#include "base/text.hpp"
#include "placement/grid.hpp"

namespace assay::apps {
namespace {

// Bounds on the search for nearby counts, on each side.
constexpr int most_counts_tried = 2048;
constexpr int most_counts_scripted = 16;

// All but the scripts.
Problem draft_problem(const App& app, const Choice& choice, const Table& mode, int ranks) {
  Problem problem;
  problem.ranks = ranks;
  problem.warnings = keep_limits(mode);
  if (mode.has("batch")) problem.batch = read_batch(app.type, mode, ranks);
  if (const auto work = mode.integer("work")) {
    if (*work < 1) throw mode.wrong("work", "is not positive", "raise the size");
    problem.work = static_cast<double>(*work);
  } else if (app.type == Type::replicas) {
    problem.work = ranks;
  }
  problem.size = mode.has("shown") || !choice.size ? mode.text(mode.has("shown") ? "shown" : "size")
                                                   : choice.size->text;
  problem.stages = stages_of(mode, choice.extra);
  if (app.runs_apart() && problem.stages.size() > 1) {
    throw mode.wrong("before", "shards and replicas cannot have [[before]]",
                     "prepare their input once, and name it in [links]");
  }
  read_inputs(mode, problem);
  problem.rules = judge_rules_of(mode);
  return problem;
}

std::vector<int> counts_below(int ranks) {
  std::vector<int> counts;
  int count = ranks - 1;
  for (; count > 0 && ranks - count <= most_counts_tried; --count) counts.push_back(count);
  for (auto power = std::bit_floor(static_cast<unsigned>(count)); power > 0; power /= 2) {
    counts.push_back(static_cast<int>(power));
  }
  return counts;
}

std::vector<int> counts_above(int ranks) {
  std::vector<int> counts;
  int count = ranks + 1;
  const int last =
      std::min(ranks + std::min(3 * ranks + 64, most_counts_tried), placement::most_grid_ranks);
  for (; count <= last; ++count) counts.push_back(count);
  for (auto power = std::bit_ceil(static_cast<unsigned>(count));
       power <= unsigned{placement::most_grid_ranks}; power *= 2) {
    counts.push_back(static_cast<int>(power));
  }
  return counts;
}

// The first of `counts` whose whole problem is valid.
std::optional<int> first_valid_count(const App& app, const Choice& choice,
                                     const std::vector<int>& counts) {
  int scripted = 0;
  for (const int ranks : counts) {
    try {
      const Table mode(app, choice, ranks);
      draft_problem(app, choice, mode, ranks);
      check_extra(mode, choice.extra);
      if (++scripted > most_counts_scripted) break;
      keep_scripts(mode);
      return ranks;
    } catch (const base::Error& error) {
      if (error.exit() != base::Exit::usage) throw;
    }
  }
  return std::nullopt;
}

base::Error refusal_with_counts(const App& app, int ranks, const base::Error& cause,
                                const std::vector<int>& nearby) {
  return base::usage_error(
             fmt::format("{} on {}: {}", app.name,
                         base::counted(static_cast<std::size_t>(ranks), "rank"), cause.what()),
             nearby.empty() ? cause.fix()
                            : fmt::format("use {} rank{}, or {}", fmt::join(nearby, " or "),
                                          nearby.back() == 1 ? "" : "s", cause.fix()))
      .with("nearby", fmt::format("[{}]", fmt::join(nearby, ",")));
}

}  // namespace

Problem problem_for(const App& app, const Choice& choice, int ranks) {
  base::Value{std::to_string(ranks), "the count of ranks"}.integer(1, placement::most_grid_ranks);
  const Table mode(app, choice, ranks);
  const bool one_rank_only = app.type == Type::shardable || app.type == Type::no_scale_out;
  if (ranks > 1 && one_rank_only) {
    const auto cause = base::usage_error("it has no distributed path", "choose another app");
    const auto one = first_valid_count(app, choice, {1});
    throw refusal_with_counts(app, ranks, cause, one ? std::vector{1} : std::vector<int>{});
  }
  Problem problem;
  try {
    problem = draft_problem(app, choice, mode, ranks);
    base::append(problem.warnings, keep_scripts(mode));
  } catch (const base::Error& error) {
    if (error.exit() != base::Exit::usage) throw;
    std::vector<int> nearby;
    if (!one_rank_only) {
      for (const auto& counts : {counts_below(ranks), counts_above(ranks)}) {
        if (const auto count = first_valid_count(app, choice, counts)) nearby.push_back(*count);
      }
    }
    throw refusal_with_counts(app, ranks, error, nearby);
  }
  check_extra(mode, choice.extra);
  return problem;
}

}  // namespace assay::apps

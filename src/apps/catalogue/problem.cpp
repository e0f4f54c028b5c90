#include "apps/catalogue/problem.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/catalogue/parts.hpp"
#include "base/expression.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "placement/grid.hpp"

namespace assay::apps {
namespace {

using Breach = std::optional<std::string>;

Breach breach_of_limit(const Table& item) {
  if (!item.has("value")) return std::nullopt;
  const std::string value = base::text_of(*item.term("value"));
  if (const auto wanted = item.term("equals"); wanted && base::text_of(*wanted) != value) {
    return fmt::format("{} is not {}", value, base::text_of(*wanted));
  }
  if (const auto all = item.words("one-of");
      item.has("one-of") && std::ranges::count(all, value) == 0) {
    return fmt::format("{} is not one of {}", value, base::join(all, ", "));
  }
  if (const auto most = item.integer("at-most"); most && item.integer("value") > most) {
    return fmt::format("{} is over {}", value, *most);
  }
  if (const auto least = item.integer("at-least"); least && item.integer("value") < least) {
    return fmt::format("{} is under {}", value, *least);
  }
  if (const auto unit = item.integer("multiple-of");
      unit && base::calculate(*item.integer("value"), "%", *unit) != 0) {
    return fmt::format("{} is not a multiple of {}", value, *unit);
  }
  return std::nullopt;
}

Breach breach_of_script(const Table& item) {
  if (!item.has("script")) return std::nullopt;
  const base::Command command{.argv = item.command("script")};
  if (!base::find_program(command.argv[0])) {
    throw item.wrong("script", "cannot run " + command.argv[0], "check its path and permissions");
  }
  const base::Captured result = base::capture(command);
  if (result.ending.succeeded()) return std::nullopt;
  const std::string output = result.out + result.err;
  const std::string_view said = base::trim(output).substr(0, 400);
  const std::string ending = command.argv[0] + " " + base::describe(result.ending);
  // Only a script that ended by itself has judged this count.
  if (result.ending.timed_out || !result.ending.exit_code) {
    throw base::Error(base::Exit::failed, item.node().origin + ": " + ending, "mend the script");
  }
  return said.empty() ? ending : base::printable(said);
}

// Throws the first broken constraint, and returns those that only warn. Scripts are apart, since
// they cost far more.
std::vector<std::string> keep_constraints(const Table& mode, Breach (*breach_of)(const Table&)) {
  std::vector<std::string> warnings;
  for (const Table& item : mode.items("constraint")) {
    const Breach breach = breach_of(item);
    if (!breach) continue;
    std::string message = fmt::format("{} ({})", item.text("why"), *breach);
    if (!item.is_on("warn")) throw base::usage_error(message, "change the size or the parameters");
    warnings.push_back(std::move(message));
  }
  return warnings;
}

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
      keep_constraints(mode, breach_of_script);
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

Trial try_problem(const App& app, const Choice& choice, int ranks) {
  Trial trial{choice.mode, ranks, choice.gpus};
  try {
    trial.problem = problem_for(app, choice, ranks);
  } catch (const base::Error& error) {
    // Without nearby counts, it is the choice that is wrong and not the count.
    if (error.fields().empty()) throw;
    trial.refusal = error;
  }
  return trial;
}

bool leads_to_a_problem(const Trial& trial) {
  return trial.problem || trial.refusal->fields().at(0).json != "[]";
}

}  // namespace

std::vector<std::string> keep_limits(const Table& mode) {
  if (mode.has("grid")) mode.name("px");
  return keep_constraints(mode, breach_of_limit);
}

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
    base::append(problem.warnings, keep_constraints(mode, breach_of_script));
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

std::vector<Trial> try_problems(const App& app, Choice choice, const Survey& survey) {
  const std::vector<int> usual{1, 2, 4, 8, 40, 80};
  const bool by_default = survey.ranks.empty() && survey.gpus.empty();
  std::vector<Trial> trials;
  for (const Mode mode : survey.modes) {
    choice.mode = mode;
    const Uses& uses = mode_of(app, choice).uses;
    const bool gpus_matter = uses.contains("gpus") || uses.contains("gpu_aware");
    const auto first = std::ssize(trials);
    for (const bool gpus : {false, true}) {
      choice.gpus = gpus;
      choice.gpu_aware = gpus && app.gpu_aware == GpuAware::required;
      const std::vector<int>& asked = gpus ? survey.gpus : survey.ranks;
      for (const int ranks : by_default && (!gpus || gpus_matter) ? usual : asked) {
        trials.push_back(try_problem(app, choice, ranks));
      }
    }
    if (by_default && std::none_of(trials.begin() + first, trials.end(), leads_to_a_problem)) {
      throw base::Error(*trials[static_cast<std::size_t>(first)].refusal);
    }
  }
  return trials;
}

}  // namespace assay::apps

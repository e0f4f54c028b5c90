#include "experiment/import/shape.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "experiment/analysis/tracker.hpp"

namespace assay::experiment {
namespace {

// For each name, the column that has it. Empty when the names are all new, and so only labels.
std::vector<std::size_t> columns_named(const std::vector<std::string>& names,
                                       const std::vector<std::string>& columns,
                                       const std::string& files) {
  const auto wrong = [&](const std::string& given, const char* fix) {
    return base::usage_error(fmt::format("--names gives {}, but the arms in {} are {}", given,
                                         files, base::join(columns, ", ")),
                             fix);
  };
  std::vector<std::size_t> named;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(columns, [&](const std::string& column) {
      return base::lower_case(column) == base::lower_case(name);
    });
    if (found == columns.end()) continue;
    const auto column = static_cast<std::size_t>(found - columns.begin());
    if (std::ranges::count(named, column) > 0) throw wrong(name + " twice", "name each arm once");
    named.push_back(column);
  }
  if (!named.empty() && named.size() < names.size()) {
    throw wrong(base::join(names, ", "),
                "give only the arms' own names to choose among them, or only new names to "
                "rename them in that order");
  }
  if (named.empty() ? names.size() != columns.size() : named.size() < 2) {
    throw wrong(base::counted(names.size(), "name"),
                "give a new name for each arm, or two or more of their own, baseline first");
  }
  return named;
}

// The runs stay in the order in which they ran.
void select_arms(std::vector<Pair>& pairs, const std::vector<std::size_t>& columns) {
  for (Pair& pair : pairs) {
    for (Run& run : pair.runs) {
      run.arm = static_cast<std::size_t>(std::ranges::find(columns, run.arm) - columns.begin());
    }
    std::erase_if(pair.runs, [&](const Run& run) { return run.arm == columns.size(); });
  }
}

// Whether the order never varies, or repeats a short cycle for longer than a coin would.
bool follows_a_schedule(const std::vector<Pair>& pairs) {
  constexpr std::size_t longest_cycle = 6;
  constexpr std::size_t least_repeated_rows = 8;
  const auto same_order = [](const Pair& one, const Pair& other) {
    return std::ranges::equal(one.runs, other.runs, {}, &Run::arm, &Run::arm);
  };
  for (std::size_t cycle = 1; cycle <= longest_cycle; ++cycle) {
    if (cycle > 1 && pairs.size() < cycle + least_repeated_rows) break;
    const auto second_cycle = pairs.begin() + static_cast<std::ptrdiff_t>(cycle);
    if (std::equal(second_cycle, pairs.end(), pairs.begin(), same_order)) return true;
  }
  return false;
}

void keep_what_would_have_run(std::vector<Pair>& pairs, const Design& design,
                              const StopRule& rule) {
  Tracker tracker(design, rule);
  std::size_t taken = 0;
  for (; taken < pairs.size(); ++taken) {
    const std::vector<std::size_t> active = tracker.active_arms();
    if (active.empty()) break;
    std::erase_if(pairs[taken].runs, [&](const Run& run) {
      return std::ranges::find(active, run.arm) == active.end();
    });
    tracker.add(pairs[taken]);
  }
  pairs.resize(taken);
}

void keep_first_pairs(std::vector<Pair>& pairs, std::size_t wanted, const std::string& files) {
  if (pairs.size() < wanted) {
    throw base::usage_error(
        fmt::format("--pairs asks for {}, but there are only {} in {}",
                    base::counted(wanted, "pair"), pairs.size(), files),
        "give the missing rows, or leave out --pairs to judge those that exist");
  }
  if (pairs.size() > wanted) {
    base::warn(
        fmt::format("--pairs takes the first {} of {} rows in {} and ignores the other {}: "
                    "leave it out to judge them all",
                    wanted, pairs.size(), files, pairs.size() - wanted));
  }
  pairs.resize(wanted);
}

void limit_pairs(History& history, bool replay, const std::string& files) {
  std::vector<Pair>& pairs = history.scales.at(0).pairs;
  Design& design = history.design;
  design.randomised = design.randomised && !follows_a_schedule(pairs);
  const std::size_t rows = pairs.size();
  if (design.fixed_pairs) {
    keep_first_pairs(pairs, static_cast<std::size_t>(*design.fixed_pairs), files);
  } else if (replay) {
    keep_what_would_have_run(pairs, design, history.rule);
  }
  history.context.emplace_back("rows used", fmt::format("{} of {}", pairs.size(), rows));
}

}  // namespace

void choose_arms(History& history, const std::vector<std::string>& names,
                 const std::string& files) {
  if (names.empty()) return;
  const auto chosen = columns_named(names, history.design.arms, files);
  history.design.arms = names;
  if (chosen.empty()) return;
  ScaleHistory& scale = history.scales.at(0);
  select_arms(scale.pairs, chosen);
  for (Unpaired& metric : scale.unpaired) {
    auto all = std::exchange(metric.arms, {});
    for (const std::size_t arm : chosen) metric.arms.push_back(std::move(all[arm]));
  }
}

void apply_stop_rule(History& history, bool replay, const std::string& files) {
  if (history.design.paired) {
    limit_pairs(history, replay, files);
  } else if (replay || history.design.fixed_pairs) {
    throw base::usage_error(fmt::format("{} needs pairs, but the runs in {} were not made in pairs",
                                        replay ? "--replay" : "--pairs", files),
                            "leave it out: unpaired runs are all judged, once");
  }
  if (!replay) history.rule = {.max_pairs = INT_MAX, .gate = history.rule.gate};
}

}  // namespace assay::experiment

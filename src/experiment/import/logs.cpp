#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/blocks.hpp"
#include "experiment/import/formats.hpp"
#include "readers/heading.hpp"
#include "readers/names.hpp"
#include "readers/unit.hpp"

namespace assay::experiment {
namespace {

using ArmBlocks = std::deque<const LogBlock*>;

// Without a pattern, the logs are taken for those of the shipped RCCL experiments.
void choose_log_metrics(Design& design, const ImportRequest& request) {
  design.metrics = pattern_metrics(request);
  if (design.metrics.empty()) {
    design.metrics.push_back({"bootstrap", R"(Bootstrap timings total (\S+))"});
    if (!design.reduce) design.reduce = Reduce::min;
  }
}

void find_rates(std::vector<Metric>& metrics, const std::vector<LogBlock>& blocks) {
  const auto good =
      std::ranges::find_if(blocks, [](const LogBlock& each) { return !each.failure; });
  for (std::size_t i = 0; i < metrics.size() && good != blocks.end(); ++i) {
    metrics[i].higher_is_better = readers::heads_a_rate(metrics[i].name, good->metrics[i].unit);
  }
}

// Oldest file first. A rotated log may be a copy, whose blocks must not count twice.
std::vector<LogBlock> read_all_blocks(const std::vector<Source>& sources,
                                      const std::vector<Metric>& metrics) {
  std::vector<std::vector<LogBlock>> logs;
  for (const Source& source : sources) {
    if (logs.emplace_back(read_blocks(source, metrics)).empty()) {
      throw base::usage_error(source.name + " has no block that starts with === iter",
                              "name the logs of the arms, such as off.log and on.log");
    }
  }
  std::ranges::sort(logs, {},
                    [](const auto& log) { return std::pair(log[0].ended, log[0].number); });
  std::vector<LogBlock> blocks;
  std::map<std::tuple<std::string, std::uint64_t, std::int64_t>, std::size_t> seen;
  for (auto& log : logs) {
    for (LogBlock& block : log) {
      const auto [entry, fresh] =
          seen.try_emplace({block.arm, block.number, block.ended}, blocks.size());
      if (fresh || blocks[entry->second].metrics != block.metrics)
        blocks.push_back(std::move(block));
    }
  }
  return blocks;
}

std::size_t usual_sample_count(const std::vector<LogBlock>& blocks, const Metric& metric,
                               const std::string& files) {
  std::map<std::size_t, std::size_t> runs_with;
  for (const LogBlock& block : blocks) {
    if (!block.failure && block.metrics[0].count > 0) ++runs_with[block.metrics[0].count];
  }
  if (runs_with.empty()) {
    throw base::usage_error(fmt::format("no good run in {} prints a line that matches '{}'", files,
                                        metric.pattern.value_or("")),
                            "say what to read: --metric 'time=took (\\S+) s'");
  }
  return std::ranges::max_element(
             runs_with, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); })
      ->first;
}

// Returns how many there were.
std::size_t fail_incomplete_blocks(std::vector<LogBlock>& blocks, std::size_t expected,
                                   const std::vector<Metric>& metrics) {
  std::size_t incomplete = 0;
  const LogBlock* first = nullptr;
  for (LogBlock& block : blocks) {
    if (block.failure) continue;
    if (block.metrics[0].count != expected) {
      block.failure = fmt::format("it printed {} in place of {}",
                                  base::counted(block.metrics[0].count, "sample"), expected);
    } else if (std::ranges::count(block.metrics, 0U, &readers::Summary::count) > 0) {
      block.failure = "a metric matches none of its lines";
    }
    if (block.failure) {
      ++incomplete;
      block.metrics.clear();
    } else if (first == nullptr) {
      first = &block;
    }
    for (std::size_t i = 0; first != nullptr && i < block.metrics.size(); ++i) {
      if (block.metrics[i].unit == first->metrics[i].unit) continue;
      throw base::usage_error(
          fmt::format("{} gives {} {}, but {} gives it {}", block.place, metrics[i].name,
                      readers::describe_unit(block.metrics[i].unit), first->place,
                      readers::describe_unit(first->metrics[i].unit)),
          "use a pattern that matches one quantity");
    }
  }
  return incomplete;
}

// Whether the first blocks of all arms ran as one pair. Numbers alone do not tell, as they restart.
bool heads_are_a_pair(const std::vector<ArmBlocks>& arms) {
  for (const ArmBlocks& own : arms) {
    for (const ArmBlocks& other : arms) {
      if (own.empty() || other.empty() || own[0]->number != other[0]->number) return false;
      if (own.size() < 2 || &own == &other) continue;
      const auto distance = [&](std::size_t i) {
        return std::abs(own[i]->ended - other[0]->ended);
      };
      const bool restarted = own[1]->number == own[0]->number;
      if (own[1]->ended < other[0]->ended) return false;
      if (restarted && distance(1) < distance(0) &&
          (other.size() < 2 || other[1]->number != other[0]->number))
        return false;
    }
  }
  return true;
}

// Returns how many runs had no partner.
std::size_t pair_blocks(std::vector<ArmBlocks> arms, History& history) {
  std::vector<Pair>& pairs = history.scales.at(0).pairs;
  std::size_t alone = 0;
  while (std::ranges::none_of(arms, &ArmBlocks::empty)) {
    if (!heads_are_a_pair(arms)) {
      std::ranges::min_element(arms, {}, [](const ArmBlocks& arm) {
        return std::pair(arm[0]->ended, arm[0]->number);
      })->pop_front();
      ++alone;
      continue;
    }
    Pair pair{pairs.size() + 1};
    std::multimap<std::int64_t, std::size_t> turns;
    for (std::size_t arm = 0; arm < arms.size(); ++arm) turns.emplace(arms[arm][0]->ended, arm);
    for (const auto& [ended, arm] : turns) {
      const LogBlock& block = *arms[arm][0];
      pair.runs.push_back({.arm = arm, .metrics = block.metrics});
      if (block.failure)
        pair.runs.back().failure = Failure{.cause = *block.failure, .log = block.place};
      if (turns.count(ended) > 1) history.design.randomised = false;
      arms[arm].pop_front();
    }
    pairs.push_back(std::move(pair));
  }
  for (const ArmBlocks& arm : arms) alone += arm.size();
  return alone;
}

// The baseline is the one that the names show, or else the arm of the first file.
std::vector<std::string> arms_of_logs(const std::vector<LogBlock>& blocks, const Source& first,
                                      const std::string& files) {
  std::set<std::string> names;
  std::string baseline;
  for (const LogBlock& block : blocks) {
    names.insert(block.arm);
    if (baseline.empty() && block.place.starts_with(first.name + ":")) baseline = block.arm;
  }
  if (names.size() < 2 || names.size() > 26) {
    throw base::usage_error(
        fmt::format("there is nothing to compare in {}: it has {}", files,
                    base::counted(names.size(), "arm")),
        "name the logs of 2 to 26 arms, such as off.log and on.log, or their folder");
  }
  std::vector<std::string> arms(names.begin(), names.end());
  std::ranges::sort(arms, {},
                    [&](const std::string& arm) { return std::pair(arm != baseline, arm); });
  const auto named =
      arms.begin() + static_cast<std::ptrdiff_t>(readers::named_baseline(arms, true));
  std::rotate(arms.begin(), named, named + 1);
  return arms;
}

}  // namespace

History read_block_logs(const std::vector<Source>& sources, const ImportRequest& request,
                        const std::string& files) {
  History history{.design = request.design, .rule = request.rule, .scales = {{}}};
  Design& design = history.design;
  std::vector<std::string>& caveats = history.scales[0].caveats;
  choose_log_metrics(design, request);
  std::vector<LogBlock> blocks = read_all_blocks(sources, design.metrics);
  design.arms = arms_of_logs(blocks, sources.front(), files);
  const std::size_t expected =
      request.expect.value_or(usual_sample_count(blocks, design.metrics[0], files));
  if (const std::size_t incomplete = fail_incomplete_blocks(blocks, expected, design.metrics)) {
    caveats.push_back(fmt::format(
        "counted as failed: {} without the {} of a whole run; --expect states that number",
        base::counted(incomplete, "run"), base::counted(expected, "sample")));
  }
  find_rates(design.metrics, blocks);
  mark_imported_metrics(design.metrics, request);
  std::vector<ArmBlocks> arms(design.arms.size());
  for (const LogBlock& block : blocks) {
    arms[static_cast<std::size_t>(std::ranges::find(design.arms, block.arm) - design.arms.begin())]
        .push_back(&block);
  }
  if (const std::size_t alone = pair_blocks(std::move(arms), history)) {
    caveats.push_back(fmt::format("left out: {} without a partner of the same number and time",
                                  base::counted(alone, "run")));
  }
  if (history.scales[0].pairs.empty()) {
    throw base::usage_error(
        "no two runs in " + files + " share a number and follow each other in time",
        "name the logs of one experiment");
  }
  if (!design.randomised) {
    caveats.emplace_back(
        "some runs ended in the same second as their partner, so the logs do not show the coin");
  }
  return history;
}

}  // namespace assay::experiment

#include "experiment/analysis/caveats.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"

namespace assay::experiment {
namespace {

using Caveat = std::optional<std::string>;

Caveat coin_caveat(const Design& design) {
  if (design.randomised) return std::nullopt;
  return "not randomised: drift cannot be told from the change";
}

Caveat stall_caveat(const Result& result) {
  if (!result.total_ratio) return std::nullopt;
  constexpr double slack = 1e-6;  // constant values give an interval of no width
  const double total = *result.total_ratio;
  const Interval& interval = result.interval;
  const bool outside = (interval.low && total < *interval.low * (1 - slack)) ||
                       (interval.high && total > *interval.high * (1 + slack));
  if (!outside) return std::nullopt;
  return fmt::format(
      "the ratio of the totals, {:.3f}×, is outside the interval, which describes a typical pair: "
      "one arm may have rare stalls, so compare the worst runs",
      total);
}

Caveat rare_event_caveat(const Result& result) {
  if (result.verdict != Verdict::equivalent) return std::nullopt;
  return fmt::format(
      "{} can miss an event that is rarer than about 1 run in {}: if rare stalls matter, "
      "take more pairs with --min-pairs",
      base::counted(result.pairs, "pair"), (result.pairs + 1) / 3);
}

Caveat timer_caveat(const Design& design, const Result& result, const stats::Judgement& judgement) {
  const bool held_back = result.verdict == Verdict::undecided && result.interval.low;
  if (!result.timer_too_coarse && !(judgement.coarse_timer && held_back)) return std::nullopt;
  return "timer too coarse for this margin: the values repeat, in steps too wide to prove "
         "equivalence; print more digits, lengthen the run or widen --margin; if they are counts, "
         "pass --exact " +
         base::quote(design.metrics[result.metric].name);
}

Caveat more_failures_caveat(const Design& design, const Result& result) {
  const bool looks_good =
      result.verdict == Verdict::better || result.verdict == Verdict::equivalent;
  if (!looks_good || result.arm_failures <= result.baseline_failures) return std::nullopt;
  return fmt::format(
      "{} failed more often than {} ({} against {}): find out why before you rely "
      "on it",
      design.arms[result.arm], design.arms[0], base::counted(result.arm_failures, "run"),
      result.baseline_failures);
}

Caveat won_by_failures_caveat(const Design& design, const Result& result,
                              std::span<const stats::Pair> values) {
  if (result.verdict != Verdict::better && result.verdict != Verdict::worse) return std::nullopt;
  const bool arm_lost = result.verdict == Verdict::worse;
  const bool ratio_is_high = arm_lost != design.metrics[result.metric].higher_is_better;
  const auto by_value = static_cast<std::size_t>(std::ranges::count_if(values, [&](auto& pair) {
    if (!pair.baseline || !pair.arm) return false;
    return ratio_is_high ? *pair.arm > *pair.baseline : *pair.arm < *pair.baseline;
  }));
  const std::size_t by_failure =
      (arm_lost ? result.arm_failures : result.baseline_failures) - result.both_failed;
  if (by_failure == 0 || by_failure < by_value) return std::nullopt;
  return fmt::format(
      "this verdict rests mostly on failures: {} failed in {} of the {} that it lost; fix the "
      "failures, or raise --timeout, and pass --fresh, since a resume keeps the lost pairs",
      design.arms[arm_lost ? result.arm : 0], by_failure,
      base::counted(by_failure + by_value, "pair"));
}

Caveat short_table_caveat(const Design& design, const Result& result) {
  if (!design.fixed_pairs || result.stopped != Stopped::data) return std::nullopt;
  return fmt::format(
      "the data end after {} of the {} that --pairs asks for, so there is no verdict: leave "
      "--pairs out",
      result.pairs + result.both_failed, *design.fixed_pairs);
}

Caveat shorter_arm_caveat(const History& history, const Result& result) {
  if (!result.baseline_spread || !result.arm_spread) return std::nullopt;
  return short_run_caveat(history.scales[result.scale], history.design.metrics[result.metric],
                          std::min(result.baseline_spread->median, result.arm_spread->median));
}

}  // namespace

std::vector<std::string> caveats(const History& history, const Result& result,
                                 const stats::Judgement& judgement,
                                 std::span<const stats::Pair> values) {
  const Design& design = history.design;
  std::vector<std::string> warnings = history.scales[result.scale].caveats;
  for (const Caveat& caveat :
       {coin_caveat(design), sample_count_caveat(history, result.scale, result.arm, result.metric),
        short_table_caveat(design, result), won_by_failures_caveat(design, result, values),
        more_failures_caveat(design, result), timer_caveat(design, result, judgement),
        shorter_arm_caveat(history, result), stall_caveat(result), rare_event_caveat(result)}) {
    if (caveat) warnings.push_back(*caveat);
  }
  return warnings;
}

std::optional<std::string> sample_count_caveat(const History& history, std::size_t scale,
                                               std::size_t arm, std::size_t metric) {
  const Design& design = history.design;
  if (!design.metrics[metric].pattern) return std::nullopt;
  std::set<std::uint64_t> of_baseline;
  std::set<std::uint64_t> of_arm;
  for (const Pair& pair : history.scales[scale].pairs) {
    for (const Run& run : pair.runs) {
      if (run.failure || (run.arm != 0 && run.arm != arm)) continue;
      (run.arm == 0 ? of_baseline : of_arm).insert(run.metrics.at(metric).count);
    }
  }
  if (of_baseline.empty() || of_arm.empty()) return std::nullopt;
  if (of_baseline == of_arm && of_arm.size() == 1) return std::nullopt;
  const auto range = [](const std::set<std::uint64_t>& counts) {
    return counts.size() == 1 ? std::to_string(*counts.begin())
                              : fmt::format("{} to {}", *counts.begin(), *counts.rbegin());
  };
  const auto before = std::span(design.metrics).first(metric);
  const bool first_pattern =
      std::ranges::none_of(before, [](const Metric& other) { return other.pattern.has_value(); });
  return fmt::format(
      "{} has different numbers of samples in a run ({} for {}, {} for {}), so its {} may not "
      "compare like with like: check the pattern, and require a count with --expect{}",
      design.metrics[metric].name, range(of_baseline), design.arms[0], range(of_arm),
      design.arms[arm], reduce_names[static_cast<std::size_t>(main_reduction(design, metric))],
      first_pattern ? "" : ", which applies to the first pattern only");
}

std::optional<std::string> short_run_caveat(const ScaleHistory& scale, const Metric& metric,
                                            double median) {
  constexpr double dwarfs_mpi_start = 10;
  constexpr double dwarfs_process_start = 0.005;
  const bool built_in = scale.scale && !metric.pattern;
  if (!built_in || (metric.name != "wall" && metric.name != "cpu")) return std::nullopt;
  if (scale.mpi && metric.name == "wall" && median < dwarfs_mpi_start) {
    return fmt::format(
        "wall includes MPI's start-up, 0.1 to 0.4 s of a run of {}, which pulls the ratio towards "
        "1: read the program's own timer with --metric NAME=REGEX",
        base::describe_duration(base::Seconds(median)));
  }
  if (median >= dwarfs_process_start) return std::nullopt;
  return fmt::format(
      "{} is under 5 ms, too short to resolve: starting the process is much of it; do more work "
      "in each run, or read the program's own timer with --metric NAME=REGEX",
      metric.name);
}

std::optional<std::string> unmeasurable_caveat(const History& history, const Series& series,
                                               std::span<const stats::Pair> values) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    const stats::Pair& pair = values[index];
    for (const auto& [arm, value] :
         {std::pair(std::size_t{0}, pair.baseline), std::pair(series.arm, pair.arm)}) {
      if (!value || stats::is_measurable(*value)) continue;
      return fmt::format(
          "no ratio: the {} of {} was {} for {} in pair {}; measure a quantity that is always "
          "above zero",
          reduce_names[static_cast<std::size_t>(series.reduce)],
          history.design.metrics[series.metric].name, *value, history.design.arms[arm], index + 1);
    }
  }
  return std::nullopt;
}

}  // namespace assay::experiment

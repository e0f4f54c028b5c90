#include "experiment/analysis/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "experiment/analysis/caveats.hpp"
#include "experiment/analysis/series.hpp"
#include "experiment/analysis/stop_rule.hpp"
#include "experiment/analysis/tally.hpp"
#include "stats/one_look.hpp"
#include "stats/sequential.hpp"

namespace assay::experiment {
namespace {

using PairSeries = std::vector<stats::Pair>;

Stopped stopped_by_halt(Halt halt) {
  switch (halt) {
    case Halt::failures:
    case Halt::disagreement:
      return Stopped::failures;
    case Halt::interrupted:
      return Stopped::interrupted;
    case Halt::time:
      return Stopped::time;
    case Halt::budget:
      return Stopped::budget;
    case Halt::error:
      break;
  }
  return Stopped::error;
}

Verdict verdict_from(stats::Verdict verdict) {
  switch (verdict) {
    case stats::Verdict::better:
      return Verdict::better;
    case stats::Verdict::worse:
      return Verdict::worse;
    case stats::Verdict::equivalent:
      return Verdict::equivalent;
    case stats::Verdict::undecided:
      break;
  }
  return Verdict::undecided;
}

// The failure that halts a scale may also meet the stop rule, and that must not make a verdict.
bool failed_at_the_halt(const ScaleHistory& scale, const Series& series) {
  if (scale.halt != Halt::failures || scale.pairs.empty()) return false;
  const auto last = values_in(scale.pairs.back(), series);
  return last && !(last->baseline && last->arm);
}

Stopped why_stopped(const ScaleHistory& scale, const Series& series,
                    const std::optional<Stopped>& by_rule) {
  if (scale.halt == Halt::disagreement) return Stopped::failures;
  if (by_rule && !failed_at_the_halt(scale, series)) return *by_rule;
  if (scale.halt) return stopped_by_halt(*scale.halt);
  return scale.scale ? Stopped::unfinished : Stopped::data;
}

// A comparison that can still go on has not come out undecided.
bool trips_the_gate(const Gate& gate, const Result& result, const stats::Judgement& judgement) {
  const bool ended = result.stopped == Stopped::cap || result.stopped == Stopped::fixed ||
                     result.stopped == Stopped::data;
  if (result.verdict == Verdict::undecided && !ended) return false;
  return (gate.regression && judgement.regression) ||
         std::ranges::find(gate.verdicts, result.verdict) != gate.verdicts.end();
}

// Adds the pairs, and notes the interval after each of the first 50 and at up to 20 more.
std::vector<TracePoint> add_with_trace(stats::Sequential& test, const PairSeries& values) {
  constexpr std::size_t every_pair_until = 50;
  const double growth =
      std::max(1.1, std::pow(static_cast<double>(values.size()) / every_pair_until, 1.0 / 20));
  std::vector<TracePoint> trace;
  std::size_t noted = 0;
  for (const stats::Pair& pair : values) {
    test.add(pair);
    const bool due = test.pairs() <= every_pair_until || &pair == &values.back() ||
                     static_cast<double>(test.pairs()) >= growth * static_cast<double>(noted);
    if (!due || test.pairs() == noted) continue;
    noted = test.pairs();
    trace.push_back({noted, as_ratios(test.interval())});
  }
  return trace;
}

/// One arm against the baseline at one scale. Its primary row, which is made first, settles why
/// the comparison stopped for all the others.
class ArmAnalysis {
 public:
  ArmAnalysis(const History& history, std::size_t scale, std::size_t arm)
      : history_(history), scale_(scale), arm_(arm) {}

  /// A metric's main row, with its warnings, then those of `min` and `max` that it is not.
  std::vector<Result> rows(std::size_t metric) {
    const Reduce main = main_reduction(history_.design, metric);
    std::vector<Reduce> reductions{main};
    for (const Reduce reduce : {Reduce::min, Reduce::max}) {
      if (reduce != main) reductions.push_back(reduce);
    }
    std::vector<PairSeries> seen;
    std::vector<Result> results;
    for (const Reduce reduce : reductions) {
      const Series series{arm_, metric, reduce};
      PairSeries values = values_of(series);
      const auto same = std::ranges::find(seen, values);
      results.push_back(same == seen.end()
                            ? row(series, values, reduce == main)
                            : twin_of(results[static_cast<std::size_t>(same - seen.begin())]));
      results.back().reduce = reduce;
      seen.push_back(std::move(values));
    }
    return results;
  }

 private:
  const ScaleHistory& scale() const { return history_.scales[scale_]; }

  PairSeries values_of(const Series& series) const {
    PairSeries values = values_in(scale(), series);
    const std::optional<int>& fixed = history_.design.fixed_pairs;
    if (fixed && std::cmp_greater(values.size(), *fixed)) {
      values.resize(static_cast<std::size_t>(*fixed));
    }
    return values;
  }

  static Result twin_of(Result result) {
    result.primary = result.trips_gate = false;
    result.warnings = {};
    result.values = {};
    result.trace = {};
    return result;
  }

  Result row(const Series& series, const PairSeries& values, bool main) {
    Result result = tally(history_, scale_, series, values);
    result.primary = main && series.metric == 0;
    // A value that has no ratio spoils its own row, and must not cost the rest of the report.
    const auto refusal = unmeasurable_caveat(history_, series, values);
    const PairSeries none;
    const auto complete = static_cast<std::size_t>(std::ranges::count_if(
        values, [](const stats::Pair& pair) { return pair.baseline && pair.arm; }));
    const stats::Finding finding =
        judge(result, series, refusal ? none : values, {values.size(), complete});

    const stats::Judgement& judgement = finding.judgement;
    result.verdict = verdict_from(judgement.verdict);
    result.beyond_margin = judgement.beyond_margin;
    result.interval = as_ratios(finding.interval);
    result.timer_too_coarse = judgement.within_margin && judgement.coarse_timer;
    if (result.primary) {
      result.trips_gate = trips_the_gate(history_.rule.gate, result, judgement);
      for (const auto& pair : values) {
        result.values.push_back({pair.baseline, pair.arm, pair.baseline_first});
      }
    }
    if (main) result.warnings = caveats(history_, result, judgement, values);
    if (refusal) result.warnings.push_back(*refusal);
    return result;
  }

  /// Runs the design's test, and sets `result`'s stop, trace and forecast.
  stats::Finding judge(Result& result, const Series& series, const PairSeries& values,
                       PairCount pairs) {
    const Design& design = history_.design;
    const stats::Settings settings = test_settings(design, series.metric);
    stats::Sequential test(settings);
    std::vector<TracePoint> trace;
    if (!design.fixed_pairs && result.primary) {
      trace = add_with_trace(test, values);
    } else if (!design.fixed_pairs) {
      for (const stats::Pair& pair : values) test.add(pair);
    }
    if (result.primary) {
      stopped_ = why_stopped(scale(), series, stop_reason(design, history_.rule, test, pairs));
    }
    result.stopped = stopped_;

    if (stopped_ == Stopped::fixed) return stats::compare_fixed(values, settings);
    if (design.fixed_pairs || stopped_ == Stopped::failures) return {};
    const stats::Finding finding{test.interval(), test.judgement()};
    result.trace = std::move(trace);
    result.forecast = forecast_for(finding, test.pairs(), design);
    return finding;
  }

  const History& history_;
  std::size_t scale_;
  std::size_t arm_;
  Stopped stopped_ = Stopped::unfinished;
};

}  // namespace

std::vector<Result> analyse(const History& history) {
  std::vector<Result> results;
  for (std::size_t scale = 0; scale < history.scales.size(); ++scale) {
    for (std::size_t arm = 1; arm < history.design.arms.size(); ++arm) {
      ArmAnalysis analysis(history, scale, arm);
      for (std::size_t metric = 0; metric < history.design.metrics.size(); ++metric) {
        for (Result& row : analysis.rows(metric)) results.push_back(std::move(row));
      }
    }
  }
  std::ranges::stable_partition(results, &Result::primary);
  return results;
}

}  // namespace assay::experiment

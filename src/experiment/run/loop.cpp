#include "experiment/run/loop.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <set>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "debug/stack_view.hpp"
#include "experiment/analysis/series.hpp"
#include "experiment/analysis/tracker.hpp"
#include "experiment/run/answers.hpp"
#include "experiment/run/progress.hpp"
#include "launch/log.hpp"
#include "readers/unit.hpp"

namespace assay::experiment {
namespace {

constexpr int most_voids_in_a_row = 5;

// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
  return value ^ (value >> 31U);
}

Tracker tracker_after(const Design& design, const StopRule& rule, const ScaleHistory& scale) {
  Tracker tracker(design, rule, start_up_of(scale));
  for (const Pair& pair : scale.pairs) tracker.add(pair);
  return tracker;
}

class ScaleLoop {
 public:
  ScaleLoop(const Spec& spec, std::size_t scale, Runner& runner, Recorder& recorder)
      : spec_(spec), scale_(scale), runner_(runner), recorder_(recorder) {
    for (const Pair& pair : history().pairs) {
      for (const Run& run : pair.runs) {
        if (!run.failure) has_run_well_.insert(run.arm);
        pace_.add(run.arm, run.elapsed);
      }
    }
  }

  void run() {
    refuse_after_disagreement();
    try {
      plan_warm_up();
      while (!cold_.empty() || !tracker_.active_arms().empty()) {
        if (runner_.make_ready(time_needed())) plan_warm_up();
        if (!cold_.empty()) {
          while (!cold_.empty() && warm_up_once(cold_.front())) cold_.pop_front();
          // The warm-up shows the metrics' rows and directions, and whether MPI is loaded.
          tracker_ = tracker_after(design(), spec_.rule, history());
        } else if (const auto start = base::Clock::now(); run_pair()) {
          progress_.pair_done(tracker_, base::Clock::now() - start, runner_.nodes_paid_for());
        }
      }
    } catch (const base::Error& error) {
      record_halt(error);
      throw;
    }
  }

 private:
  const ScaleHistory& history() const { return recorder_.stored().history.scales[scale_]; }
  const Design& design() const { return recorder_.stored().history.design; }

  void plan_warm_up() {
    cold_.clear();
    for (int round = 0; round < spec_.warmup; ++round) {
      for (const std::size_t arm : tracker_.active_arms()) cold_.push_back(arm);
    }
    // Every other run's answer is held against the baseline's first.
    if (cold_.empty() && !spec_.same.patterns.empty() && history().answer.empty())
      cold_.push_back(0);
    // Failures that ended the last start yield no verdict until their arm has run well again.
    for (std::size_t arm = 0; arm < spec_.arms.size(); ++arm) {
      const bool failing = history().halt == Halt::failures && failures_in_a_row(arm) > 0;
      if (failing && std::ranges::count(cold_, arm) == 0) cold_.push_back(arm);
    }
  }

  std::optional<base::Seconds> time_needed() const {
    std::vector<std::size_t> runs = tracker_.active_arms();
    runs.insert(runs.end(), cold_.begin(), cold_.end());
    return pace_.time_for(runs);
  }

  int failures_in_a_row(std::size_t arm) const {
    return recorder_.stored().attempts[scale_].failures_in_a_row.at(arm);
  }

  RunResult timed_run(const Turn& turn) {
    const auto start = base::Clock::now();
    RunResult result = runner_.run(turn);
    if (result.disagreement) {
      recorder_.halt(scale_, Halt::disagreement,
                     "the answers disagree, so there is no verdict: " + *result.disagreement);
      refuse_after_disagreement();
    }
    if (!result.outside_cause) pace_.add(turn.arm, base::Clock::now() - start);
    if (!result.learnt.empty() && recorder_.stored().units.empty()) {
      recorder_.rows(result.learnt);
      tracker_ = tracker_after(design(), spec_.rule, history());
    }
    if (!result.answer.empty() && !result.run.failure) check_answer(result.answer, result.run);
    keep_first_units(result.run);
    return result;
  }

  void check_answer(const std::vector<std::string>& answer, Run& run) {
    const bool first = history().answer.empty();
    if (const auto cause =
            difference_from(first ? answer : history().answer, answer, spec_.same.tolerance)) {
      const Scale& scale = spec_.scales[scale_];
      run.failure = {
          .cause = *cause,
          .log = fmt::format("{}n-{}r/{}.log", scale.nodes, scale.ranks, spec_.arms[run.arm].name)};
      run.metrics.clear();
    } else if (first && run.arm == 0) {
      recorder_.answer(scale_, answer);
    }
  }

  // An earlier release may have stored a unit with its prefix.
  void keep_first_units(Run& run) const {
    for (std::size_t i = 0; i < std::min(run.metrics.size(), units_.size()); ++i) {
      readers::Summary& summary = run.metrics[i];
      if (summary.unit == units_[i]) continue;
      const readers::Unit stored = readers::read_unit(units_[i]);
      if (stored.base != summary.unit) continue;
      for (double* value : {&summary.min, &summary.max, &summary.median, &summary.sum})
        *value = *value * stored.per / stored.times;
      summary.ranks.reset();
      summary.unit = units_[i];
    }
  }

  bool void_pair(const std::string& cause) {
    recorder_.void_pair(scale_, cause);
    count_void(cause);
    return false;
  }

  bool warm_up_once(std::size_t arm) {
    base::show_live_line("warming up " + spec_.arms[arm].name);
    const RunResult result = timed_run({arm});
    if (result.outside_cause) {
      recorder_.event(scale_, "a warm-up was cut short: " + *result.outside_cause);
      count_void(*result.outside_cause);
      return false;
    }
    recorder_.warmup(scale_, result.run);
    judge(result, "the warm-up");
    check_failures(result.run);
    return !result.run.failure;
  }

  bool run_pair() {
    Pair pair{recorder_.begin_pair(scale_)};
    const auto order =
        coin_order(tracker_.active_arms(), recorder_.stored().seed, scale_, pair.attempt);
    for (const std::size_t arm : order) {
      RunResult result = timed_run({arm, pair.attempt});
      if (result.outside_cause) return void_pair(*result.outside_cause);
      judge(result, fmt::format("pair {}", pair.attempt));
      pair.runs.push_back(std::move(result.run));
    }
    if (const auto cause = runner_.confirm_pair()) return void_pair(*cause);
    recorder_.pair(scale_, pair);
    voids_in_a_row_ = 0;
    for (const Run& run : pair.runs) check_failures(run);
    if (spec_.rule.target) check_lost_pairs(pair);
    tracker_.add(pair);
    return true;
  }

  // Arms that fail by turns would neither reach a target nor trip the limit of one arm.
  void check_lost_pairs(const Pair& pair) {
    const bool lost =
        std::ranges::any_of(pair.runs, [](const Run& run) { return run.failure.has_value(); });
    lost_in_a_row_ = lost ? lost_in_a_row_ + 1 : 0;
    if (lost_in_a_row_ < 2 * spec_.fail_max) return;
    give_up(
        fmt::format("{} pairs in a row had a failed run, so there is no verdict", lost_in_a_row_),
        "mend the cause and run the same command; raise --fail-max if failures are expected");
  }

  void judge(const RunResult& result, const std::string& when) {
    const Run& run = result.run;
    const std::string& name = spec_.arms[run.arm].name;
    if (!run.failure) {
      has_run_well_.insert(run.arm);
      check_units(run, when);
    } else if (result.fix_for_spec && !has_run_well_.contains(run.arm)) {
      throw base::usage_error(
          fmt::format("{}, in {}: {}{}", name, when, run.failure->cause, output_of(*run.failure)),
          *result.fix_for_spec);
    } else {
      base::warn(fmt::format("{} failed in {}: {} ({})", name, when, run.failure->cause,
                             run.failure->log));
      if (const auto& stacks = run.failure->stacks) {
        base::clear_live_line();
        base::write_to_stderr(debug::present_stacks("At the time-out", *stacks,
                                                    debug::StackFormat::text,
                                                    base::wants_colour(STDERR_FILENO)));
      }
    }
  }

  void check_units(const Run& run, const std::string& when) {
    for (std::size_t i = 0; i < run.metrics.size(); ++i) {
      const std::string& unit = run.metrics[i].unit;
      if (units_.size() == i) units_.push_back(unit);
      if (units_[i] == unit) continue;
      throw base::usage_error(
          fmt::format("{}, in {}: {} is in '{}', but was in '{}' before", spec_.arms[run.arm].name,
                      when, design().metrics[i].name, unit, units_[i]),
          design().metrics[i].reader.empty()
              ? "the two cannot be converted: narrow the pattern to lines of one kind"
              : "the two cannot be converted: run the same benchmark in every arm");
    }
  }

  std::string output_of(const Failure& failure) const {
    return fmt::format("{}{}\n  all output: {}",
                       failure.stacks ? "\n  at the time-out, " + failure.stacks->finding : "",
                       failure.last_lines.empty() && spec_.same.patterns.empty()
                           ? "\n  (it printed nothing)"
                           : launch::quoted_lines(failure.last_lines),
                       (results_folder(spec_) / failure.log).string());
  }

  void check_failures(const Run& run) {
    if (!run.failure) return;
    const int failures = failures_in_a_row(run.arm);
    if (failures < spec_.fail_max) return;
    give_up(fmt::format("{} failed {}, so there is no verdict: {}{}", spec_.arms[run.arm].name,
                        failures == 1 ? "once" : fmt::format("{} times in a row", failures),
                        run.failure->cause, output_of(*run.failure)),
            "mend the cause and run the same command; raise --fail-max if failures are expected");
  }

  void count_void(const std::string& cause) {
    base::warn("a run does not count, and no arm is to blame: " + cause);
    if (++voids_in_a_row_ < most_voids_in_a_row) return;
    give_up(fmt::format("{} pairs in a row were void, so there is no verdict: {}", voids_in_a_row_,
                        cause),
            "run the same command once the machine is in order");
  }

  [[noreturn]] void give_up(const std::string& message, const std::string& fix) {
    gave_up_ = true;
    throw base::Error(base::Exit::failed, message, fix);
  }

  void refuse_after_disagreement() const {
    if (history().halt != Halt::disagreement) return;
    throw base::Error(base::Exit::failed, history().halt_cause,
                      "find out which is right; a mended build, or --fresh, starts anew");
  }

  void record_halt(const base::Error& error) {
    if (history().halt == Halt::disagreement) return;
    Halt halt = base::is_stop(error) ? Halt::interrupted : Halt::error;
    if (error.exit() == base::Exit::unfinished) halt = Halt::time;
    if (dynamic_cast<const launch::OverBudget*>(&error) != nullptr) halt = Halt::budget;
    if (gave_up_) halt = Halt::failures;
    try {
      recorder_.halt(scale_, halt, std::string(base::split(error.what(), '\n')[0]));
    } catch (const base::Error& also) {
      // The first error is the one to end with; the next start voids the pair in flight.
      if (std::string_view(also.what()) != error.what()) base::warn(also.what());
    }
  }

  const Spec& spec_;
  std::size_t scale_;
  Runner& runner_;
  Recorder& recorder_;
  Tracker tracker_ = tracker_after(design(), spec_.rule, history());
  std::vector<std::string> units_ = recorder_.stored().units;
  std::set<std::size_t> has_run_well_;
  int voids_in_a_row_ = 0;
  int lost_in_a_row_ = 0;
  bool gave_up_ = false;
  std::deque<std::size_t> cold_;  // the warm-up runs still to do
  Pace pace_;
  Progress progress_{spec_, design()};
};

}  // namespace

std::vector<std::size_t> coin_order(std::vector<std::size_t> arms, std::uint64_t seed,
                                    std::size_t scale, std::uint64_t attempt) {
  std::uint64_t draw = scramble(scramble(scramble(seed) + scale) + attempt);
  for (std::size_t left = arms.size(); left > 1; --left, draw = scramble(draw)) {
    std::swap(arms[left - 1], arms[draw % left]);
  }
  return arms;
}

bool needs_pairs(const Design& design, const StopRule& rule, const ScaleHistory& scale) {
  return scale.halt == Halt::failures || scale.halt == Halt::disagreement ||
         !tracker_after(design, rule, scale).active_arms().empty();
}

void run_scale(const Spec& spec, std::size_t scale, Runner& runner, Recorder& recorder) {
  ScaleLoop(spec, scale, runner, recorder).run();
}

}  // namespace assay::experiment

#include "experiment/run/loop.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "experiment/analysis/tracker.hpp"
#include "experiment/view/present.hpp"
#include "launch/log.hpp"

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
  Tracker tracker(design, rule);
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
      }
    }
  }

  void run() {
    try {
      warm_up();
      const auto start = base::Clock::now();
      for (int done = 0; !tracker_.active_arms().empty();) {
        if (run_pair()) show_progress((base::Clock::now() - start) / ++done);
      }
    } catch (const base::Error& error) {
      record_halt(error);
      throw;
    }
  }

 private:
  const ScaleHistory& history() const { return recorder_.stored().history.scales[scale_]; }

  void warm_up() {
    if (spec_.warmup > 0) runner_.make_ready();
    for (int round = 0; round < spec_.warmup; ++round) {
      for (const std::size_t arm : tracker_.active_arms()) warm_up_arm(arm);
    }
    // Failures that ended the last start yield no verdict until their arm has run well again.
    for (std::size_t arm = 0; arm < spec_.arms.size(); ++arm) {
      if (history().halt != Halt::failures || failures_in_a_row(arm) == 0) continue;
      runner_.make_ready();
      warm_up_arm(arm);
    }
  }

  void warm_up_arm(std::size_t arm) {
    base::show_live_line("warming up " + spec_.arms[arm].name);
    while (!warm_up_once(arm)) runner_.make_ready();
  }

  int failures_in_a_row(std::size_t arm) const {
    return recorder_.stored().attempts[scale_].failures_in_a_row.at(arm);
  }

  bool warm_up_once(std::size_t arm) {
    const RunResult result = runner_.run({arm});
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
    runner_.make_ready();
    Pair pair{recorder_.begin_pair(scale_)};
    const auto order =
        coin_order(tracker_.active_arms(), recorder_.stored().seed, scale_, pair.attempt);
    for (const std::size_t arm : order) {
      RunResult result = runner_.run({arm, pair.attempt});
      if (result.outside_cause) {
        recorder_.void_pair(scale_, *result.outside_cause);
        count_void(*result.outside_cause);
        return false;
      }
      judge(result, fmt::format("pair {}", pair.attempt));
      pair.runs.push_back(std::move(result.run));
    }
    runner_.confirm_pair();
    recorder_.pair(scale_, pair);
    voids_in_a_row_ = 0;
    for (const Run& run : pair.runs) check_failures(run);
    tracker_.add(pair);
    return true;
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
    }
  }

  void check_units(const Run& run, const std::string& when) {
    for (std::size_t i = 0; i < run.metrics.size(); ++i) {
      const std::string& unit = run.metrics[i].unit;
      if (units_.size() == i) units_.push_back(unit);
      if (units_[i] == unit) continue;
      throw base::usage_error(
          fmt::format("{}, in {}: {} is in '{}', but was in '{}' before", spec_.arms[run.arm].name,
                      when, spec_.design.metrics[i].name, unit, units_[i]),
          "the two cannot be converted: narrow the pattern to lines of one kind");
    }
  }

  std::string output_of(const Failure& failure) const {
    return fmt::format("{}\n  all output: {}",
                       failure.last_lines.empty() ? "\n  (it printed nothing)"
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

  void record_halt(const base::Error& error) {
    Halt halt = base::is_stop(error) ? Halt::interrupted : Halt::error;
    if (gave_up_) halt = Halt::failures;
    try {
      recorder_.halt(scale_, halt, std::string(base::split(error.what(), '\n')[0]));
    } catch (const base::Error& also) {
      // The first error is the one to end with; the next start voids the pair in flight.
      if (std::string_view(also.what()) != error.what()) base::warn(also.what());
    }
  }

  // Drawing costs time in proportion to the pairs, so it gets a small share of the time at most.
  void show_progress(base::Seconds per_pair) {
    const auto now = base::Clock::now();
    if (now < next_progress_) return;
    const std::string line =
        progress_line(spec_.design, spec_.rule, tracker_.standings(), per_pair);
    if (live_) {
      base::show_live_line(line);
    } else {
      base::note(line);
    }
    next_progress_ =
        now + std::max<base::Seconds>(progress_interval(), 50 * (base::Clock::now() - now));
  }

  base::Seconds progress_interval() const { return base::Seconds(live_ ? 0.1 : 60); }

  const Spec& spec_;
  std::size_t scale_;
  Runner& runner_;
  Recorder& recorder_;
  Tracker tracker_ = tracker_after(spec_.design, spec_.rule, history());
  std::vector<std::string> units_ = recorder_.stored().units;
  std::set<std::size_t> has_run_well_;
  int voids_in_a_row_ = 0;
  bool gave_up_ = false;
  bool live_ = base::is_terminal(STDERR_FILENO);
  std::chrono::time_point<base::Clock, base::Seconds> next_progress_ =
      base::Clock::now() + progress_interval();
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
  return scale.halt == Halt::failures || !tracker_after(design, rule, scale).active_arms().empty();
}

void run_scale(const Spec& spec, std::size_t scale, Runner& runner, Recorder& recorder) {
  ScaleLoop(spec, scale, runner, recorder).run();
}

}  // namespace assay::experiment

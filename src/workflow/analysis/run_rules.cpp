#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "workflow/analysis/survey.hpp"

namespace assay::workflow {
namespace {

constexpr double trace_resolution = 0.002;  // a trace cuts its times to milliseconds

using NamedInstant = std::pair<const char*, std::optional<double>>;

// Those that are known must not go backwards.
void require_in_order(MeasuredRun& run, std::initializer_list<NamedInstant> instants) {
  const NamedInstant* last = nullptr;
  for (const NamedInstant& instant : instants) {
    if (!instant.second) continue;
    if (last != nullptr && *instant.second < *last->second - trace_resolution) {
      run.faults.push_back(fmt::format(
          "{} is {:.3f} s before {}; do the hosts' clocks and the trace's time zone agree?",
          instant.first, *last->second - *instant.second, last->first));
    }
    last = &instant;
  }
}

void check_chronology(MeasuredRun& run) {
  const Instants& times = run.record.times;
  if (!times.job_start || !times.job_end) {
    run.faults.emplace_back("its record lacks the main job's start or end");
  }
  const NamedInstant t0{"t0", times.t0};
  const NamedInstant start{"the main job's start", times.job_start};
  const NamedInstant endpoint{"the endpoint", run.work.gate.time};
  const NamedInstant end{"the main job's end", times.job_end};
  require_in_order(run, {{"the first boundary", times.before},
                         t0,
                         start,
                         endpoint,
                         end,
                         {"the drain's end", times.drained},
                         {"the second boundary", times.after},
                         {"the close", times.closed}});
  require_in_order(run, {t0, {"the main job's submission", times.submitted}});
  require_in_order(run, {t0, {"a task's submission", run.work.first_submit}});
  require_in_order(run, {start, {"a task's start", run.work.first_start}});
  if (run.record.state == "ENDPOINT_STOPPED") {
    if (!times.stop) run.faults.emplace_back("it was stopped, but its record has no stop time");
    require_in_order(run, {endpoint, {"the stop", times.stop}, end});
  }
  if (run.walltime() <= 0) run.faults.emplace_back("its walltime is not positive");
}

void check_frozen_trace(MeasuredRun& run) {
  if (run.work.sha256 != run.record.trace_sha256) {
    run.faults.emplace_back("its trace differs from the one that was frozen");
  }
  base::append(run.faults, run.work.gate_faults);
  if (run.work.half_line)
    run.notes.emplace_back("its trace ends in half a line, which is left out");
}

void note_the_load(MeasuredRun& run) {
  const std::int64_t least = run.work.submissions.value_or(0) + 1;
  if (run.load.window.user.count < least) {
    run.faults.push_back(fmt::format(
        "sdiag shows {} RPCs of {}, too few for {}; did it watch another controller?",
        run.load.window.user.count, run.record.user, base::counted(least, "sbatch call")));
  }
  if (const auto own = own_jobs(run); own && ended_jobs(run) > *own) {
    run.notes.push_back(fmt::format(
        "{} ended in its window and {} of its own are known, so the life-cycle and root "
        "figures hold other jobs too",
        base::counted(ended_jobs(run), "job"), *own));
  } else if (run.load.background > run.total().count / 10) {
    run.notes.push_back(fmt::format(
        "other users sent {} in its window, so only the user's figures are the run's alone",
        base::counted(run.load.background, "RPC")));
  }
  if (const auto& pace = run.work.pace) {
    run.notes.push_back(
        fmt::format("bound by its submission rate: at least {:.0f}% of the walltime went on "
                    "submitting at {:.0f} a minute",
                    std::floor(100 * pace->share), pace->per_minute));
  }
  if (!run.load.series_fault.empty()) run.notes.push_back(run.load.series_fault);
}

}  // namespace

std::string failure_of(const RunRecord& record) {
  if (!record.censored.empty()) {
    const bool says_more =
        !record.failure.empty() && record.failure.find(record.censored) == std::string::npos;
    return "censored: " + record.censored + (says_more ? "; " + record.failure : "");
  }
  if (record.validator_status.value_or(0) != 0) {
    return fmt::format("the validator returned {}", *record.validator_status);
  }
  if (!record.failure.empty()) return record.failure;
  if (record.state == "COMPLETED" && record.exit_code == 0) return "";
  if (record.state == "ENDPOINT_STOPPED") return "";
  return fmt::format("it ended as {} with exit code {}", record.state,
                     record.exit_code ? std::to_string(*record.exit_code) : "unknown");
}

void apply_run_rules(MeasuredRun& run) {
  if (run.record.user == run.record.observer) {
    run.faults.emplace_back("the observer was the benchmark user, so its RPCs are in the figure");
  }
  check_frozen_trace(run);
  check_chronology(run);
  note_the_load(run);
}

}  // namespace assay::workflow

#include "experiment/run/live_runner.hpp"

#include <algorithm>
#include <ctime>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/secrets.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "debug/stacks.hpp"
#include "experiment/run/scrutiny.hpp"
#include "experiment/run/workload_run.hpp"
#include "launch/audit.hpp"
#include "launch/kept_tables.hpp"

namespace assay::experiment {
namespace {

std::string title_of(const Turn& turn) {
  return turn.attempt ? fmt::format("pair {}", *turn.attempt) : "warm-up";
}

void write_block(launch::Log& log, std::string_view title, const std::string& text) {
  if (!text.empty())
    log.write(fmt::format("=== {} ===\n{}{}", title, text, text.ends_with('\n') ? "" : "\n"));
}

// A rank's own failure comes first, since the launcher then ends the others.
int shell_status_of(const launch::Outcome& outcome) {
  for (const launch::RankOutcome& rank : outcome.ranks) {
    if (rank.end && !rank.end->succeeded() && !rank.end->stopped_by)
      return rank.end->timed_out ? 124 : rank.end->status();
  }
  if (!outcome.launcher) return 0;
  return outcome.launcher->timed_out ? 124 : outcome.launcher->status();
}

}  // namespace

std::string folder_name(const Scale& scale) {
  return fmt::format("{}n-{}r", scale.nodes, scale.ranks);
}

LiveRunner::LiveRunner(const Workbench& bench, std::size_t scale) : bench_(bench), scale_(scale) {
  const auto folder = bench.folder / folder_name(bench.spec.scales[scale]);
  base::make_folder(folder);
  for (std::size_t arm = 0; arm < bench.spec.arms.size(); ++arm) {
    launch::Log& log = logs_.emplace_back(folder / (bench.spec.arms[arm].name + ".log"));
    if (bench.spec.from_env) log.keep_everything();
    write_block(log, "setup", bench.arms.setup_output[arm]);
  }
  bench.fleets.on_event = [&recorder = bench.recorder, scale](const std::string& text) {
    base::note(text);
    recorder.event(scale, text);
  };
  for (const std::string& caveat : bench.spec.fits[scale].caveats) {
    base::warn(caveat);
    bench.recorder.caveat(scale, caveat);
  }
  fleet_ = make_fleet(bench.spec, scale, bench.fleets);
}

LiveRunner::~LiveRunner() {
  if (!last_plain_run_) return;
  try {
    const auto& [turn, pid] = *last_plain_run_;
    const base::Command& command = bench_.arms.programs[turn.arm].command;
    const std::string executable =
        base::find_program(command.argv[0], command).value_or(command.argv[0]).lexically_normal();
    launch::keep_table(scale_folder(), run_name(turn),
                       proctable::Table::of({{0, base::host_name(), 0, pid, executable}}));
  } catch (const std::exception& fault) {
    base::warn(fault.what());
  }
}

// A plain command may last well under a millisecond, so only the last one's table is written.
void LiveRunner::keep_table(const Turn& turn, const launch::Outcome& outcome) {
  if (outcome.launcher) {
    launch::keep_table(scale_folder(), run_name(turn), outcome);
  } else {
    last_plain_run_.emplace(turn, outcome.ranks[0].pid);
  }
}

std::filesystem::path LiveRunner::scale_folder() const {
  return bench_.folder / folder_name(bench_.spec.scales[scale_]);
}

std::string LiveRunner::run_name(const Turn& turn) const {
  std::string title = title_of(turn);
  std::ranges::replace(title, ' ', '-');
  return bench_.spec.arms[turn.arm].name + "/" + title;
}

bool LiveRunner::make_ready(std::optional<base::Seconds> needed) {
  base::throw_if_stopped();
  const bool changed = fleet_->make_ready(needed);
  // On other nodes the launch commands are others, and worth showing again.
  if (changed)
    std::erase_if(said_, [](const std::string& saying) { return saying.starts_with("run "); });
  return changed;
}

RunResult LiveRunner::run(const Turn& turn) {
  if (!fleet_->is_intact())
    return {.outside_cause = "the run before left a node unfit for the next"};
  const ArmSpec& arm = bench_.spec.arms[turn.arm];
  launch::Log& log = logs_[turn.arm];
  if (auto cause = offload_.prepare(arm, bench_.arms.programs[turn.arm].command, fleet_->target(),
                                    bench_.spec.scales[scale_].nodes)) {
    return {.outside_cause = std::move(cause)};
  }
  bench_.inputs.begin_run(turn.arm, !turn.attempt);
  run_hook(turn.arm, "prepare", arm.prepare, false);
  base::throw_if_stopped();
  const std::uint64_t first_line = log.next_line();
  log.write("=== " + title_of(turn) + " ===\n");
  const std::uint64_t first_byte = log.size();
  std::optional<Workload::Finding> finding;
  const launch::Outcome outcome = bench_.spec.workload
                                      ? launch_workload(turn, finding)
                                      : launch_arm(turn, bench_.arms.programs[turn.arm]);
  keep_table(turn, outcome);
  RunResult result;
  try {
    result = judge(turn, outcome);
    if (finding && !result.outside_cause) apply(*finding, turn, result);
  } catch (const base::Error&) {
    run_hook(turn.arm, "cleanup", arm.cleanup, true);
    throw;
  }
  result.run.arm = turn.arm;
  result.run.elapsed = outcome.elapsed;
  result.run.trace = {result.run.failure ? first_byte : outcome.log_begin, outcome.log_end,
                      std::time(nullptr), shell_status_of(outcome)};
  if (auto& failure = result.run.failure) {
    failure->last_lines = outcome.last_lines;
    if (const auto stacks = debug::stacks_at_time_out(outcome))
      failure->stacks = std::make_shared<debug::MergedStacks>(debug::abridged(*stacks));
    failure->log =
        fmt::format("{}/{}.log:{}", folder_name(bench_.spec.scales[scale_]), arm.name, first_line);
    log.write("=== failed: " + failure->cause + " ===\n");
  }
  if (result.outside_cause) log.write("=== void: " + *result.outside_cause + " ===\n");
  // A clean-up that trips over what a failed run left undone must not hide that failure.
  run_hook(turn.arm, "cleanup", arm.cleanup, result.run.failure || result.outside_cause);
  if (!turn.attempt && !result.outside_cause)
    bench_.inputs.end_warm_up(turn.arm, !result.run.failure);
  return result;
}

RunResult LiveRunner::judge(const Turn& turn, const launch::Outcome& outcome) {
  const bool failed = launch::failure_of(outcome).has_value();
  if (auto cause = find_outside_cause(outcome, *fleet_, offload_))
    return {.outside_cause = std::move(cause)};
  check_ranks(turn.arm, outcome);
  // A measured run is not watched, but its start records still show ranks that share a GPU.
  if (!failed && (turn.attempt ? bench_.spec.uses_gpus() : bench_.spec.has_ranks))
    audit_ranks(turn, outcome);
  launch::Log& log = logs_[turn.arm];
  RunResult result =
      bench_.meter.measure(bench_.recorder.stored().history.design, outcome, result_files_, log,
                           fmt::format("{}, in {}{}", bench_.spec.arms[turn.arm].name,
                                       turn.attempt ? "" : "the ", title_of(turn)));
  if (const auto advice =
          advised_ ? std::nullopt : bench_.meter.advice(turn, result, outcome, log)) {
    base::note(*advice);
    advised_ = true;
  }
  return result;
}

std::optional<std::string> LiveRunner::confirm_pair() {
  auto cause = fleet_->confirm();
  bench_.lock.check();
  bench_.inputs.confirm();
  return cause;
}

// A step that fails is the run's outcome.
launch::Outcome LiveRunner::launch_workload(const Turn& turn,
                                            std::optional<Workload::Finding>& finding) {
  Workload& workload = *bench_.spec.workload;
  const Workload::Place place{scale_, turn.arm,
                              make_run_folder(scale_folder() / "runs" / run_name(turn))};
  const std::vector<Workload::Step> steps = workload.lay_out(place);
  launch::Outcome outcome;
  for (const Workload::Step& step : steps) {
    outcome = launch_arm(turn, program_for(bench_.arms.programs[turn.arm], step, place.folder));
    if (&step != &steps.back() && launch::failure_of(outcome)) return outcome;
  }
  finding = examine_run(workload, place, outcome, logs_[turn.arm]);
  return outcome;
}

void LiveRunner::apply(const Workload::Finding& finding, const Turn& turn, RunResult& result) {
  if (finding.disagrees) result.disagreement = fmt::format("{}: {}", run_name(turn), finding.why);
  if (finding.caveat && is_new(*finding.caveat)) {
    base::warn(*finding.caveat);
    bench_.recorder.caveat(scale_, *finding.caveat);
  }
  auto& metrics = result.run.metrics;
  if (!finding.merit) {
    result.run = {.failure = Failure{finding.why}};
    result.fix_for_spec.reset();
    result.learnt.clear();
  } else if (!result.run.failure) {
    metrics.insert(metrics.begin(), readers::summarise({*finding.merit}, finding.unit));
  }
}

launch::Outcome LiveRunner::launch_arm(const Turn& turn, launch::Program program) {
  const std::string& mark = bench_.fleets.mark;
  launch::Request request{
      .plan = plan_for(bench_.spec, scale_, turn.arm, fleet_->shapes()),
      .target = fleet_->target(),
      .timeout = bench_.spec.timeout,
      .mark = mark,
      .inspect = !turn.attempt,
      .echo = is_new(fmt::format("run {} {}", turn.arm, program.command.argv[0])) ||
              bench_.spec.verbose};
  request.collectives = offload_.variables();
  if (request.plan) {
    request.records =
        bench_.fleets.folder / "live" / fmt::format("{}-{}-{}", mark.substr(0, 6), scale_, ++runs_);
  }
  result_files_ = bench_.meter.result_files(program.command.folder);
  program.command =
      bench_.inputs.watched(std::move(program.command), request.plan ? request.plan->nodes : 0);
  return launch::launch(std::move(program), std::move(request), logs_[turn.arm]);
}

void LiveRunner::run_hook(std::size_t arm, const char* kind, const std::string& line,
                          bool may_fail) {
  // After a stop signal the clean-up still runs, but not for ever.
  const bool stopping = !line.empty() && base::stop_signal().has_value();
  if (line.empty() || (stopping && std::string_view(kind) == "prepare")) return;
  const base::Command command = hook_command(bench_.arms.programs[arm], line);
  if (is_new(base::to_shell(command)) || bench_.spec.verbose) base::echo(command);
  base::Supervision how{.interruptible = !stopping};
  if (stopping) how.timeout = base::Seconds(30);
  const base::Captured hook = base::capture(bench_.inputs.watched(command), how);
  const std::string output = base::masked(hook.out + hook.err);
  write_block(logs_[arm], kind, output);
  if (hook.ending.succeeded()) return;
  const std::string message = fmt::format(
      "{}: --{} {} {}{}", bench_.spec.arms[arm].name, kind, base::quote(base::masked(line)),
      base::describe(hook.ending), launch::quoted_lines(launch::last_lines_of(output)));
  if (!may_fail && !stopping) {
    throw base::Error(base::Exit::failed, message,
                      "mend it, or end it with `|| true` if its failure does not matter");
  }
  base::warn(message);
}

bool LiveRunner::is_new(const std::string& saying) { return said_.insert(saying).second; }

void LiveRunner::check_ranks(std::size_t arm, const launch::Outcome& outcome) {
  const std::string& name = bench_.spec.arms[arm].name;
  if (bench_.fleets.scheduler != nullptr) launch::check_hosts(outcome, fleet_->shapes());
  if (launch::check_world(bench_.arms.programs[arm], outcome, name) &&
      !bench_.recorder.stored().history.scales[scale_].mpi) {
    bench_.recorder.saw_mpi(scale_);
  }
  const bool leaves_strays =
      std::ranges::any_of(outcome.ranks, [](const launch::RankOutcome& rank) {
        return rank.end && rank.end->strays > 0 && rank.end->succeeded();
      });
  if (leaves_strays && is_new("strays " + name)) {
    bench_.fleets.on_event(
        name + " leaves processes running when it exits; they are ended, and not timed");
  }
}

void LiveRunner::audit_ranks(const Turn& turn, const launch::Outcome& outcome) {
  const std::size_t arm = turn.arm;
  const std::string& name = bench_.spec.arms[arm].name;
  const placement::Plan plan = plan_for(bench_.spec, scale_, arm, fleet_->shapes()).value();
  const launch::Audit audit = require_binding(name, outcome, plan, fleet_->shapes());
  const std::string summary = name + ": " + launch::summary_of(audit);
  if (!turn.attempt && !plan.layouts.empty() && is_new(summary)) bench_.fleets.on_event(summary);
}

}  // namespace assay::experiment

#include "apps/study/point_runner.hpp"

#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>

#include "apps/shard/shard.hpp"
#include "base/console.hpp"
#include "base/signals.hpp"
#include "debug/stack_view.hpp"
#include "experiment/run/live_runner.hpp"
#include "experiment/run/scrutiny.hpp"
#include "experiment/run/workload_run.hpp"
#include "launch/audit.hpp"
#include "launch/kept_tables.hpp"

namespace assay::apps::study {
namespace {

namespace fs = std::filesystem;

// Never one that an earlier run has used, even a run that was killed before its record.
std::string make_run_folder(const fs::path& study, const experiment::Scale& scale, bool warmup) {
  for (int number = 1;; ++number) {
    std::string name =
        fmt::format("{}/{}-{}", experiment::folder_name(scale), warmup ? "warm-up" : "run", number);
    if (fs::exists(study / name) || fs::exists(study / (name + ".log"))) continue;
    base::make_folder(study / name);
    return name;
  }
}

// What the launcher said must never be judged, nor a log that lacks or masks a part.
fs::path output_of_ranks(const fs::path& log, const launch::Outcome& outcome) {
  if (outcome.log_begin == 0 && outcome.output.file->path() == log) return log;
  fs::path path = fs::path(log).replace_extension(".ranks.log");
  experiment::copy_run_output(outcome, path);
  return path;
}

Judgement judge_failure(const launch::Outcome& outcome, const fs::path& log) {
  Judgement failure{.why = launch::failure_of(outcome).value()};
  if (const auto stacks = debug::stacks_at_time_out(outcome)) {
    failure.why += "; at the time-out, " + stacks->finding;
    const std::string tree =
        debug::present_stacks("At the time-out", *stacks, debug::StackFormat::text, false);
    base::replace_file(fs::path(log).replace_extension(".stacks.txt"), tree);
    base::note(tree);
  }
  return failure;
}

Judgement judge_launch(const Plan& plan, const Problem& problem, const fs::path& folder,
                       const fs::path& log, const launch::Outcome& outcome) {
  const auto ending = experiment::plain_ending(outcome);
  // The program's own figure outlives a rank that the launcher ended; the slowest rank's time does
  // not.
  if (!ending || (ending->cut_short && !problem.rules.merit)) return judge_failure(outcome, log);
  const Evidence evidence{folder, output_of_ranks(log, outcome), ending->seconds, ending->status};
  Judgement judgement = judge_run(plan.app, problem, evidence);
  experiment::shorten_run_output(outcome, base::File(log, O_RDONLY), evidence.output);
  if (judgement.state == CheckState::failed && ending->status != 0)
    return judge_failure(outcome, log);
  return judgement;
}

// What a good run that was watched shows of its figure.
std::vector<std::string> caveats_of_watched(const Plan& plan, const Problem& problem,
                                            const launch::Outcome& outcome, double value) {
  constexpr double dwarfs_mpi_start = 10;
  if (plan.app.runs_apart()) return {};
  const bool has_mpi = std::ranges::any_of(
      outcome.ranks, [](const launch::RankOutcome& rank) { return rank.loaded_mpi.has_value(); });
  if (!has_mpi && problem.ranks > 1) {
    return {
        "no rank was seen to load an MPI library; unless it is linked statically, the ranks "
        "are replicas, and this is not scaling"};
  }
  if (has_mpi && !problem.rules.merit && plan.choice.mode != Mode::smoke &&
      value < dwarfs_mpi_start) {
    return {
        "the elapsed time includes MPI's start-up, which distorts the efficiency of so short a "
        "run; raise --size, or give the entry's merit a pattern"};
  }
  return {};
}

}  // namespace

PointRunner::PointRunner(const Bench& bench, std::size_t largest)
    : bench_(bench), fleet_(experiment::make_fleet(bench.plan.spec, largest, bench.fleets)) {}

bool PointRunner::make_ready(std::optional<base::Seconds> needed) {
  base::throw_if_stopped();
  const bool changed = fleet_->make_ready(needed);
  if (changed) echoed_.clear();
  return changed;
}

std::variant<Run, Void> PointRunner::run(std::size_t point, bool warmup) {
  const Plan& plan = bench_.plan;
  const Problem& problem = plan.problems[point];
  const auto start = base::Clock::now();
  const launch::Target target = fleet_->target();
  Run run{.point = point,
          .warmup = warmup,
          .folder = make_run_folder(bench_.fleets.folder, plan.spec.scales[point], warmup),
          .place = target.scheduler != nullptr ? "job " + target.job : base::host_name()};
  const fs::path folder = (bench_.fleets.folder / run.folder).lexically_normal();
  const std::vector<Stage> stages = lay_out_run(plan.app, problem, folder);
  for (std::size_t index = 0; index < stages.size(); ++index) {
    if (!fleet_->is_intact()) return Void{"the stage before left a node unfit for the next"};
    const bool measured = index + 1 == stages.size();
    const std::string suffix = measured ? ".log" : fmt::format(".stage-{}.log", index + 1);
    const fs::path log = folder.string() + suffix;
    auto program = program_for(plan, bench_.programs, problem, index, stages[index], folder);
    if (const auto cause = offload_.prepare(plan.spec.arms.at(0), program.command, target,
                                            plan.spec.scales[point].nodes)) {
      return Void{*cause};
    }
    const std::size_t arm = arm_of(plan, problem, index);
    bench_.inputs.begin_run(arm, is_watched(run));
    program.command =
        bench_.inputs.watched(std::move(program.command), plan.spec.scales[point].nodes);
    const launch::Outcome outcome = launch_stage(run, program, log);
    if (const auto cause = experiment::find_outside_cause(outcome, *fleet_, offload_))
      return Void{*cause};
    check_ranks(run, program, outcome);

    if (measured) {
      run.judgement = judge_launch(plan, problem, folder, log, outcome);
      if (const auto value = run.judgement.value; value && is_watched(run))
        run.caveats = caveats_of_watched(plan, problem, outcome, *value);
    } else if (launch::failure_of(outcome)) {
      run.judgement = judge_failure(outcome, log);
      run.judgement.why.insert(0,
                               fmt::format("in stage {} ({}), ", index + 1, run.folder + suffix));
    }
    const bool ran_well = measured ? run.is_good() : !launch::failure_of(outcome);
    if (is_watched(run)) bench_.inputs.end_warm_up(arm, ran_well);
    if (ran_well) continue;
    if (run.judgement.state == CheckState::failed) run.last_lines = outcome.last_lines;
    break;
  }
  // A check's script that a stop has cut short says nothing of the answer.
  if (!run.is_good()) base::throw_if_stopped();
  echoed_.insert(point);
  // An allocation that holds only warm-ups has not paid off, so it is not confirmed for one.
  if (const auto cause = warmup ? std::nullopt : fleet_->confirm()) return Void{*cause};
  bench_.lock.check();
  if (!warmup) bench_.inputs.confirm();
  run.seconds = base::Seconds(base::Clock::now() - start).count();
  return run;
}

launch::Outcome PointRunner::launch_stage(Run& run, const launch::Program& program,
                                          const fs::path& log) {
  const experiment::Spec& spec = bench_.plan.spec;
  const auto nodes = nodes_of(run.point);
  launch::Request request{.plan = experiment::plan_for(spec, run.point, 0, nodes),
                          .target = fleet_->target(),
                          .timeout = spec.timeout,
                          .records = bench_.fleets.folder / "live" /
                                     fmt::format("{}-{}-{}", bench_.fleets.mark.substr(0, 6),
                                                 run.point, log.stem().string()),
                          .mark = bench_.fleets.mark,
                          .inspect = is_watched(run),
                          .echo = spec.verbose || !echoed_.contains(run.point)};
  request.collectives = offload_.variables();
  for (auto* names : {&request.target.hosts, &request.target.addresses})
    names->resize(std::min(names->size(), nodes.size()));
  run.command = base::to_shell(launch::launch_command(program, request));
  launch::Log output(log);
  launch::Outcome outcome = launch::launch(program, std::move(request), output);
  launch::keep_table(log.parent_path(), log.stem(), outcome);
  return outcome;
}

void PointRunner::check_ranks(Run& run, const launch::Program& program,
                              const launch::Outcome& outcome) {
  const experiment::Spec& spec = bench_.plan.spec;
  const std::string& name = bench_.plan.app.name;
  const auto nodes = nodes_of(run.point);
  if (bench_.fleets.scheduler != nullptr) launch::check_hosts(outcome, nodes);
  launch::check_world(program, outcome, name);
  // A measured run is not watched, but its start records still show ranks that share a GPU.
  if (!experiment::plain_ending(outcome) || (!is_watched(run) && !spec.uses_gpus())) return;
  const launch::Audit audit = experiment::require_binding(
      name, outcome, experiment::plan_for(spec, run.point, 0, nodes).value(), nodes);
  if (is_watched(run)) run.audit = launch::summary_of(audit);
}

std::vector<placement::NodeShape> PointRunner::nodes_of(std::size_t point) const {
  const auto& all = fleet_->shapes();
  return {all.begin(), all.begin() + bench_.plan.spec.scales[point].nodes};
}

// Watching costs time, which only a smoke test can spare.
bool PointRunner::is_watched(const Run& run) const {
  return run.warmup || bench_.plan.choice.mode == Mode::smoke;
}

}  // namespace assay::apps::study

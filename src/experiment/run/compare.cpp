#include "experiment/run/compare.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "cluster/allocation.hpp"
#include "debug/stacks.hpp"
#include "experiment/original/block_logs.hpp"
#include "experiment/run/context.hpp"
#include "experiment/run/live_runner.hpp"
#include "experiment/run/same_arms.hpp"
#include "experiment/store/results_folder.hpp"
#include "launch/guard.hpp"
#include "launch/registry.hpp"
#include "rank/mpi_library.hpp"

namespace assay::experiment {
namespace {

// Short enough for any JSON reader to keep exact.
std::uint64_t fresh_seed() { return base::random_number() >> 16U; }

void announce_resume(const Stored& stored, const std::filesystem::path& folder) {
  std::size_t pairs = 0;
  for (const ScaleHistory& scale : stored.history.scales) pairs += scale.pairs.size();
  base::note(
      fmt::format("resuming {}, which holds {}", folder.string(), base::counted(pairs, "pair")));
}

// A scale that fails leaves the others their turn; a stop, a wrong spec or a limit ends them all.
std::optional<base::Error> run_scales(const Workbench& bench) {
  const Spec& spec = bench.spec;
  std::optional<base::Error> first_error;
  for (std::size_t scale = 0; scale < spec.scales.size(); ++scale) {
    const History& history = bench.recorder.stored().history;
    if (!needs_pairs(history.design, spec.rule, history.scales[scale])) continue;
    if (spec.scales.size() > 1) base::note("at " + folder_name(spec.scales[scale]) + ":");
    try {
      if (first_error) {
        // What broke the last scale may break every scale, and should not cost an allocation each.
        bench.lock.check();
        bench.inputs.check();
        bench.recorder.sync();
      }
      LiveRunner runner(bench, scale);
      run_scale(spec, scale, runner, bench.recorder);
      bench.inputs.finish();
    } catch (const base::Error& error) {
      if (error.exit() != base::Exit::failed && error.exit() != base::Exit::too_many_ranks)
        return error;
      if (spec.scales.size() > 1) base::warn(base::split(error.what(), '\n')[0]);
      if (!first_error) first_error = error;
    }
  }
  return first_error;
}

// Too few pairs can end an experiment before `--fail-max` does, and that is no success.
std::optional<base::Error> arm_without_runs(const History& history) {
  for (const ScaleHistory& scale : history.scales) {
    std::vector<const Failure*> failures(history.design.arms.size());
    std::vector<bool> ran_well(failures.size());
    for (const Pair& pair : scale.pairs) {
      for (const Run& run : pair.runs) {
        if (run.failure) failures[run.arm] = &*run.failure;
        ran_well[run.arm] = ran_well[run.arm] || !run.failure;
      }
    }
    for (std::size_t arm = 0; arm < failures.size(); ++arm) {
      if (ran_well[arm] || failures[arm] == nullptr) continue;
      const auto& stacks = failures[arm]->stacks;
      return base::Error(
          base::Exit::failed,
          fmt::format("every measured run of {} failed: {}{}{}", history.design.arms[arm],
                      failures[arm]->cause, stacks ? "\n  at the time-out, " + stacks->finding : "",
                      launch::quoted_lines(failures[arm]->last_lines)),
          "mend the cause, and start anew with --fresh");
    }
  }
  return std::nullopt;
}

std::string html_report_of(const Stored& stored) {
  const History& history = stored.history;
  const Presentation how{.format = Format::html};
  return stored.purpose == Purpose::noise ? present_noise(history, analyse_noise(history), how)
                                          : present(history, analyse(history), how);
}

Comparison run_and_report(const Workbench& bench) {
  auto error = run_scales(bench);
  if (!error) error = arm_without_runs(bench.recorder.stored().history);
  if (bench.fleets.scheduler != nullptr && bench.spec.where.kind != cluster::Kind::ssh) {
    base::note(
        fmt::format("this start used {:.2g} node-hours", bench.fleets.spending.node_hours()));
  }
  base::clear_live_line();
  rmdir((bench.folder / "live").c_str());
  try {
    bench.recorder.sync();
    base::replace_file(bench.folder / "report.html", html_report_of(bench.recorder.stored()));
  } catch (const base::Error& late) {
    if (!error) throw;
    if (std::string_view(late.what()) != error->what()) base::warn(late.what());
  }
  return {bench.recorder.stored(), bench.folder, error};
}

// A plain command may start MPI too, by a launcher of its own or as a single rank.
bool starts_mpi(const Spec& spec, const ReadyArms& arms) {
  if (spec.has_ranks) {
    return std::ranges::any_of(arms.programs, [](const launch::Program& program) {
      return program.mpi && !program.mpi->guessed;
    });
  }
  return spec.design.hidden_ranks || std::ranges::any_of(arms.inputs, [](const auto& input) {
           return input.second.role == Role::library && rank::mpi_family_of(input.first);
         });
}

void record_start(const Spec& spec, const ReadyArms& arms, const std::string& mark,
                  Recorder& recorder) {
  const Stored& stored = recorder.stored();
  const bool resumed = !stored.attempts.empty();
  if (!resumed) {
    recorder.experiment(spec, spec.seed.value_or(fresh_seed()), arms.inputs,
                        starts_mpi(spec, arms));
  }
  recorder.start(spec.rule, reproduce_command(spec), mark, context_of(spec, arms, stored.seed));
}

void label_results(const std::string& label, Recorder& recorder) {
  for (std::size_t scale = 0; scale < recorder.stored().history.scales.size(); ++scale)
    recorder.caveat(scale, label);
}

InputKeeper::Journal journal_of_inputs(Recorder& recorder, const launch::FleetSetting& fleets) {
  return {.inputs = recorder.stored().inputs,
          .has_results = has_pairs(recorder.stored().history),
          .learn = [&](const Inputs& inputs) { recorder.inputs(inputs); },
          .forget = [&](const std::string& path) { recorder.output(path); },
          .say = [&](const std::string& text) { fleets.on_event(text); },
          .label = [&](const std::string& text) { label_results(text, recorder); }};
}

}  // namespace

Comparison compare(const Spec& spec, const std::function<void()>& on_started) {
  const launch::Guard guard;
  const Meter meter(spec);
  const auto scheduler = cluster::make_scheduler(spec.where);
  if (scheduler && !spec.timeout)
    base::warn("with no --timeout, a run that hangs holds its nodes for as long as it can");

  const std::filesystem::path folder = results_folder(spec);
  // A set-up may build the program, so it waits for the lock. Otherwise a mistake in a command is
  // found before any folder is made.
  const bool has_setup =
      std::ranges::any_of(spec.arms, [](const ArmSpec& arm) { return !arm.setup.empty(); });
  ReadyArms arms;
  std::vector<std::string> labels;
  const auto make_ready = [&] {
    arms = make_arms_ready(spec);
    labels = check_arms_differ(spec, arms);
  };
  if (!has_setup) make_ready();
  base::make_folder(folder, base::Exit::usage);
  const base::FolderLock lock(folder);
  if (has_setup) make_ready();
  check_launches(spec, arms, scheduler.get());

  auto [earlier, earlier_mark] = open_results(folder, spec, arms);
  const bool finished = earlier && is_finished(earlier->history, spec.rule);
  if (finished) {
    base::note(fmt::format("nothing ran: the experiment in {} is finished (--fresh starts anew)",
                           folder.string()));
  } else if (earlier) {
    announce_resume(*earlier, folder);
  }
  // Otherwise the first allocation takes a leftover over, or cancels it.
  if (finished || !scheduler || spec.where.job) cluster::release_leftover(folder, spec.where.job);
  Recorder recorder(folder / journal_name, std::move(earlier).value_or(Stored()));
  record_start(spec, arms, guard.mark(), recorder);
  for (const std::string& label : labels) {
    if (!finished) label_results(label, recorder);
  }
  base::replace_file(folder / "experiment.toml", resolved_file(spec, recorder.stored().seed));
  if (spec.from_env) {
    BlockLogs logs(folder, folder / folder_name(spec.scales[0]), recorder.stored().history);
    recorder.after_each_pair([logs]() mutable { logs.update(); });
  }
  launch::FleetSetting fleets = fleet_setting(spec, scheduler.get(), folder, guard.mark());
  fleets.earlier_mark = earlier_mark;
  fleets.banned = recorder.stored().banned;
  fleets.on_ban = [&](const std::string& node, const std::string& cause) {
    recorder.exclude(node, cause);
  };
  InputKeeper inputs(spec, arms, folder, journal_of_inputs(recorder, fleets));
  for (std::size_t arm = 0; arm < spec.arms.size() && spec.warmup == 0 && !finished; ++arm)
    inputs.guess(arm);
  const launch::Registration registration({.mark = guard.mark(),
                                           .title = "the experiment in " + folder.string(),
                                           .folder = std::filesystem::absolute(folder),
                                           .plain = !spec.has_ranks && !plan_for(spec, 0, 0, {}),
                                           .where = spec.where});
  if (on_started) on_started();
  return run_and_report({spec, arms, meter, lock, recorder, inputs, fleets, folder});
}

}  // namespace assay::experiment

#include "apps/study/study.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "apps/study/programs.hpp"
#include "apps/study/turns.hpp"
#include "apps/study/view.hpp"
#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "cluster/allocation.hpp"
#include "experiment/run/context.hpp"
#include "experiment/run/layout.hpp"
#include "experiment/store/results_folder.hpp"
#include "experiment/store/stored_text.hpp"
#include "launch/guard.hpp"
#include "launch/registry.hpp"

namespace assay::apps::study {
namespace {

using Path = std::filesystem::path;

std::optional<std::string> why_anew(const Plan& plan, const std::optional<Stored>& stored,
                                    const Header& now, const experiment::ReadyArms& programs) {
  if (plan.spec.fresh) return "--fresh was given";
  if (!stored) return std::nullopt;
  const Header& before = stored->header;
  auto changes = experiment::differences(before.identity, now.identity);
  if (plan.spec.seed && now.seed != before.seed)
    changes.push_back(fmt::format("--seed was {}, and is now {}", before.seed, now.seed));
  if (changes.empty())
    changes = experiment::changed_since(before.inputs, stored->start.context, plan.spec, programs)
                  .certain;
  if (changes.empty() &&
      !std::ranges::equal(before.points, now.points, {}, &Point::scale, &Point::scale))
    changes.emplace_back("its journal holds other points");
  if (!changes.empty()) return "the study has changed:" + experiment::listed_changes(changes);
  if (!plan.spec.out && is_finished(*stored, plan.repeats))
    return "the last such study was finished";
  return std::nullopt;
}

// What the plan can go on with, in a folder that is locked.
std::optional<Stored> open_study(const Plan& plan, const Path& folder, const Header& now,
                                 const experiment::ReadyArms& programs, std::string& earlier_mark) {
  if (!exists(folder / experiment::journal_name)) {
    experiment::refuse_to_overwrite(folder);
    return std::nullopt;
  }
  std::optional<Stored> stored;
  try {
    stored = load_study(folder);
  } catch (const base::Error&) {
    if (!plan.spec.fresh) throw;
  }
  if (stored) earlier_mark = stored->start.mark;
  experiment::clear_after_start(folder, earlier_mark);
  const auto why = why_anew(plan, stored, now, programs);
  if (!why) return stored;
  experiment::move_aside(folder, *why);
  return std::nullopt;
}

void begin_start(const Plan& plan, const experiment::ReadyArms& programs, const std::string& mark,
                 Recorder& recorder) {
  const Stored& stored = recorder.stored();
  const auto context = experiment::context_of(plan.spec, programs, stored.header.seed);
  recorder.start({plan.repeats, plan.threshold, plan.spec.design.confidence,
                  command_to_repeat(plan), mark, context});
}

experiment::InputKeeper::Journal journal_of_inputs(Recorder& recorder,
                                                   const launch::FleetSetting& fleets) {
  return {.inputs = recorder.stored().header.inputs,
          .has_results = std::ranges::count(recorder.stored().runs, false, &Run::warmup) > 0,
          .learn = [&](const experiment::Inputs& inputs) { recorder.inputs(inputs); },
          .forget = [&](const std::string& path) { recorder.output(path); },
          .say = [&](const std::string& text) { fleets.on_event(text); }};
}

// A wrong answer comes before a failure.
std::optional<base::Error> fault_of_points(const Stored& stored, const Path& folder) {
  const std::vector<PointResult> results = tally(stored);
  const auto about = [&](const Run& run, std::string_view what) {
    return fmt::format("{} {} on {}: {}{}\n  its folder and log: {}", stored.header.app, what,
                       name_of(stored.header.points[run.point]), run.judgement.why,
                       launch::quoted_lines(run.last_lines), (folder / run.folder).string());
  };
  for (const PointResult& result : results) {
    if (result.check != CheckState::wrong) continue;
    return base::Error(base::Exit::failed, about(*result.telling, "gave a wrong answer"),
                       "mend the build or the entry; a change of either, or --fresh, starts anew");
  }
  for (auto run = stored.runs.rbegin(); run != stored.runs.rend(); ++run) {
    if (run->is_good() || !wants_runs(results[run->point], stored.start.repeats)) continue;
    return base::Error(
        base::Exit::failed, about(*run, "failed"),
        "mend the cause and run the same command; raise --fail-max if failures are expected");
  }
  return std::nullopt;
}

Done work_and_report(const Bench& bench, const Path& folder) {
  std::optional<base::Error> error;
  try {
    take_turns(bench);
    bench.inputs.finish();
    error = fault_of_points(bench.recorder.stored(), folder);
  } catch (const base::Error& fault) {
    error = fault;
  }
  base::clear_live_line();
  if (bench.fleets.scheduler != nullptr && bench.plan.spec.where.kind != cluster::Kind::ssh) {
    base::note(
        fmt::format("this start used {:.2g} node-hours", bench.fleets.spending.node_hours()));
  }
  rmdir((folder / "live").c_str());
  try {
    // Nothing more may be written to a folder that another start has taken over.
    bench.lock.check();
    if (error) bench.recorder.halt(std::string(base::split(error->what(), '\n')[0]));
    bench.recorder.sync();
    write_report(bench.recorder.stored(), folder);
  } catch (const base::Error& late) {
    if (!error) throw;
    if (std::string_view(late.what()) != error->what()) base::warn(late.what());
  }
  return {bench.recorder.stored(), folder, error};
}

}  // namespace

Header header_of(const Plan& plan) {
  const App& app = plan.app;
  Header header{app.name, app.title, app.type, plan.choice.mode, app.merit, app.notes};
  header.identity = experiment::storable(identity_of(plan));
  for (std::size_t index = 0; index < plan.problems.size(); ++index) {
    const Problem& problem = plan.problems[index];
    const auto& [fit, caveats] = plan.spec.fits[index];
    Point point{.scale = plan.spec.scales[index],
                .size = problem.size,
                .work = problem.work,
                .program = base::quote_all(problem.stages.back().argv),
                .caveats = caveats};
    if (fit.gpus_per_node) point.gpus = std::min(fit.ranks, fit.nodes * *fit.gpus_per_node);
    header.points.push_back(std::move(point));
  }
  return header;
}

Done run_study(const Plan& plan, const std::function<void()>& on_started) {
  const experiment::Spec& spec = plan.spec;
  const launch::Guard guard;
  const auto scheduler = cluster::make_scheduler(spec.where);
  if (scheduler && !spec.timeout)
    base::warn("with no --timeout, a run that hangs holds its nodes for as long as it can");

  // A set-up may build the program, so it waits for the lock. Otherwise a missing program is found
  // before any folder is made.
  const bool has_setup = !spec.arms.at(0).setup.empty();
  auto programs = has_setup ? experiment::ReadyArms() : make_programs_ready(plan);
  const Path folder = folder_of(plan);
  base::make_folder(folder, base::Exit::usage);
  const base::FolderLock lock(folder);
  if (has_setup) programs = make_programs_ready(plan);
  experiment::check_launches(spec, programs, scheduler.get());

  Header header = header_of(plan);
  header.seed = spec.seed.value_or(base::random_number() >> 16U);  // exact in any JSON reader
  header.inputs = programs.inputs;
  launch::FleetSetting fleets =
      experiment::fleet_setting(spec, scheduler.get(), folder, guard.mark());
  fleets.step = "run";
  const auto earlier = open_study(plan, folder, header, programs, fleets.earlier_mark);
  const bool finished = earlier && is_finished(*earlier, plan.repeats);
  if (finished) {
    base::note(fmt::format("nothing ran: the study in {} is finished (--fresh starts anew)",
                           folder.string()));
  } else if (earlier) {
    base::note(fmt::format("resuming {}, which holds {}", folder.string(),
                           base::counted(earlier->runs.size(), "run")));
  }
  // Otherwise the first allocation takes a leftover over, or cancels it.
  if (finished || !scheduler || spec.where.job) cluster::release_leftover(folder, spec.where.job);

  Recorder recorder(folder / experiment::journal_name, earlier.value_or(Stored()));
  if (!earlier) recorder.header(header);
  begin_start(plan, programs, guard.mark(), recorder);
  if (!finished) {
    for (const std::string& warning : analyse({.header = header}).warnings) base::warn(warning);
  }
  experiment::InputKeeper inputs(spec, programs, folder, journal_of_inputs(recorder, fleets));
  if (spec.warmup == 0 && plan.choice.mode != Mode::smoke && !finished) {
    for (std::size_t arm = 0; arm < spec.arms.size(); ++arm) inputs.guess(arm);
  }
  fleets.banned = recorder.stored().banned;
  fleets.on_ban = [&](const std::string& node, const std::string& cause) {
    recorder.exclude(node, cause);
  };
  fleets.on_event = [&](const std::string& text) {
    base::note(text);
    recorder.event(text);
  };
  const launch::Registration registration({.mark = guard.mark(),
                                           .title = "the study in " + folder.string(),
                                           .folder = fleets.folder,
                                           .where = spec.where});
  if (on_started) on_started();
  return work_and_report({plan, programs, lock, recorder, inputs, fleets}, folder);
}

}  // namespace assay::apps::study

#include "experiment/run/compare.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "experiment/run/context.hpp"
#include "experiment/run/live_runner.hpp"
#include "experiment/store/results_folder.hpp"
#include "launch/guard.hpp"
#include "launch/local_node.hpp"

namespace assay::experiment {
namespace {

// Every scale is checked before the first one runs.
std::vector<placement::NodeShape> checked_nodes(const Spec& spec) {
  if (!spec.has_ranks) return {};
  const std::vector nodes{launch::local_node()};
  for (const Scale& scale : spec.scales) plan_for(spec, scale, 0, nodes);
  return nodes;
}

// Short enough for any JSON reader to keep exact.
std::uint64_t fresh_seed() { return base::random_number() >> 16U; }

void announce_resume(const Stored& stored, const std::filesystem::path& folder) {
  std::size_t pairs = 0;
  for (const ScaleHistory& scale : stored.history.scales) pairs += scale.pairs.size();
  base::note(
      fmt::format("resuming {}, which holds {}", folder.string(), base::counted(pairs, "pair")));
}

// A scale that fails leaves the others their turn; a stop or a wrong spec ends them all.
std::optional<base::Error> run_scales(const Workbench& bench,
                                      const std::vector<placement::NodeShape>& nodes) {
  const Spec& spec = bench.spec;
  std::optional<base::Error> first_error;
  for (std::size_t scale = 0; scale < spec.scales.size(); ++scale) {
    if (!needs_pairs(spec.design, spec.rule, bench.recorder.stored().history.scales[scale]))
      continue;
    if (spec.scales.size() > 1) base::note("at " + folder_name(spec.scales[scale]) + ":");
    try {
      LiveRunner runner(bench, scale, nodes);
      run_scale(spec, scale, runner, bench.recorder);
    } catch (const base::Error& error) {
      if (error.exit() != base::Exit::failed) return error;
      if (bench.recorder.stored().history.scales[scale].halt != Halt::failures) return error;
      if (spec.scales.size() > 1) base::warn(base::split(error.what(), '\n')[0]);
      if (!first_error) first_error = error;
    }
  }
  return first_error;
}

Comparison run_and_report(const Workbench& bench, const std::vector<placement::NodeShape>& nodes) {
  auto error = run_scales(bench, nodes);
  base::clear_live_line();
  rmdir((bench.folder / "live").c_str());
  try {
    bench.recorder.sync();
    base::replace_file(bench.folder / "report.html",
                       report_of(bench.recorder.stored(), {.format = Format::html}));
  } catch (const base::Error& late) {
    if (!error) throw;
    if (std::string_view(late.what()) != error->what()) base::warn(late.what());
  }
  return {bench.recorder.stored(), bench.folder, error};
}

}  // namespace

Comparison compare(const Spec& spec) {
  base::watch_signals();
  const Meter meter(spec);
  const auto nodes = checked_nodes(spec);
  const std::filesystem::path folder = results_folder(spec);
  // A set-up may build the program, so it waits for the lock. Otherwise a mistake in a command is
  // found before any folder is made.
  const bool has_setup =
      std::ranges::any_of(spec.arms, [](const ArmSpec& arm) { return !arm.setup.empty(); });
  ReadyArms arms = has_setup ? ReadyArms() : make_arms_ready(spec);
  base::make_folder(folder, base::Exit::usage);
  const base::FolderLock lock(folder);
  if (has_setup) arms = make_arms_ready(spec);

  std::optional<Stored> earlier = open_results(folder, spec, arms.inputs);
  if (earlier && is_finished(earlier->history, spec.rule)) {
    base::note(fmt::format("nothing ran: the experiment in {} is finished (--fresh starts anew)",
                           folder.string()));
  } else if (earlier) {
    announce_resume(*earlier, folder);
  }
  Recorder recorder(folder / journal_name, earlier.value_or(Stored()));
  if (!earlier) {
    const bool mpi = std::ranges::any_of(arms.programs, [](const launch::Program& program) {
      return program.mpi && !program.mpi->guessed;
    });
    recorder.experiment(spec, spec.seed.value_or(fresh_seed()), arms.inputs, mpi);
  }
  const launch::Guard guard;
  const std::uint64_t seed = recorder.stored().seed;
  recorder.start(spec.rule, reproduce_command(spec), guard.mark(), context_of(spec, arms, seed));
  base::replace_file(folder / "experiment.toml", resolved_file(spec, seed));
  Inputs watched = recorder.stored().inputs;
  std::erase_if(watched, [&](const auto& input) { return !arms.inputs.contains(input.first); });
  InputWatch inputs(watched);
  return run_and_report({spec, arms, meter, lock, recorder, inputs, folder, guard.mark()}, nodes);
}

std::string report_of(const Stored& stored, const Presentation& how) {
  const History& history = stored.history;
  return stored.purpose == Purpose::noise ? present_noise(history, analyse_noise(history), how)
                                          : present(history, analyse(history), how);
}

std::vector<std::string> dry_run(const Spec& spec) {
  const Meter checks_the_patterns(spec);
  const auto nodes = checked_nodes(spec);
  const ReadyArms arms = make_arms_ready(spec);
  std::vector<std::string> lines;
  for (const Scale& scale : spec.scales) {
    for (std::size_t index = 0; index < spec.arms.size(); ++index) {
      const ArmSpec& arm = spec.arms[index];
      const launch::Program& program = arms.programs[index];
      const launch::Request request{.plan = plan_for(spec, scale, index, nodes),
                                    .timeout = spec.timeout,
                                    .records = std::filesystem::absolute(results_folder(spec)) /
                                               "live" /
                                               fmt::format("{}-{}", folder_name(scale), arm.name)};
      std::vector<std::string> steps;
      if (!arm.prepare.empty()) steps.push_back(base::to_shell(hook_command(program, arm.prepare)));
      steps.push_back(base::to_shell(launch::launch_command(program, request)));
      if (!arm.cleanup.empty()) steps.push_back(base::to_shell(hook_command(program, arm.cleanup)));
      if (!arm.setup.empty()) {
        steps = {fmt::format("(cd {} && eval {} && {})", base::quote(arm.folder.string()),
                             base::quote(arm.setup), base::join(steps, " && "))};
      }
      base::append(lines, steps);
    }
  }
  return lines;
}

}  // namespace assay::experiment

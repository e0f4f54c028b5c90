#include "experiment/engine/setups.hpp"

#include <sys/stat.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiment/engine/inputs/input_finder.hpp"
#include "experiment/engine/inputs/input_folders.hpp"
#include "experiment/engine/inputs/mentions.hpp"
#include "experiment/engine/inputs/reading.hpp"
#include "experiment/spec/varied_arms.hpp"
#include "launch/setup.hpp"

namespace assay::experiment {
namespace {

using WallTime = std::chrono::system_clock::time_point;

WallTime time_of_change(const std::string& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return WallTime(std::chrono::duration_cast<WallTime::duration>(
      std::chrono::seconds(status.st_ctim.tv_sec) +
      std::chrono::nanoseconds(status.st_ctim.tv_nsec)));
}

// What an arm may come to read, as its own set-up leaves it.
Inputs files_as_left(const Spec& spec, const ArmSpec& arm, const base::Command& command,
                     WallTime since) {
  std::set<std::string> files = InputFinder(spec).files_of(arm, command).files;
  files.merge(mentioned_files(files, arm.folder));
  for (const std::string& file : tree_of(arm.folder).files) {
    if (time_of_change(file) > since) files.insert(file);
  }
  std::set<std::string> real;
  for (const std::string& file : files) real.insert({file, real_path(file)});
  return fingerprints_of(real, Role::opened);
}

launch::SetupResult run_and_show(const std::string& script, const base::Command& command) {
  base::echo(launch::setup_as_shown(script, command));
  launch::SetupResult result = launch::run_setup(script, command);
  // Only its last command's status counts, so an earlier one's complaint must be seen.
  const std::string said = base::quoted_lines(launch::last_lines_of(result.output));
  if (!said.empty()) base::note(said.substr(1));
  return result;
}

base::Command setup_context(const ArmSpec& arm, const launch::Program& program) {
  return without_other_parameters(program.command, arm, arm.setup);
}

void take_setup(const launch::SetupResult& result, base::Command& command) {
  command.inherited.merge(base::Variables(result.changes));
  command.limits = result.limits;
  base::learn_secrets(command);
}

}  // namespace

void run_late_setup(const ArmSpec& arm, launch::Program& program, ReadyArms& ready) {
  if (ready.setups.empty()) return;
  const base::Command context = setup_context(arm, program);
  const InContext key = in_context(arm.setup, context);
  if (!ready.setups.contains(key))
    ready.setups[key] = run_and_show(arm.setup.empty() ? ":" : arm.setup, context);
  take_setup(ready.setups[key], program.command);
}

// If one arm passes through a login shell, all do, or its profile would be part of the comparison.
void run_setups(const Spec& spec, ReadyArms& ready) {
  if (std::ranges::all_of(spec.arms, [](const ArmSpec& arm) { return arm.setup.empty(); })) return;
  std::vector<std::vector<std::size_t>> groups;  // the arms that share each set-up
  std::map<InContext, std::size_t> known;
  for (std::size_t arm = 0; arm < spec.arms.size(); ++arm) {
    const InContext key =
        in_context(spec.arms[arm].setup, setup_context(spec.arms[arm], ready.programs[arm]));
    if (known.try_emplace(key, groups.size()).second) groups.emplace_back();
    groups[known[key]].push_back(arm);
  }
  const auto script_of = [&](const auto& group) { return spec.arms[group[0]].setup; };
  // A file's time comes from a coarser clock.
  const WallTime since = std::chrono::system_clock::now() - std::chrono::seconds(1);
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    const std::size_t first = group->front();
    const std::string script = script_of(*group);
    const WallTime begun = std::chrono::system_clock::now();
    const launch::SetupResult result = run_and_show(
        script.empty() ? ":" : script, setup_context(spec.arms[first], ready.programs[first]));
    ready.setup_output[first] = result.output;
    ready.setups[in_context(script, setup_context(spec.arms[first], ready.programs[first]))] =
        result;
    for (auto earlier = groups.begin(); earlier != group && !script.empty(); ++earlier) {
      for (const std::size_t arm : *earlier)
        ready.files[arm].later_setups.push_back({first, begun, std::chrono::system_clock::now()});
    }
    const bool others_follow = std::any_of(
        group + 1, groups.end(), [&](const auto& later) { return !script_of(later).empty(); });
    for (const std::size_t arm : *group) {
      base::Command& command = ready.programs[arm].command;
      take_setup(result, command);
      if (others_follow)
        ready.files[arm].as_left = files_as_left(spec, spec.arms[arm], command, since);
    }
  }
  // From here on, the runs may write to them.
  for (ArmFiles& files : ready.files) {
    for (const auto& [file, input] : files.as_left) {
      if (!is_unchanged(file, input)) files.overwritten.insert(file);
    }
  }
}

void refuse_overwritten(const Spec& spec, const ReadyArms& ready, std::size_t arm,
                        const std::set<std::string>& files) {
  const ArmFiles& known = ready.files[arm];
  if (known.later_setups.empty()) return;
  for (const std::string& file : files) {
    const WallTime changed = time_of_change(file);
    const auto culprit = std::ranges::find_if(known.later_setups, [&](const LaterSetup& setup) {
      return changed > setup.begun && changed <= setup.ended;
    });
    const bool in_time = culprit != known.later_setups.end();
    // Of a file that was not foreseen, only the time is known.
    const std::string name = known.as_left.contains(file) ? file : real_path(file);
    if (known.as_left.contains(name) ? !known.overwritten.contains(name)
                                     : !in_time || known.files.contains(file))
      continue;
    const std::size_t other = (in_time ? *culprit : known.later_setups.back()).arm;
    throw base::usage_error(fmt::format("the set-up of {} overwrites {}, which {} reads",
                                        spec.arms[other].name, file, spec.arms[arm].name),
                            "all set-ups run before the first pair, so have each write to a path "
                            "of its own; to measure "
                            "a program against itself, use assay noise");
  }
}

}  // namespace assay::experiment

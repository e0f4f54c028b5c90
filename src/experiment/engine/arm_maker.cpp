#include "experiment/engine/arm_maker.hpp"

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/secrets.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "experiment/engine/checks.hpp"
#include "experiment/engine/inputs/input_folders.hpp"
#include "experiment/engine/setups.hpp"
#include "experiment/spec/resolve.hpp"
#include "experiment/spec/varied_arms.hpp"
#include "launch/log.hpp"

namespace assay::experiment {
namespace {

// It is written last, so a folder without it holds a build that was cut short.
std::filesystem::path log_of_build(const ArmSpec& arm) {
  return arm.build_folder.string() + ".log";
}

}  // namespace

bool is_fault_of_arm(const base::Error& error) {
  using base::Exit;
  constexpr std::array own{Exit::usage, Exit::too_many_ranks, Exit::no_gpu, Exit::mismatch};
  return std::ranges::count(own, error.exit()) > 0;
}

void ArmMaker::set_up(std::size_t index) {
  if (index < history_.planned_arms()) return;
  while (spec_.arms.size() <= index) {
    const LateArm& late = history_.late_arms.at(spec_.arms.size() - history_.planned_arms());
    ArmSpec arm = arm_with(spec_.templates.at(0), spec_.space.value().values_of(late.setting),
                           spec_.arms[0].build_folder.parent_path());
    arm.name = late.name;
    arm.collectives = spec_.arms[0].collectives;
    spec_.arms.push_back(std::move(arm));
    arms_.programs.emplace_back();
    arms_.files.emplace_back();
  }
  ArmSpec& arm = spec_.arms[index];
  try {
    if (spec_.widest) arm.shape = place_arm(spec_, arm);
  } catch (const base::Error& error) {
    throw base::usage_error(std::string("cannot be placed: ") + error.what(), error.fix());
  }
  arms_.programs[index] = program_of(spec_, arm);
  const std::size_t setups = arms_.setups.size();
  try {
    run_late_setup(arm, arms_.programs[index], arms_);
  } catch (const base::Error& error) {
    if (base::is_stop(error)) throw;
    throw base::usage_error(error.what(), error.fix());
  }
  try {
    if (arms_.setups.size() > setups) inputs_.check();
  } catch (const base::Error& error) {
    throw base::Error(error.exit(),
                      fmt::format("with the set-up of {}, {}", arm.name, error.what()),
                      "a set-up must not overwrite what another setting runs: compile with "
                      "--build, into {{build}}");
  }
  run_checks(spec_, index, arms_.programs[index]);
}

Build ArmMaker::run_build(std::size_t index) {
  const ArmSpec& arm = spec_.arms[index];
  std::error_code ignored;
  std::filesystem::remove(log_of_build(arm), ignored);
  std::filesystem::remove_all(arm.build_folder, ignored);
  base::make_folder(arm.build_folder);
  const base::Command command = build_command(arm, arms_.programs[index]);
  base::echo(command);
  base::Supervision how{.end_strays = true};
  if (index >= history_.planned_arms() && history_.builds.contains(0))
    how.timeout = 10 * history_.builds.at(0).elapsed + base::Seconds(600);
  inputs_.begin_run(index, true);
  const base::Captured reply = base::capture(inputs_.watched(command), how);
  const std::string output = base::masked(reply.out + reply.err);
  base::replace_file(log_of_build(arm), output);
  clashes_.note(arm, of_fresh_build_.emplace(inputs_.end_build(index, reply.ending.succeeded())));
  check_builds();
  inputs_.check();
  Build build{.folder = arm.build_folder.filename(), .elapsed = reply.ending.elapsed};
  if (reply.ending.succeeded()) return build;
  build.failure =
      fmt::format("the build {}{}\n  all output: {}", base::describe(reply.ending),
                  base::quoted_lines(launch::last_lines_of(output)), log_of_build(arm).string());
  return build;
}

Build ArmMaker::built(std::size_t index) {
  const ArmSpec& arm = spec_.arms[index];
  if (arm.build.empty()) return {};
  for (const auto& [other, build] : history_.builds) {
    if (build.folder == arm.build_folder.filename() &&
        (build.failure || (exists(arm.build_folder) && exists(log_of_build(arm))))) {
      clashes_.recall(arm);
      return build;
    }
  }
  return run_build(index);
}

// Many settings of a search may well come to one program, so that is told once.
void ArmMaker::check_for_twin(const ArmSpec& arm, const Build& build) {
  for (const auto& [other, earlier] : history_.builds) {
    if (!build.fingerprint.starts_with("sha256:") || earlier.fingerprint != build.fingerprint ||
        earlier.folder == build.folder)
      continue;
    const std::string& twin = history_.design.arms[other];
    clashes_.refuse_reuse(arm, of_fresh_build_.value(), build.fingerprint, twin);
    if (!std::exchange(has_told_of_twins_, true) || !history_.tuning)
      inputs_.label(
          fmt::format("the builds of {} and {} made the very same program", twin, arm.name));
    return;
  }
}

Build ArmMaker::build(std::size_t index) try {
  const bool is_planned = index < history_.planned_arms();
  set_up(index);
  const ArmSpec& arm = spec_.arms[index];
  of_fresh_build_.reset();
  Build build = built(index);
  if (build.failure && is_planned) {
    throw base::Error(
        base::Exit::failed,
        fmt::format("{}{}: {}", history_.tuning ? "the baseline, " : "", arm.name, *build.failure),
        "mend the build, and run the same command");
  }
  if (build.failure) return build;
  const base::Command& command = arms_.programs[index].command;
  const auto program = base::find_program(command.argv[0], command);
  if (!program && arm.build.empty())
    inputs_.add_named({.probed = {(arm.folder / command.argv[0]).lexically_normal()}});
  if (!is_planned || !arm.build.empty()) find_late_program(spec_, index, arms_);
  const bool is_built = program && !arm.build.empty() && lies_in(*program, arm.build_folder);
  build.fingerprint = is_built ? fingerprint_of(*program) : "";
  if (of_fresh_build_) check_for_twin(arm, build);
  ready_.insert(index);
  return build;
} catch (const base::Error& error) {
  if (index < history_.planned_arms() || !is_fault_of_arm(error)) throw;
  return {.failure = error.what()};
}

void ArmMaker::make_ready(std::size_t index) {
  if (!history_.builds.contains(index) || !has_run_.insert(index).second) return;
  if (const auto failure = ready_.contains(index) ? std::nullopt : build(index).failure) {
    has_run_.erase(index);
    throw base::usage_error(*failure, "");
  }
  if (index < history_.planned_arms()) return;
  const ArmSpec& arm = spec_.arms[index];
  // Without its variables, the libraries of a program are looked up once.
  Reading named{
      finder_
          .files_of(arm, without_other_parameters(arms_.programs[index].command, arm, arm.command))
          .files};
  std::erase_if(named.files, [&](const std::string& file) {
    return !arm.build.empty() && lies_in(file, real_path(arm.build_folder));
  });
  inputs_.add_named(named);
}

}  // namespace assay::experiment

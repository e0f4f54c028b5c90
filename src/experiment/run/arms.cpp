#include "experiment/run/arms.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/shell_words.hpp"
#include "experiment/run/checks.hpp"
#include "experiment/run/input_finder.hpp"
#include "experiment/run/launcher_choice.hpp"
#include "installs/active.hpp"
#include "launch/setup.hpp"

namespace assay::experiment {
namespace {

void check_program(const ArmSpec& arm, const base::Command& command) {
  const std::string& name = command.argv[0];
  if (base::find_program(name, command)) return;
  std::error_code ignored;
  const bool exists = std::filesystem::is_regular_file(arm.folder / name, ignored);
  const bool is_path = name.find('/') != std::string::npos;
  std::string fix = is_path
                        ? "check the path, which starts at " + arm.folder.string() + " (see --dir)"
                        : "check its name and the PATH, or load it with --setup";
  if (exists) fix = is_path ? "run: chmod +x " + base::quote(name) : "write it as ./" + name;
  throw base::usage_error(fmt::format("{}: the program '{}' {}", arm.name, name,
                                      exists && is_path ? "is not executable" : "was not found"),
                          fix);
}

// The GPUs were found, and dealt out, in Assay's own environment.
void refuse_own_gpu_list(const ArmSpec& arm, const base::Command& command) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                           "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}) {
    if (base::variable(command, name) == base::variable(name)) continue;
    throw base::usage_error(
        fmt::format("{}: --env or --setup changes {}, but Assay gives each rank its GPU", arm.name,
                    name),
        "on this machine, export it before you run Assay; in a job, ask for fewer GPUs; "
        "or use --ranks, which binds no GPU");
  }
}

// If one arm passes through a login shell, all do, or its profile would be part of the comparison.
void run_setups(const Spec& spec, ReadyArms& ready) {
  if (std::ranges::all_of(spec.arms, [](const ArmSpec& arm) { return arm.setup.empty(); })) return;
  std::map<InContext, launch::SetupResult> done;
  for (std::size_t i = 0; i < spec.arms.size(); ++i) {
    base::Command& command = ready.programs[i].command;
    const std::string script = spec.arms[i].setup.empty() ? ":" : spec.arms[i].setup;
    const InContext key = in_context(script, command);
    if (!done.contains(key)) {
      base::echo(launch::setup_as_shown(script, command));
      done[key] = launch::run_setup(script, command);
      ready.setup_output[i] = done[key].output;
      // Only its last command's status counts, so an earlier one's complaint must be seen.
      const std::string said = launch::quoted_lines(launch::last_lines_of(done[key].output));
      if (!said.empty()) base::note(said.substr(1));
    }
    command.inherited.merge(base::Variables(done[key].changes));
    command.limits = done[key].limits;
  }
}

}  // namespace

ReadyArms make_arms_ready(const Spec& spec) {
  ReadyArms ready{.setup_output = std::vector<std::string>(spec.arms.size())};
  for (const ArmSpec& arm : spec.arms) {
    base::Command command{base::argv_of(arm.command), arm.variables, {}, arm.folder};
    for (const std::string& name : arm.unrecorded) {
      if (!base::looks_secret(name)) command.inherited.insert(command.variables.extract(name));
    }
    ready.programs.push_back({std::move(command)});
    ready.programs.back().no_collectives = arm.collectives == fabric::Wish::off;
  }
  if (!spec.dry_run) run_setups(spec, ready);
  run_checks(spec, ready);
  InputFinder finder(spec);
  for (std::size_t i = 0; i < spec.arms.size(); ++i) {
    const ArmSpec& arm = spec.arms[i];
    launch::Program& program = ready.programs[i];
    // A dry run may be for another machine, or lack what a set-up provides.
    const bool may_be_missing =
        spec.dry_run && (!arm.setup.empty() || spec.where.kind != cluster::Kind::local ||
                         spec.is_hypothetical() || spec.purpose == Purpose::run);
    if (!may_be_missing) check_program(arm, program.command);
    if (spec.uses_gpus()) refuse_own_gpu_list(arm, program.command);
    const auto libraries = finder.add_arm(arm, program.command);
    if (spec.has_ranks) choose_launcher(spec, arm, libraries, program);
  }
  ready.inputs = finder.take();
  for (const launch::Program& program : ready.programs) {
    for (const auto& [prefix, line] : installs::active_fingerprints(program.command))
      ready.inputs[prefix] = {Role::install, line};
  }
  return ready;
}

base::Command hook_command(const launch::Program& program, const std::string& line) {
  base::Command command = program.command;
  command.argv = {"/bin/sh", "-c", line};
  return command;
}

}  // namespace assay::experiment

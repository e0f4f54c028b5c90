#include "experiment/run/arms.hpp"

#include <fmt/format.h>

#include "base/shell_words.hpp"
#include "experiment/run/checks.hpp"
#include "experiment/run/input_finder.hpp"
#include "experiment/run/launcher_choice.hpp"
#include "experiment/run/setups.hpp"
#include "experiment/store/input_changes.hpp"
#include "installs/active.hpp"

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

}  // namespace

ReadyArms make_arms_ready(const Spec& spec) {
  ReadyArms ready{.setup_output = std::vector<std::string>(spec.arms.size()),
                  .files = std::vector<ArmFiles>(spec.arms.size())};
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
  finder.add_dependencies();
  for (std::size_t i = 0; i < spec.arms.size(); ++i) {
    const ArmSpec& arm = spec.arms[i];
    launch::Program& program = ready.programs[i];
    // A dry run may be for another machine, or lack what a set-up provides.
    const bool may_be_missing =
        spec.dry_run && (!arm.setup.empty() || spec.where.kind != cluster::Kind::local ||
                         spec.is_hypothetical() || spec.purpose == Purpose::run);
    if (!may_be_missing) check_program(arm, program.command);
    if (spec.uses_gpus()) refuse_own_gpu_list(arm, program.command);
    const auto libraries = finder.add_arm(arm, program.command, ready.files[i]);
    refuse_overwritten(spec, ready, i, ready.files[i].files);
    if (spec.has_ranks) choose_launcher(spec, arm, libraries, program);
  }
  ready.inputs = finder.take();
  for (std::size_t i = 0; i < spec.arms.size(); ++i) {
    const ArmSpec& arm = spec.arms[i];
    const base::Command& command = ready.programs[i].command;
    for (const auto& [prefix, line] : installs::active_fingerprints(command))
      ready.inputs[prefix] = {Role::install, line};
    if (spec.dry_run || spec.purpose == Purpose::run) continue;
    ready.inputs["the variables of " + arm.name] =
        variables_of(command, arm.command + " " + arm.prepare + " " + arm.cleanup);
  }
  return ready;
}

base::Command hook_command(const launch::Program& program, const std::string& line) {
  base::Command command = program.command;
  command.argv = {"/bin/sh", "-c", line};
  return command;
}

}  // namespace assay::experiment

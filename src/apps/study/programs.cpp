#include "apps/study/programs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "apps/catalogue/needs.hpp"
#include "apps/shard/shard.hpp"
#include "experiment/run/input_finder.hpp"

namespace assay::apps::study {
namespace {

using experiment::Role;

void watch_file(experiment::Inputs& inputs, const std::filesystem::path& path, Role role) {
  const std::string name = absolute(path).lexically_normal();
  if (std::error_code ignored; !is_regular_file(path, ignored) || inputs.contains(name)) return;
  if (name.starts_with("/proc/") || name.starts_with("/sys/")) return;
  inputs[name] = {role, experiment::fingerprint_of(name)};
}

// Only an absolute path in an argument reaches beyond a run's own folder. Returns the named
// folders.
std::set<std::string> list_inputs(const Plan& plan, experiment::Inputs& inputs) {
  std::set<std::string> folders;
  const auto watch = [&](const std::filesystem::path& path, Role role) {
    watch_file(inputs, path, role);
    if (experiment::is_input_folder(path, plan.spec.arms.at(0).folder))
      folders.insert((absolute(path) / "").lexically_normal().parent_path());
  };
  std::erase_if(inputs, [](const auto& input) { return input.second.role == Role::argument; });
  watch_file(inputs, plan.app.file, Role::dependency);
  const auto watch_named = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const std::string path = word.starts_with('/') ? word : word.substr(word.find('=') + 1);
      if (path.starts_with('/')) watch(path, Role::argument);
    }
  };
  for (const Problem& problem : plan.problems) {
    require_files(plan.app, problem);
    for (const auto& [name, path] : problem.links) watch(path, Role::dependency);
    check_sliced_inputs(problem);
    for (const Stage& stage : problem.stages) watch_named(stage.argv);
    for (const Check& check : problem.rules.checks) watch_named(check.command);
  }
  return folders;
}

void require_programs(const Plan& plan) {
  const experiment::ArmSpec& arm = plan.spec.arms.at(0);
  if (!arm.setup.empty()) return;
  for (const std::string& name : plan.programs) {
    if (base::find_program(name, {.variables = arm.variables})) continue;
    const bool is_path = name.find('/') != std::string::npos;
    throw base::usage_error(
        fmt::format("the program '{}' of {} is {}", name, plan.app.name,
                    is_path ? "not there, or not executable" : "not on the PATH"),
        "name your build with --exe, or load it with --setup; --dry-run needs none");
  }
}

}  // namespace

experiment::ReadyArms make_programs_ready(const Plan& plan) {
  if (plan.spec.dry_run) {
    experiment::Spec lenient = plan.spec;
    lenient.purpose = experiment::Purpose::run;
    return experiment::make_arms_ready(lenient);
  }
  require_programs(plan);
  experiment::ReadyArms ready = experiment::make_arms_ready(plan.spec);
  const std::set<std::string> folders = list_inputs(plan, ready.inputs);
  for (experiment::ArmFiles& named : ready.files) {
    std::erase_if(named.files,
                  [&](const std::string& file) { return !ready.inputs.contains(file); });
    named.folders = folders;
  }
  std::erase_if(ready.inputs, [&](const auto& input) {
    return input.first.starts_with('/') && experiment::is_declared_output(plan.spec, input.first);
  });
  return ready;
}

std::size_t arm_of(const Plan& plan, const Problem& problem, std::size_t index) {
  const auto name = std::ranges::find(plan.programs, problem.stages.at(index).argv.at(0));
  return static_cast<std::size_t>(name - plan.programs.begin());
}

launch::Program program_for(const Plan& plan, const experiment::ReadyArms& ready,
                            const Problem& problem, std::size_t index, const Stage& stage,
                            const std::filesystem::path& folder) {
  launch::Program program = ready.programs.at(arm_of(plan, problem, index));
  base::Command& command = program.command;
  command.argv = stage.argv;
  if (command.argv.at(0).find('/') != std::string::npos)
    command.argv[0] = (command.folder / command.argv[0]).lexically_normal();
  command.variables.merge(base::Variables(stage.variables));
  command.folder = folder;
  return program;
}

}  // namespace assay::apps::study

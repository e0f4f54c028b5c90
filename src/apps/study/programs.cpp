#include "apps/study/programs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "apps/catalogue/needs.hpp"
#include "apps/shard/shard.hpp"

namespace assay::apps::study {
namespace {

using experiment::Role;

void watch_file(experiment::Inputs& inputs, const std::filesystem::path& path, Role role) {
  const std::string name = absolute(path).lexically_normal();
  if (std::error_code ignored; !is_regular_file(path, ignored) || inputs.contains(name)) return;
  if (name.starts_with("/proc/") || name.starts_with("/sys/")) return;
  inputs[name] = {role, experiment::fingerprint_of(name)};
}

// Only an absolute path in an argument reaches beyond a run's own folder.
void list_inputs(const Plan& plan, experiment::Inputs& inputs) {
  std::erase_if(inputs, [](const auto& input) { return input.second.role == Role::argument; });
  watch_file(inputs, plan.app.file, Role::dependency);
  const auto watch_named = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const std::string path = word.starts_with('/') ? word : word.substr(word.find('=') + 1);
      if (path.starts_with('/')) watch_file(inputs, path, Role::argument);
    }
  };
  for (const Problem& problem : plan.problems) {
    require_files(plan.app, problem);
    for (const auto& [name, path] : problem.links) watch_file(inputs, path, Role::dependency);
    check_sliced_inputs(problem);
    for (const Stage& stage : problem.stages) watch_named(stage.argv);
    for (const Check& check : problem.rules.checks) watch_named(check.command);
  }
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
  list_inputs(plan, ready.inputs);
  drop_outputs(plan, ready.inputs);
  return ready;
}

void drop_outputs(const Plan& plan, experiment::Inputs& inputs) {
  using std::filesystem::weakly_canonical;
  for (const std::filesystem::path& output : plan.spec.writes) {
    std::erase_if(inputs, [&](const auto& input) {
      return weakly_canonical(input.first) == weakly_canonical(output);
    });
  }
}

launch::Program program_for(const Plan& plan, const experiment::ReadyArms& ready,
                            const Problem& problem, std::size_t index, const Stage& stage,
                            const std::filesystem::path& folder) {
  const auto name = std::ranges::find(plan.programs, problem.stages.at(index).argv.at(0));
  launch::Program program =
      ready.programs.at(static_cast<std::size_t>(name - plan.programs.begin()));
  base::Command& command = program.command;
  command.argv = stage.argv;
  if (command.argv.at(0).find('/') != std::string::npos)
    command.argv[0] = (command.folder / command.argv[0]).lexically_normal();
  command.variables.merge(base::Variables(stage.variables));
  command.folder = folder;
  return program;
}

}  // namespace assay::apps::study

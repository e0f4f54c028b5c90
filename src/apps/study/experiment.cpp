#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "apps/study/plan.hpp"
#include "base/hash.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiment/model/spelling.hpp"

namespace assay::apps::study {

namespace {

experiment::Identity identity_of(const Plan& plan) {
  experiment::Identity identity = experiment::identity_of(plan.spec);
  // These bear on a comparison, or only on how the runs are reported.
  for (const char* key : {"the arms", "--margin", "--confidence", "--metric"}) identity.erase(key);
  identity["the app"] = plan.app.name;
  identity["--mode"] = experiment::spelling_of(plan.choice.mode, mode_names);
  if (plan.choice.size) identity["--size"] = plan.choice.size->text;
  if (!plan.choice.extra.empty())
    identity["what follows --"] = base::masked(base::quote_all(plan.choice.extra));
  if (plan.choice.gpu_aware) identity["--gpu-aware"] = "given";
  for (const base::Value& assignment : plan.choice.assignments) {
    const std::size_t equals = assignment.text.find('=');
    identity["--set " + assignment.text.substr(0, equals)] =
        base::masked(assignment.text.substr(equals + 1));
  }
  return identity;
}

std::string command_to_repeat(const Plan& plan) {
  const base::Settings& settings = plan.spec.settings;
  const base::Settings given{{settings.layers.begin(), settings.layers.end() - 2}};
  const auto options = scale_options();
  std::vector<std::string> argv{"assay", "scale", absolute(plan.app.file).lexically_normal()};
  if (plan.app.file.string().starts_with(base::shared_folder().string())) argv[2] = plan.app.name;
  base::append(argv, {"--mode", experiment::spelling_of(plan.choice.mode, mode_names)});
  const std::set<std::string> left_out{"mode", "out", "job", "env", "fresh", "verbose"};
  for (const std::string& name : base::option_names(options)) {
    if (left_out.contains(name)) continue;
    for (const base::Value& value : given.all(name)) {
      if (base::find_option(options, name)->arity == base::Arity::flag) {
        if (value.boolean()) argv.push_back("--" + name);
      } else if (value.text.starts_with('-')) {
        argv.push_back("--" + name + "=" + value.text);
      } else if (value.origin != plan.app.file.string()) {
        base::append(argv, {"--" + name, value.text});
      }
    }
  }
  const experiment::ArmSpec& arm = plan.spec.arms.at(0);
  for (const auto& [name, value] : arm.variables) {
    const bool hidden = std::ranges::count(arm.unrecorded, name) > 0;
    base::append(argv, {"--env", hidden ? name : name + "=" + value.value_or("")});
  }
  if (!plan.choice.extra.empty()) argv.emplace_back("--");
  base::append(argv, plan.choice.extra);
  return fmt::format("cd {} && {}", base::quote(std::filesystem::current_path().string()),
                     base::quote_all(argv));
}

experiment::study::Header header_of(const Plan& plan) {
  const App& app = plan.app;
  experiment::study::Header header{app.name,         app.title, app.type,
                                   plan.choice.mode, app.merit, app.notes};
  for (std::size_t index = 0; index < plan.problems.size(); ++index) {
    const Problem& problem = plan.problems[index];
    const auto& [fit, caveats] = plan.spec.fits[index];
    experiment::study::Point point{.scale = plan.spec.scales[index],
                                   .size = problem.size,
                                   .work = problem.work,
                                   .program = base::quote_all(problem.stages.back().argv),
                                   .caveats = caveats};
    if (fit.gpus_per_node) point.gpus = std::min(fit.ranks, fit.nodes * *fit.gpus_per_node);
    header.points.push_back(std::move(point));
  }
  return header;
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

experiment::Experiment experiment_of(const Plan& plan) {
  experiment::Spec spec = plan.spec;
  if (!spec.dry_run) require_programs(plan);
  spec.workload = workload_of(plan);
  // Variables can set what only a comparison has.
  spec.rule = {.repeats =
                   experiment::Repeats{plan.repeats, plan.threshold, spec.design.confidence}};
  spec.same = {};
  for (experiment::ArmSpec& arm : spec.arms) arm.prepare = arm.cleanup = "";
  for (experiment::ScaleSpec& point : spec.fits) point.caveats.clear();  // the header has them
  const Merit& merit = plan.app.merit;
  experiment::Plan frozen{
      .strategy = "scaling",
      .design = {.arms = {plan.app.name},
                 .metrics = {{.name = merit.name,
                              .higher_is_better = merit.kind != MeritKind::time}},
                 .method = experiment::Method::welch_1},
      .commands = {plan.app.name},
      .scales = spec.scales,
      .identity = identity_of(plan),
      .study = header_of(plan)};
  std::filesystem::path folder =
      spec.out.value_or(experiment::default_folder(frozen.identity, spec.seed));
  return {std::move(spec), std::move(frozen), std::move(folder), command_to_repeat(plan)};
}

}  // namespace assay::apps::study

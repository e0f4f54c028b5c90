#include "apps/builds/builds.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "apps/catalogue/needs.hpp"
#include "apps/shard/shard.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "experiment/spec/workload.hpp"

namespace assay::apps {
namespace {

// The first good run at a scale, with which every later one must agree.
struct FirstAnswer {
  std::size_t arm = 0;
  Answers answers;
};

class Builds : public experiment::Workload {
 public:
  // `problems` are by scale, then by arm.
  Builds(App app, std::vector<std::string> arms, std::vector<std::vector<Problem>> problems)
      : app_(std::move(app)), arms_(std::move(arms)), problems_(std::move(problems)) {}

  std::vector<Step> lay_out(const Place& place) const override {
    return steps_of(lay_out_run(app_, problem_at(place), place.folder), place.arm);
  }

  std::vector<Step> describe(const Place& place, std::vector<std::string>& lines) const override {
    return steps_of(describe_run(app_, problem_at(place), place.folder, lines), place.arm);
  }

  std::optional<Finding> judge(const Place& place, const Ending& ending,
                               const experiment::History& /*history*/) override {
    if (ending.cut_short) return std::nullopt;
    const Problem& problem = problem_at(place);
    Judgement run =
        judge_run(app_, problem, {place.folder, ending.output, ending.seconds, ending.status});
    if (run.state == CheckState::wrong) run.why.insert(0, "wrong answer: ");
    if (!run.value) return Finding{run};
    const FirstAnswer& first =
        first_.try_emplace(place.scale, FirstAnswer{place.arm, run.answers}).first->second;
    const bool same_arm = first.arm == place.arm;
    run = against(std::move(run), problem.rules, first.answers,
                  same_arm ? "its own first run" : arms_[first.arm]);
    Finding finding{run, app_.merit.unit, !run.value};
    if (run.state == CheckState::unchecked)
      finding.caveat = fmt::format("{} is unchecked: {}", arms_[place.arm], run.why);
    return finding;
  }

 private:
  const Problem& problem_at(const Place& place) const { return problems_[place.scale][place.arm]; }

  static std::vector<Step> steps_of(const std::vector<Stage>& stages, std::size_t arm) {
    std::vector<Step> steps;
    steps.reserve(stages.size());
    for (const Stage& stage : stages) steps.push_back({stage.argv, stage.variables, arm});
    return steps;
  }

  App app_;
  std::vector<std::string> arms_;
  std::vector<std::vector<Problem>> problems_;
  std::map<std::size_t, FirstAnswer> first_;
};

// A strong problem is the one whose answers can be compared, and large enough to time.
Mode mode_for_builds(const App& app, const base::Settings& settings) {
  if (const auto mode = settings.find("mode")) return mode->choice<Mode>(mode_names);
  return std::ranges::count(app.modes, Mode::strong) > 0 ? Mode::strong : Mode::smoke;
}

Choice choice_of_build(Choice choice, const experiment::ArmSpec& arm) {
  if (base::parse_command_line(arm.command).needs_shell) {
    throw base::usage_error(
        fmt::format("{}: with --app, {} must be a program and its further arguments, but it needs "
                    "a shell",
                    arm.name, base::quote(arm.command)),
        "give variables with --env or --setup, and quote a path that has special characters");
  }
  const std::vector<std::string> words = base::argv_of(arm.command);
  const bool is_path = words[0].find('/') != std::string::npos;
  choice.exe = is_path ? (arm.folder / words[0]).lexically_normal().string() : words[0];
  choice.extra = {words.begin() + 1, words.end()};
  refuse_relative_files(choice.extra);
  return choice;
}

void add_dependency(experiment::Spec& spec, const std::filesystem::path& path) {
  const auto file = std::filesystem::absolute(path).lexically_normal();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(file, ignored) &&
      std::ranges::count(spec.depends, file) == 0) {
    spec.depends.push_back(file);
  }
}

// It comes before any --metric, and in place of the default one.
void add_merit(const App& app, experiment::Spec& spec) {
  experiment::Design& design = spec.design;
  spec.settings.layers.back().erase("metric");
  if (!spec.settings.find("metric")) design.metrics.clear();
  std::string name = app.merit.name;
  if (std::ranges::count(design.metrics, name, &experiment::Metric::name) > 0)
    name = app.name + " " + name;
  design.metrics.insert(design.metrics.begin(),
                        {.name = name, .higher_is_better = app.merit.kind != MeritKind::time});
}

void take_on_problem(const App& app, const Problem& problem, const experiment::ArmSpec& arm,
                     std::size_t scale, experiment::Spec& spec) {
  check_sliced_inputs(problem);
  if (!spec.dry_run) require_files(app, problem);
  for (const auto& [name, path] : problem.links) add_dependency(spec, path);
  for (const Check& check : problem.rules.checks) {
    if (!check.command.empty() && check.command[0].starts_with('/'))
      add_dependency(spec, check.command[0]);
  }
  for (const Stage& stage : problem.stages) {
    refuse_own_variables(app, arm.variables, stage);
    if (stage.argv[0].starts_with('/') && &stage != &problem.stages.back())
      add_dependency(spec, stage.argv[0]);
  }
  for (const std::string& warning : problem.warnings) add_caveat(spec.fits[scale], warning);
}

}  // namespace

void attach_app(experiment::Spec& spec) {
  const auto name = spec.settings.find("app");
  if (!name) {
    for (const char* option : {"mode", "size", "app-set"}) {
      if (const auto value = spec.settings.find(option))
        throw value->wrong("is for an app of the catalogue", "name one with --app");
    }
    return;
  }
  const App app = find_app(name->text);
  // So that the stored experiment finds a user's own entry from any folder.
  if (std::error_code ignored; std::filesystem::equivalent(name->text, app.file, ignored))
    spec.settings.layers[0]["app"] = {{std::filesystem::absolute(app.file), name->origin}};
  Choice choice{.mode = mode_for_builds(app, spec.settings),
                .size = spec.settings.find("size"),
                .assignments = spec.settings.all("app-set")};
  meet_needs(app, spec, choice);
  add_merit(app, spec);
  add_dependency(spec, app.file);
  std::vector<std::vector<Problem>> problems(spec.scales.size());
  for (std::size_t scale = 0; scale < spec.scales.size(); ++scale) {
    const int ranks = spec.scales[scale].ranks;
    for (const experiment::ArmSpec& arm : spec.arms) {
      problems[scale].push_back(problem_for(app, choice_of_build(choice, arm), ranks));
      take_on_problem(app, problems[scale].back(), arm, scale, spec);
    }
    for (const std::string& note : app.notes) add_caveat(spec.fits[scale], note);
    if (app.type == Type::replicas && ranks > 1)
      add_caveat(spec.fits[scale], "the ranks are replicas: this is throughput, not one problem");
  }
  spec.workload = std::make_shared<Builds>(app, spec.design.arms, std::move(problems));
}

}  // namespace assay::apps

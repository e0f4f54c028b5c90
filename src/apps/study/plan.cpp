#include "apps/study/plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "apps/catalogue/needs.hpp"
#include "base/hash.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "experiment/spec/options.hpp"

namespace assay::apps::study {
namespace {

using base::Arity;
using experiment::Spec;

constexpr int usual_repeats = 5;
constexpr int most_repeats = 10'000;

std::vector<base::OptionGroup> own_options() {
  return {
      choice_options(),
      {"The study",
       {{"repeats", Arity::one, "N",
         "Measured runs of each point (default: 5, and 1 for smoke); raise it to extend"},
        {"threshold", Arity::one, "PERCENT", "Say where the efficiency falls under this", "80%"},
        {"fail-max", Arity::one, "N", "Give up on a point after N failures in a row", "2"}}}};
}

base::OptionGroup launching_options() {
  const auto shared = [](std::string_view name, std::string_view help = "") {
    base::Option option = *base::find_option(experiment::compare_options(), name);
    if (!help.empty()) option.help = help;
    return option;
  };
  return {"Runs and results",
          {shared("setup", "Run first, in a login shell whose environment the program gets"),
           shared("env"), shared("timeout", "End a launch that takes longer; its run has failed"),
           shared("warmup", "Unmeasured, audited runs of each point on fresh nodes"),
           shared("seed", "The seed of the shuffle (default: a fresh one)"),
           shared("confidence", "How sure the intervals are"), shared("out"), shared("fresh"),
           shared("depends"),
           shared("dry-run", "Print the commands of one run of each point, and change nothing"),
           shared("verbose")}};
}

// Resources are resolved as for a comparison, whose arms give way to the entry's programs later.
Spec resolve_launching(const App& app, base::Layer flags) {
  for (const std::string& name : base::option_names(own_options())) flags.erase(name);
  if (const auto setups = base::Settings{{flags}}.all("setup"); setups.size() > 1)
    throw setups[1].wrong("is a second set-up", "join the two with &&");
  experiment::Given given{flags, {base::quote(app.name), base::quote(app.name)}};
  Spec spec = experiment::resolve_spec(given, experiment::Purpose::compare);
  if (spec.has_ranks) return spec;
  given.flags["ranks"] = {{"1", "the default --ranks"}};
  return experiment::resolve_spec(given, experiment::Purpose::compare);
}

void sort_points(Spec& spec) {
  std::ranges::sort(spec.scales, {}, &experiment::Scale::ranks);
  std::ranges::sort(spec.fits, {}, [](const auto& scale) { return scale.fit.ranks; });
  const auto twin = std::ranges::adjacent_find(spec.scales, {}, &experiment::Scale::ranks);
  if (twin == spec.scales.end()) return;
  throw base::usage_error(
      fmt::format("two points have {}, so there is no scaling between them",
                  base::counted(static_cast<std::size_t>(twin->ranks), "rank")),
      "with a list of --nodes, give --ranks-per-node and not --ranks; to weigh one placement "
      "against another, use assay compare");
}

// The user hears of all bad points at once, and not of one on each try.
void work_out_problems(Plan& plan) {
  std::vector<base::Error> refusals;
  for (experiment::ScaleSpec& point : plan.spec.fits) {
    try {
      plan.problems.push_back(problem_for(plan.app, plan.choice, point.fit.ranks));
      for (const std::string& warning : plan.problems.back().warnings) add_caveat(point, warning);
    } catch (const base::Error& error) {
      if (error.exit() != base::Exit::usage) throw;
      const auto is_same = [&](const base::Error& known) {
        return std::string_view(known.what()) == error.what();
      };
      if (std::ranges::none_of(refusals, is_same)) refusals.push_back(error);
    }
  }
  if (refusals.empty()) return;
  std::string message = refusals[0].what();
  for (std::size_t i = 1; i < refusals.size(); ++i)
    message += fmt::format("\n  also: {} ({})", refusals[i].what(), refusals[i].fix());
  base::Error all = base::usage_error(message, refusals[0].fix());
  for (const auto& [name, json] : refusals[0].fields()) all = std::move(all).with(name, json);
  throw base::Error(all);
}

void make_arms(Plan& plan) {
  Spec& spec = plan.spec;
  std::vector<experiment::ArmSpec> arms;
  for (const Problem& problem : plan.problems) {
    for (const Stage& stage : problem.stages) {
      refuse_own_variables(plan.app, spec.arms.at(0).variables, stage);
      if (std::ranges::count(plan.programs, stage.argv.at(0)) > 0) continue;
      plan.programs.push_back(stage.argv[0]);
      experiment::ArmSpec& arm = arms.emplace_back(spec.arms.at(0));
      arm.name = std::filesystem::path(stage.argv[0]).filename();
      // A shard's offset and count are shell variables, which would hide the program in a shell.
      std::vector<std::string> words = stage.argv;
      std::erase_if(words, [](const std::string& word) {
        return base::parse_command_line("true " + base::quote(word)).needs_shell;
      });
      arm.command = base::quote_all(words);
    }
  }
  spec.arms = std::move(arms);
  spec.design.arms.clear();
  for (const experiment::ArmSpec& arm : spec.arms) spec.design.arms.push_back(arm.name);
}

}  // namespace

std::vector<base::OptionGroup> scale_options() {
  auto groups = own_options();
  groups.push_back(launching_options());
  for (const base::OptionGroup& group : experiment::run_options()) {
    if (base::find_option({group}, "audit") == nullptr) groups.push_back(group);
  }
  return groups;
}

Plan plan_study(const std::string& app, const base::Layer& flags, std::vector<std::string> extra) {
  const base::Settings own{
      {flags, base::variable_layer(own_options()), base::default_layer(own_options())}};
  Plan plan{.app = find_app(app), .choice = resolve_choice(own, std::move(extra))};
  plan.repeats = plan.choice.mode == Mode::smoke ? 1 : usual_repeats;
  if (const auto repeats = own.find("repeats"))
    plan.repeats = static_cast<int>(repeats->integer(1, most_repeats));
  plan.threshold = own.at("threshold").percentage();
  if (plan.threshold <= 0 || plan.threshold > 1)
    throw own.at("threshold").wrong("is no efficiency to fall under", "give up to 100%, as in 80%");

  plan.spec = resolve_launching(plan.app, flags);
  plan.spec.fail_max = own.at("fail-max").count();
  for (const std::string& name : base::option_names(own_options())) {
    const auto values = base::Settings{{own.layers[0], own.layers[1]}}.all(name);
    if (!values.empty()) plan.spec.settings.layers[0][name] = values;
  }
  sort_points(plan.spec);
  meet_needs(plan.app, plan.spec, plan.choice);
  work_out_problems(plan);
  refuse_relative_files(plan.choice.extra);
  make_arms(plan);
  return plan;
}

experiment::Identity identity_of(const Plan& plan) {
  experiment::Identity identity = experiment::identity_of(plan.spec);
  // These bear on a comparison, or only on how the runs are reported.
  for (const char* key : {"the arms", "--margin", "--confidence", "--metric"}) identity.erase(key);
  identity["the app"] = plan.app.name;
  identity["--mode"] = mode_names.at(static_cast<std::size_t>(plan.choice.mode));
  if (plan.choice.size) identity["--size"] = plan.choice.size->text;
  if (!plan.choice.extra.empty()) identity["what follows --"] = base::quote_all(plan.choice.extra);
  if (plan.choice.gpu_aware) identity["--gpu-aware"] = "given";
  for (const base::Value& assignment : plan.choice.assignments) {
    const std::size_t equals = assignment.text.find('=');
    identity["--set " + assignment.text.substr(0, equals)] = assignment.text.substr(equals + 1);
  }
  return identity;
}

std::filesystem::path folder_of(const Plan& plan) {
  if (plan.spec.out) return *plan.spec.out;
  std::string text = plan.spec.seed ? std::to_string(*plan.spec.seed) : "";
  for (const auto& [key, value] : identity_of(plan)) text += '\0' + key + '\0' + value;
  return std::filesystem::path("assay-results") / base::sha256(text).substr(0, 12);
}

std::string command_to_repeat(const Plan& plan) {
  const base::Settings& settings = plan.spec.settings;
  const base::Settings given{{settings.layers.begin(), settings.layers.end() - 2}};
  const auto options = scale_options();
  std::vector<std::string> argv{"assay", "scale", absolute(plan.app.file).lexically_normal()};
  if (plan.app.file.string().starts_with(base::shared_folder().string())) argv[2] = plan.app.name;
  base::append(argv, {"--mode", identity_of(plan).at("--mode")});
  const std::set<std::string> left_out{"mode", "out", "job", "env", "fresh", "verbose"};
  for (const std::string& name : base::option_names(options)) {
    if (left_out.contains(name)) continue;
    for (const base::Value& value : given.all(name)) {
      if (base::find_option(options, name)->arity == Arity::flag) {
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

}  // namespace assay::apps::study

#include "experiment/spec/spec.hpp"

#include <algorithm>
#include <limits>

#include "base/text.hpp"
#include "experiment/spec/options.hpp"
#include "experiment/spec/resolve.hpp"
#include "experiment/spec/spec_file.hpp"

namespace assay::experiment {
namespace {

constexpr const char* default_noise_pairs = "30";

std::vector<base::Layer> arm_layers(const Given& given, const ExperimentFile& file,
                                    Purpose purpose) {
  std::vector<base::Layer> arms = file.arms;
  if (!arms.empty() && !given.commands.empty()) {
    throw base::usage_error(given.file->string() + " has arms, and the command line has commands",
                            "give the commands in one place");
  }
  for (const std::string& command : given.commands) {
    arms.push_back({{"command", {{command, "command " + std::to_string(arms.size() + 1)}}}});
  }
  if (purpose == Purpose::noise) {
    if (arms.empty() || given.commands.size() > 1) {
      throw base::usage_error("noise takes one command", "quote it: assay noise './app -n 100'");
    }
    arms[0].erase("name");
    return {arms[0], arms[0]};
  }
  if (arms.size() < 2) {
    throw base::usage_error(
        "a comparison needs two commands or more, but has " + std::to_string(arms.size()),
        "quote each one, as in: assay compare './app --old' './app --new'");
  }
  return arms;
}

std::vector<Scale> resolve_scales(const base::Settings& settings) {
  std::vector<Scale> scales;
  const auto ranks = settings.find("ranks");
  if (!ranks) return {Scale{}};
  for (const base::Value& item : ranks->items()) {
    const Scale scale{.ranks = item.count()};
    if (std::ranges::count(scales, scale) > 0) throw item.wrong("is listed twice", "list it once");
    scales.push_back(scale);
  }
  return scales;
}

bool asks_for_ranks(const base::Settings& settings, const std::vector<base::Layer>& own,
                    const std::vector<ArmSpec>& arms) {
  const auto binds = [](const base::Layer& layer) {
    return base::Settings{{layer}}.text("bind") == "core";
  };
  const auto launches = [](const ArmSpec& arm) {
    return !arm.mpi.empty() || !arm.launcher_arguments.empty() ||
           (arm.launcher != launch::Launcher::automatic && arm.launcher != launch::Launcher::none);
  };
  return settings.find("ranks") || settings.find("cpus-per-rank") ||
         settings.text("bind") == "core" || std::ranges::any_of(own, binds) ||
         std::ranges::any_of(arms, launches);
}

Expectation resolve_expectation(const base::Settings& settings, const Design& design) {
  const auto expect = settings.find("expect");
  if (!expect) return {};
  if (std::ranges::none_of(design.metrics, [](const Metric& m) { return m.pattern.has_value(); })) {
    throw expect->wrong("counts printed samples, but no metric has a pattern",
                        "add --metric NAME=REGEX");
  }
  if (expect->text == "ranks") return {.one_per_rank = true};
  return {.count = expect->count()};
}

std::vector<std::filesystem::path> resolve_paths(const base::Settings& settings, const char* name) {
  std::vector<std::filesystem::path> paths;
  for (const base::Value& value : settings.all(name)) {
    if (value.text.empty()) throw value.wrong("is no path", "name a file");
    paths.push_back(std::filesystem::absolute(value.text).lexically_normal());
  }
  return paths;
}

base::Settings gather_settings(const Given& given, const ExperimentFile& file, Purpose purpose) {
  base::Settings settings{{given.flags, file.settings, base::variable_layer(compare_options()),
                           base::default_layer(compare_options())}};
  if (purpose != Purpose::noise) return settings;
  // Noise takes a set number of pairs, and gives no verdict.
  const base::Value pairs = base::Settings{{given.flags}}
                                .find("max-pairs")
                                .value_or(settings.find("pairs").value_or(
                                    base::Value{default_noise_pairs, "the default --pairs"}));
  for (base::Layer& layer : settings.layers) {
    for (const char* name : {"max-pairs", "min-pairs", "precision", "fail-if", "names"}) {
      layer.erase(name);
    }
  }
  settings.layers[0]["pairs"] = {pairs};
  return settings;
}

}  // namespace

Spec resolve_spec(const Given& given, Purpose purpose) {
  const ExperimentFile file = given.file ? read_experiment_file(*given.file) : ExperimentFile{};
  const base::Settings settings = gather_settings(given, file, purpose);
  const auto own = arm_layers(given, file, purpose);
  Spec spec{.purpose = purpose,
            .design = resolve_design(settings, false),
            .rule = resolve_stop_rule(settings),
            .arms = resolve_arms(settings, own),
            .scales = resolve_scales(settings),
            .warmup = settings.at("warmup").count(0),
            .fail_max = settings.at("fail-max").count(),
            .depends = resolve_paths(settings, "depends"),
            .writes = resolve_paths(settings, "writes"),
            .fresh = settings.is_on("fresh"),
            .dry_run = settings.is_on("dry-run"),
            .verbose = settings.is_on("verbose"),
            .settings = settings,
            .from_file = given.file.has_value()};
  for (const ArmSpec& arm : spec.arms) spec.design.arms.push_back(arm.name);
  if (spec.rule.gate.regression || !spec.rule.gate.verdicts.empty()) {
    spec.design.scales_sharing_error = static_cast<int>(spec.scales.size());
  }
  spec.has_ranks = asks_for_ranks(settings, own, spec.arms);
  spec.expect = resolve_expectation(settings, spec.design);
  for (const base::Value& line : settings.all("require")) spec.required.push_back(line.text);
  if (const auto cpus = settings.find("cpus-per-rank")) spec.cpus_per_rank = cpus->count();
  if (const auto timeout = settings.find("timeout")) spec.timeout = timeout->duration();
  if (const auto seed = settings.find("seed")) {
    spec.seed = seed->integer(0, std::numeric_limits<std::int64_t>::max());
  }
  if (const auto out = settings.find("out")) {
    if (out->text.empty()) throw out->wrong("is no folder", "name one, or leave --out out");
    spec.out = out->text;
  }
  return spec;
}

}  // namespace assay::experiment

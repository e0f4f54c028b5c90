#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "apps/study/plan.hpp"
#include "base/hash.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiment/store/record_names.hpp"

namespace assay::apps::study {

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

}  // namespace assay::apps::study

#include "experiment/spec/spec_file.hpp"

#include <algorithm>

#include "base/command.hpp"
#include "base/settings_file.hpp"
#include "experiment/spec/options.hpp"
#include "experiment/spec/spec_secrets.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t most_filled_bytes = std::size_t{16} << 20;

// `filled` counts the bytes of the whole file.
void fill_parameters(const Parameters& parameters, base::Layer& layer, std::size_t& filled) {
  constexpr std::array<std::string_view, 4> hooks{"setup", "prepare", "cleanup", "check"};
  for (auto& [option, values] : layer) {
    const bool shell_line =
        option == "command" ? values.size() == 1 : std::ranges::count(hooks, option) > 0;
    for (base::Value& value : values) {
      value = parameters.fill(value, shell_line);
      filled += value.text.size() + value.origin.size();
      if (filled <= most_filled_bytes) continue;
      throw base::usage_error(
          value.origin + ": with its parameters filled in, the file is over the limit of 16 MiB",
          "put long text in a script or a file");
    }
  }
}

}  // namespace

std::vector<std::string> shipped_experiments() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(base::shared_folder() / "experiments", ignored)) {
    if (entry.path().extension() == ".toml" && !entry.is_symlink())
      names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::filesystem::path shipped_experiment(const std::string& name) {
  return base::shared_folder() / "experiments" / (name + ".toml");
}

std::filesystem::path find_experiment(const std::filesystem::path& name) {
  std::error_code ignored;
  const bool is_file =
      std::filesystem::exists(name, ignored) && !std::filesystem::is_directory(name, ignored);
  const bool shipped = !is_file && std::ranges::count(shipped_experiments(), name.string()) > 0;
  return shipped ? shipped_experiment(name) : name;
}

ExperimentFile read_experiment_file(const std::filesystem::path& path,
                                    const ParameterSource& source) {
  auto options = cluster::compare_options();
  options.push_back(app_options());
  options.push_back({"Parameters", {{"set", base::Arity::named}}});
  base::SettingsFile file =
      base::read_settings_file(path, {experiment_schema, options, "arm", arm_options()});
  learn_secrets_of(file.settings);
  for (const base::Section& arm : file.sections) learn_secrets_of(arm.settings);
  const Parameters parameters(file.settings["set"], source);
  file.settings.erase("set");
  std::size_t filled = 0;
  fill_parameters(parameters, file.settings, filled);
  ExperimentFile experiment{.settings = std::move(file.settings)};
  for (base::Section& arm : file.sections) {
    fill_parameters(parameters, arm.settings, filled);
    std::vector<base::Value>& command = arm.settings["command"];
    if (command.empty()) {
      throw base::usage_error(arm.origin + ": this arm has no command",
                              "add a line such as: command = \"./app\"");
    }
    if (command.size() > 1) {
      std::vector<std::string> argv;
      argv.reserve(command.size());
      for (const base::Value& word : command) argv.push_back(word.text);
      command = {{base::quote_all(argv), command[0].origin}};
    }
    experiment.arms.push_back(std::move(arm.settings));
  }
  return experiment;
}

}  // namespace assay::experiment

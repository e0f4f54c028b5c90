#include "experiment/spec/spec_file.hpp"

#include "base/command.hpp"
#include "base/settings_file.hpp"
#include "experiment/spec/options.hpp"

namespace assay::experiment {

ExperimentFile read_experiment_file(const std::filesystem::path& path) {
  base::SettingsFile file =
      base::read_settings_file(path, {experiment_schema, compare_options(), "arm", arm_options()});
  ExperimentFile experiment{.settings = std::move(file.settings)};
  for (base::Section& arm : file.sections) {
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

#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "experiment/spec/spec_file.hpp"

namespace assay::experiment {

/// What `PLUGIN` names.
struct Plugin {
  std::string name;  ///< its folder under `OUTROOT`
  std::filesystem::path path;
  bool is_script = false;
};

/// `file` is `-f`, which beats `PLUGIN`.
Plugin find_plugin(const std::optional<std::filesystem::path>& file);

/// With `off` as the baseline. A script is told the number of nodes that `settings` give.
ExperimentFile read_plugin(const Plugin& plugin, const base::Settings& settings,
                           const ParameterSource& parameters);

}  // namespace assay::experiment

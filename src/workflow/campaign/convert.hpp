#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workflow/campaign/shell_file.hpp"

namespace assay::workflow {

struct Conversion {
  std::string toml;                  ///< a valid campaign, unless there is something to do
  std::vector<std::string> to_do;    ///< also in `toml`, where it keeps the file from being used
  std::vector<std::string> dropped;  ///< variables that have no key here
};

Conversion convert_settings(ShellSettings settings);

/// WfTune's controller file and its pipeline file as one campaign. An empty `pipeline` is the one
/// that the controller file names, if it is there.
Conversion convert_wftune(const std::filesystem::path& controller, std::filesystem::path pipeline);

}  // namespace assay::workflow

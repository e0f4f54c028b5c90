#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace assay::workflow {

struct ShellSetting {
  std::vector<std::string> words;  ///< one, unless it is an array
  std::string origin;              ///< "controller.env:12"
  std::string doubt;               ///< why only a shell could tell its value; empty if it is known
};

using ShellSettings = std::map<std::string, ShellSetting>;

/// Adds the assignments in a Bash file to `settings`, and runs nothing. `$NAME` is replaced where
/// `settings` knows it, never from the environment. Any command but `set` and `if` is a usage
/// error, since it could set anything.
void read_assignments(std::string_view text, const std::string& file, ShellSettings& settings);

}  // namespace assay::workflow

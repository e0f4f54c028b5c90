#pragma once

#include <string>

#include "base/command.hpp"

namespace assay::launch {

struct SetupResult {
  base::Variables changes;  ///< against this process's environment; they may hold secrets
  std::map<int, rlim_t> limits;
  std::string output;  ///< with its secrets masked
};

/// Runs `script` in a login shell, with the variables and folder of `context`, and returns the
/// environment that it ends with. A failure is thrown.
SetupResult run_setup(const std::string& script, const base::Command& context);

/// `script` as it is shown and pasted.
base::Command setup_as_shown(const std::string& script, base::Command context);

}  // namespace assay::launch

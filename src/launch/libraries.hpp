#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/command.hpp"

namespace assay::launch {

struct Libraries {
  std::vector<std::filesystem::path> found;
  std::vector<std::string> missing;
};

/// What the dynamic loader would load for `program` in the environment of `command`. Nothing for
/// a script or a static program.
Libraries libraries_of(const std::filesystem::path& program, const base::Command& command);

}  // namespace assay::launch

#pragma once

#include <vector>

#include "base/settings.hpp"
#include "cli/doctor/checks.hpp"

namespace assay::doctor {

std::vector<base::OptionGroup> options();

/// Tries each thing that an experiment with these flags would need. It leaves no job and no file.
Checks examine(const base::Layer& flags);

}  // namespace assay::doctor

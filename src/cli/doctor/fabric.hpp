#pragma once

#include "base/settings.hpp"
#include "cli/doctor/checks.hpp"

namespace assay::doctor {

/// The checks of `assay fabric check`. But for a dry run, one address is reserved and given back.
Checks examine_fabric(const base::Settings& settings);

}  // namespace assay::doctor

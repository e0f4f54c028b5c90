#pragma once

#include <vector>

#include "base/settings.hpp"

namespace assay::experiment {

/// The options of `compare` and `noise`, and the keys of an experiment file.
const std::vector<base::OptionGroup>& compare_options();
/// Further ones, for builds of a catalogue app. They are only stored here; `apps/` reads them.
const base::OptionGroup& app_options();
const std::vector<base::OptionGroup>& run_options();
/// The keys of a site profile.
const std::vector<base::OptionGroup>& site_options();
/// The keys of an experiment file's [[arm]].
const std::vector<base::OptionGroup>& arm_options();
const std::vector<base::OptionGroup>& analyze_options();

}  // namespace assay::experiment

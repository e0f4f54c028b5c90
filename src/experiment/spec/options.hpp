#pragma once

#include <vector>

#include "base/settings.hpp"
#include "cluster/options.hpp"

namespace assay::experiment {

/// Beside those of cluster/options.hpp: for builds of a catalogue app. They are only stored here;
/// `apps/` reads them.
const base::OptionGroup& app_options();
const std::vector<base::OptionGroup>& run_options();
/// The keys of an experiment file's [[arm]].
const std::vector<base::OptionGroup>& arm_options();
const std::vector<base::OptionGroup>& analyze_options();

}  // namespace assay::experiment

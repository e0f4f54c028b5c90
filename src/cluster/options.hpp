#pragma once

#include <vector>

#include "base/settings.hpp"

// A site profile may set any option of an experiment, so all that read one need these tables.
namespace assay::cluster {

/// The options of `compare` and `noise`, and the keys of an experiment file.
const std::vector<base::OptionGroup>& compare_options();
/// The keys of a site profile.
const std::vector<base::OptionGroup>& site_options();

base::OptionGroup deciding_options();
base::OptionGroup rank_options();
base::OptionGroup health_options();
base::OptionGroup fabric_options();

}  // namespace assay::cluster

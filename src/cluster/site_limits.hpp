#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"

namespace assay::cluster {

/// Keys that only a site profile has: what the site knows not to work, or has never tried.
base::OptionGroup site_limit_options();

/// Throws if the site blocks what a run needs, but for a dry run. Returns what a result must be
/// labelled with. Each gives the site's reason.
std::vector<std::string> check_site_limits(const base::Settings& settings, int nodes,
                                           bool gpu_aware_mpi, bool dry_run);

}  // namespace assay::cluster

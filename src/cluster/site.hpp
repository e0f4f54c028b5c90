#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/settings.hpp"

namespace assay::cluster {

struct Site {
  std::string name;  ///< empty if no profile is in use
  base::Layer settings;
  std::filesystem::path file;
  std::vector<std::string> passed_over;  ///< the faults of broken profiles for other hosts
};

/// The profile that `--site` names, or else the first whose `match` fits this host. `options` are
/// the keys that it may set, of which a command takes those that it has.
Site find_site(const base::Settings& given, const std::vector<base::OptionGroup>& options);

/// The same, and it tells the user of what it chose or passed over unasked.
Site load_site(const base::Settings& given, const std::vector<base::OptionGroup>& options);

/// Keys that only a site profile has: what the site knows not to work, or has never tried.
base::OptionGroup site_limit_options();

/// Throws if the site blocks what a run needs, but for a dry run. Returns what a result must be
/// labelled with. Each gives the site's reason.
std::vector<std::string> check_site_limits(const base::Settings& settings, int nodes,
                                           bool gpu_aware_mpi, bool dry_run);

}  // namespace assay::cluster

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

}  // namespace assay::cluster

#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"

namespace assay::cluster {

struct Site {
  std::string name;  ///< empty if no profile is in use
  base::Layer settings;
};

/// The profile that `--site` names, or else the first whose `match` fits this host. `options` are
/// the keys that it may set, of which a command takes those that it has.
Site load_site(const base::Settings& given, const std::vector<base::OptionGroup>& options);

}  // namespace assay::cluster

#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "base/settings.hpp"

namespace assay::experiment {

/// The `env` values of one layer that are for `arm`, by name. A name that is given once is for all
/// the arms, and one given once for each arm has a value an arm. Any other repeat is refused.
std::map<std::string, base::Value> variables_for_arm(const base::Layer& layer, std::size_t arm,
                                                     std::size_t arms);

/// For a command that has no arms to tell apart.
void refuse_repeated_variables(const base::Layer& layer);

}  // namespace assay::experiment

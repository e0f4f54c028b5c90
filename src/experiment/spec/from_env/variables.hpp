#pragma once

#include <string>

#include "base/settings.hpp"

// `--from-env`: the unprefixed variables of the original shell harness, as settings.
namespace assay::experiment {

/// Those that mean the same on every cluster. Each value's origin is its variable's name.
base::Layer original_variables();

/// Adds what depends on the cluster and the scale to `variables`, and the original's defaults to
/// `fallbacks`. Both are layers of `settings`, and keep what they hold already.
void complete_original_settings(const base::Settings& settings, const std::string& plugin,
                                base::Layer& variables, base::Layer& fallbacks);

}  // namespace assay::experiment

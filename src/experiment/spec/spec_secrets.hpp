#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"
#include "experiment/spec/spec_record.hpp"

// How an experiment is kept without its secrets.
namespace assay::experiment {

/// From the variables, commands, hooks, checks and launcher arguments in `layer`.
void learn_secrets_of(const base::Layer& layer);

/// Refuses a value that was copied from results with the mark in place of its secret.
void refuse_masked(const base::Value& value);

base::Layer masked_layer(base::Layer layer);

/// What is kept of a secret variable whose value is for one arm alone, and so cannot be passed on.
std::string masked_for_arm(const std::string& name, const std::string& arm);

/// Without any secret's value, so that a new token leaves it as it is. Of a secret variable it
/// tells only which arms share a value. It may be given a stored identity.
Identity without_secrets(Identity identity);

}  // namespace assay::experiment

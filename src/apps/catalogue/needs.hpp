#pragma once

#include <string>
#include <vector>

#include "apps/catalogue/problem.hpp"
#include "experiment/spec/spec.hpp"

// What an app asks of the way that it is launched, in a study or a comparison.
namespace assay::apps {

/// Sets the order of ranks and the binding of GPUs as the entry needs them, and tells `choice` of
/// the GPUs. A flag that says otherwise is a usage error.
void meet_needs(const App& app, experiment::Spec& spec, Choice& choice);

/// Unless the scale has it already.
void add_caveat(experiment::ScaleSpec& point, const std::string& text);

/// A variable of the entry's may carry the problem's size, which has been checked.
void refuse_own_variables(const App& app, const base::Variables& users, const Stage& stage);

/// Refuses a problem whose linked input or check's script is missing, so that no run is spent on
/// it.
void require_files(const App& app, const Problem& problem);

/// A run's folder is not the user's, so a relative path would mean another file there.
void refuse_relative_files(const std::vector<std::string>& extra);

}  // namespace assay::apps

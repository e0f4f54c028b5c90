#pragma once

#include <string>
#include <vector>

#include "experiment/model/history.hpp"

// What the flags make of an imported history, whatever its format. `files` is for messages.
namespace assay::experiment {

/// The arms' own names choose among them and order them; new names rename them all.
void choose_arms(History& history, const std::vector<std::string>& names, const std::string& files);

/// Without `replay` every pair counts. With it, they count until the history's rule stops.
void apply_stop_rule(History& history, bool replay, const std::string& files);

}  // namespace assay::experiment

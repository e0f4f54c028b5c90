#pragma once

#include <optional>
#include <string>
#include <vector>

#include "experiment/run/offload.hpp"
#include "launch/audit.hpp"
#include "launch/fleet.hpp"

// Whether a launch may count, for comparisons and studies alike.
namespace assay::experiment {

/// Why the run counts for nobody, if it does not. After a failure the fleet is made fit again.
std::optional<std::string> find_outside_cause(const launch::Outcome& outcome, launch::Fleet& fleet,
                                              Offload& offload);

/// The audit of the program `name`. A mismatch is thrown.
launch::Audit require_binding(const std::string& name, const launch::Outcome& outcome,
                              const placement::Plan& plan,
                              const std::vector<placement::NodeShape>& nodes);

}  // namespace assay::experiment

#pragma once

#include <string>
#include <vector>

#include "base/command.hpp"
#include "experiment/engine/inputs/fingerprints.hpp"

namespace assay::experiment {

/// The names of the variables that `command` inherits, each with a short hash of its value. Those
/// of a job or a shell are left out, as are secrets. `lines` are the arm's command and hooks.
/// `resources` count like variables, under their labels.
Input variables_of(const base::Command& command, const std::string& lines,
                   const Context& resources);

/// False for what an Assay stored that learnt no inputs by running.
bool has_variables(const Inputs& inputs);

/// One phrase for each difference.
struct Changes {
  std::vector<std::string> certain;
  std::vector<std::string> possible;  ///< too slight to give up results for, but at a gate
};

/// `now` has what a start can list beforehand; learnt inputs are held against the disk. An argument
/// that is new is no change, since the runs may have made it.
Changes changed_inputs(const Inputs& before, const Inputs& now);

}  // namespace assay::experiment

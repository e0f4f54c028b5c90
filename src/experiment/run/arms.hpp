#pragma once

#include <string>
#include <vector>

#include "experiment/spec/spec.hpp"
#include "experiment/store/inputs.hpp"

namespace assay::experiment {

/// The arms once their set-ups have run and their programs have been found.
struct ReadyArms {
  std::vector<launch::Program> programs;
  std::vector<std::string> setup_output;  ///< by arm
  Inputs inputs;
};

/// In a dry run no set-up runs, so an arm that has one may lack its program.
ReadyArms make_arms_ready(const Spec& spec);

/// `--prepare` or `--cleanup`, in the arm's environment and folder.
base::Command hook_command(const launch::Program& program, const std::string& line);

}  // namespace assay::experiment

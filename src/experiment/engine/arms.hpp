#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "experiment/engine/inputs/fingerprints.hpp"
#include "experiment/spec/spec.hpp"

namespace assay::experiment {

struct LaterSetup {
  std::size_t arm = 0;
  std::chrono::system_clock::time_point begun;
  std::chrono::system_clock::time_point ended;
};

/// What is known of an arm's files before it runs.
struct ArmFiles {
  std::set<std::string> files;    ///< its programs, their libraries, and what its command names
  std::set<std::string> folders;  ///< that its command names
  std::vector<LaterSetup> later_setups;  ///< other arms', which ran after its own
  Inputs as_left;                        ///< by its own set-up, if there are later ones
  std::set<std::string> overwritten;     ///< those of `as_left` that they changed
};

/// The arms once their set-ups have run and their programs have been found.
struct ReadyArms {
  std::vector<launch::Program> programs;
  std::vector<std::string> setup_output;  ///< by arm
  std::vector<ArmFiles> files;            ///< by arm
  Inputs inputs;
};

/// In a dry run no set-up runs, so an arm that has one may lack its program.
ReadyArms make_arms_ready(const Spec& spec);

/// Makes ready the arms that the history has gained, in the baseline's environment.
void add_late_arms(const History& history, Spec& spec, ReadyArms& ready);
/// After such an arm's build. Returns the program's fingerprint.
std::string take_built_program(const Spec& spec, std::size_t arm, ReadyArms& ready);

/// `--prepare` or `--cleanup`, in the arm's environment and folder.
base::Command hook_command(const launch::Program& program, const std::string& line);

}  // namespace assay::experiment

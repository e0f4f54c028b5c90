#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "experiment/engine/inputs/fingerprints.hpp"
#include "experiment/spec/spec.hpp"
#include "launch/setup.hpp"

namespace assay::experiment {

/// Something, in the folder and environment of a command. What arms share is worked out once.
using InContext = std::tuple<std::string, std::filesystem::path, base::Variables, base::Variables>;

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
  std::map<InContext, launch::SetupResult> setups;
};

/// In a dry run no set-up runs, so an arm that has one may lack its program. An arm that has a
/// build is ready only after that, and `find_late_program`.
ReadyArms make_arms_ready(const Spec& spec);

/// An arm's command, before any set-up.
launch::Program program_of(const Spec& spec, const ArmSpec& arm);
/// For an arm that was built, or that a strategy added. Its files are learnt in its warm-up.
void find_late_program(const Spec& spec, std::size_t index, ReadyArms& ready);

base::Command build_command(const ArmSpec& arm, const launch::Program& program);
/// `--prepare` or `--cleanup`, in the arm's environment and folder.
base::Command hook_command(const launch::Program& program, const std::string& line);

}  // namespace assay::experiment

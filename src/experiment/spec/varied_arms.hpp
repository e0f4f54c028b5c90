#pragma once

#include <filesystem>
#include <string>

#include "experiment/spec/spec.hpp"

// From an arm as it was written, and a setting, to an arm that can run.
namespace assay::experiment {

/// `builds` is the folder that holds the builds. The arm's name and `shape` are left as they are.
ArmSpec arm_with(const ArmSpec& written, const Values& setting,
                 const std::filesystem::path& builds);

/// A set-up or a build serves many settings, so it gets only the parameters that it can be seen to
/// use: those that `line` names, and the variables that every build tool reads.
base::Command without_other_parameters(base::Command command, const ArmSpec& arm,
                                       const std::string& line);

/// Replaces the arms by those of the settings: all of them, or for a search the baseline's.
void vary_arms(Spec& spec, const std::filesystem::path& builds);

/// Refuses a mention that nothing would fill in, and builds that could not be told apart.
void check_mentions(const Spec& spec);

}  // namespace assay::experiment

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "experiment/spec/spec.hpp"

// A spec as it is stored, compared and repeated.
namespace assay::experiment {

/// What must stay the same for two sets of runs to be one experiment. A setting that is not in use
/// has no entry, so that new options leave old identities as they are.
using Identity = std::map<std::string, std::string>;

Identity identity_of(const Spec& spec);

/// One phrase for each difference, such as "--margin was 2%, and is now 5%".
std::vector<std::string> differences(const Identity& before, const Identity& now);

/// `--out`, or a folder named after the identity.
std::filesystem::path results_folder(const Spec& spec);

/// An experiment file that is enough to run it again.
std::string resolved_file(const Spec& spec, std::uint64_t seed);

/// A shell command that runs it again.
std::string reproduce_command(const Spec& spec);

}  // namespace assay::experiment

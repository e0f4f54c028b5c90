#pragma once

#include <filesystem>
#include <vector>

#include "experiment/spec/spec.hpp"

namespace assay::experiment {

/// Settles how an arm's ranks start, from the `libraries` that its programs link, and says so.
void choose_launcher(const Spec& spec, const ArmSpec& arm,
                     const std::vector<std::filesystem::path>& libraries, launch::Program& program);

}  // namespace assay::experiment

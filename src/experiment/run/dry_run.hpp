#pragma once

#include <string>
#include <vector>

#include "experiment/spec/spec.hpp"

namespace assay::experiment {

/// The shell lines of one pair at each scale. Nothing is run or made; a scheduler is only asked.
std::vector<std::string> dry_run(const Spec& spec);

}  // namespace assay::experiment

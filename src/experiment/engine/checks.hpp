#pragma once

#include "experiment/engine/arms.hpp"

namespace assay::experiment {

/// Runs each `--check` for each arm and scale, and throws the first refusal.
void run_checks(const Spec& spec, std::size_t arm, const launch::Program& program);

}  // namespace assay::experiment

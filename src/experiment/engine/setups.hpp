#pragma once

#include <set>
#include <string>

#include "experiment/engine/arms.hpp"

namespace assay::experiment {

/// Runs each distinct set-up once, and gives the arms' commands what it leaves.
void run_setups(const Spec& spec, ReadyArms& ready);

/// The same for an arm that a strategy has added.
void run_late_setup(const ArmSpec& arm, launch::Program& program, ReadyArms& ready);

/// Throws if another arm's set-up has overwritten one of `files`, which `arm` reads.
void refuse_overwritten(const Spec& spec, const ReadyArms& ready, std::size_t arm,
                        const std::set<std::string>& files);

}  // namespace assay::experiment

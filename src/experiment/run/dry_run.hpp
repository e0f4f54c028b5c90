#pragma once

#include <string>
#include <vector>

#include "experiment/run/arms.hpp"
#include "launch/rehearsal.hpp"

namespace assay::experiment {

/// The shell lines of one pair at each scale. Nothing is run or made; a scheduler is only asked.
std::vector<std::string> dry_run(const Spec& spec);

/// The nodes of one scale of a dry run. `scheduler` is null on this machine.
launch::Rehearsal rehearse_scale(const Spec& spec, const ReadyArms& arms, std::size_t scale,
                                 cluster::Scheduler* scheduler);

}  // namespace assay::experiment

#pragma once

#include <string>
#include <vector>

#include "cluster/scheduler.hpp"

namespace assay::cluster::flux {

/// The words of `flux submit` that put each of the step's ranks on its node. `brokers` are those of
/// the step's hosts, in the step's order.
std::vector<std::string> placement_words(const Step& step, const std::vector<int>& brokers);

/// Shell text that gives what follows the GPUs that a task of a whole-node job would see on the
/// broker of rank `$r`.
std::string see_task_gpus();

}  // namespace assay::cluster::flux

#pragma once

#include <cstddef>
#include <vector>

#include "experiment/analysis/analysis.hpp"

namespace assay::experiment {

/// One result for each metric of a history whose runs were not made in pairs.
std::vector<Result> unpaired_results(const History& history, std::size_t scale, std::size_t arm);

}  // namespace assay::experiment

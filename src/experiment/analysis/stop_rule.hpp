#pragma once

#include <cstddef>
#include <optional>

#include "experiment/analysis/analysis.hpp"
#include "stats/sequential.hpp"

namespace assay::experiment {

/// Why an arm needs no more pairs, if it needs none. The live loop and the analysis both ask here.
/// `taken` includes the pairs in which both runs failed. Fixed-n mode does not look at `test`.
std::optional<Stopped> stop_reason(const Design& design, const StopRule& rule,
                                   const stats::Sequential& test, std::size_t taken);

}  // namespace assay::experiment

#pragma once

#include <cstddef>
#include <optional>

#include "experiment/analysis/analysis.hpp"
#include "stats/sequential.hpp"

namespace assay::experiment {

struct PairCount {
  std::size_t taken = 0;     ///< those in which both runs failed too
  std::size_t complete = 0;  ///< those in which neither did
};

/// Why an arm needs no more pairs, if it needs none. The live loop and the analysis both ask here.
/// Fixed-n mode does not look at `test`.
std::optional<Stopped> stop_reason(const Design& design, const StopRule& rule,
                                   const stats::Sequential& test, PairCount pairs);

}  // namespace assay::experiment

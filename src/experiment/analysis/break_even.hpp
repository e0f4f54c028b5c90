#pragma once

#include <optional>
#include <vector>

#include "experiment/analysis/analysis.hpp"

namespace assay::experiment {

/// What a comparison of hardware collectives, off against on, says of a site's threshold.
struct BreakEven {
  /// The fewest nodes at which offload is proven better, as it is at every larger size measured.
  std::optional<int> from_nodes;
  std::optional<int> unproven_nodes;  ///< the largest size at which it is not
  int largest_nodes = 0;
};

/// Absent for any other comparison. The design shares its error rate over the sizes, so the claim
/// holds at its confidence for all of them at once.
std::optional<BreakEven> break_even_of(const History& history, const std::vector<Result>& results);

}  // namespace assay::experiment

#pragma once

#include <cstddef>
#include <span>

#include "experiment/analysis/series.hpp"

namespace assay::experiment {

/// The part of a result that needs no test: what it is about, its counts, totals and spreads.
Result tally(const History& history, std::size_t scale, const Series& series,
             std::span<const stats::Pair> values);

}  // namespace assay::experiment

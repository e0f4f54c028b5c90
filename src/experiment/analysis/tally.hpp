#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "experiment/analysis/series.hpp"

namespace assay::experiment {

std::optional<Spread> spread_of_runs(std::vector<double> values, bool higher_is_better);

/// The part of a result that needs no test: what it is about, its counts, totals and spreads.
Result tally(const History& history, std::size_t scale, const Series& series,
             std::span<const stats::Pair> values);

}  // namespace assay::experiment

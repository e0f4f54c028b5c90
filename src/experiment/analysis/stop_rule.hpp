#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "experiment/analysis/row_test.hpp"

namespace assay::experiment {

struct PairCount {
  std::size_t taken = 0;     ///< those in which both runs failed too
  std::size_t complete = 0;  ///< those in which neither did
};

/// Whether a row of a table keeps its arm running. One that has no ratio does not, nor one that
/// only a finer timer could decide.
bool needs_pairs(const Design& design, const StopRule& rule, const RowTest& row);

/// Why an arm needs no more pairs, if it needs none. The live loop and the analysis both ask here.
/// All rows must meet the rule on the same pairs: a verdict that has lapsed counts for nothing.
std::optional<Stopped> stop_reason(const Design& design, const StopRule& rule,
                                   std::span<const RowTest> rows, PairCount pairs);

}  // namespace assay::experiment

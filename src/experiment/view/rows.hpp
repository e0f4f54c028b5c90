#pragma once

#include <vector>

#include "experiment/analysis/analysis.hpp"
#include "report/document.hpp"

// The results for a benchmark's table, as one finding.
namespace assay::experiment {

/// One arm's main result for each row of one table at one scale. Never empty.
using RowResults = std::vector<const Result*>;

/// In the order of `results`, so the primary tables come first.
std::vector<RowResults> tables_of(const History& history, const std::vector<Result>& results);

report::Table rows_table(const History& history, const RowResults& rows);

/// One for each arm at each scale, however many rows the primary metric has.
std::vector<report::Headline> headlines_of(const History& history,
                                           const std::vector<Result>& results);

}  // namespace assay::experiment

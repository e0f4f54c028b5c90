#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "experiment/analysis/series.hpp"
#include "stats/sequential.hpp"

namespace assay::experiment {

struct PairCount {
  std::size_t taken = 0;     ///< those in which both runs failed too
  std::size_t complete = 0;  ///< those in which neither did
};

/// The sequential test of one series, which ends for good at a value that has no ratio.
struct RowTest {
  /// `rows` share the error rate.
  RowTest(const Design& design, const Series& about, std::size_t rows);

  void add(const stats::Pair& pair);
  stats::Finding finding() const;

  Series series;
  stats::Sequential test;  ///< it stays empty in fixed-n mode
  bool sequential;
  bool measurable = true;
};

/// One for each row of the primary metric.
std::vector<RowTest> primary_tests(const Design& design, std::size_t arm);

/// Whether a row of a table keeps its arm running. One that has no ratio does not, nor one that
/// only a finer timer could decide.
bool needs_pairs(const StopRule& rule, const RowTest& row);

/// Why an arm needs no more pairs, if it needs none. The live loop and the analysis both ask here.
/// All rows must meet the rule on the same pairs: a verdict that has lapsed counts for nothing.
std::optional<Stopped> stop_reason(const Design& design, const StopRule& rule,
                                   std::span<const RowTest> rows, PairCount pairs);

}  // namespace assay::experiment

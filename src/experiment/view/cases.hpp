#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "experiment/model/design.hpp"

// The rows of a benchmark's table in people's words. A row is the index of its metric.
namespace assay::experiment {

/// "64 KiB", "Allgather/4 64 KiB", "Triad".
std::string case_label(const readers::Case& row);

/// Rows that belong in one plot: those of one series, by size, or all that have no size.
struct Curve {
  std::string name;
  bool sized = false;
  std::vector<std::size_t> rows;
};

/// Of the table that holds `metric`, in the order first met.
std::vector<Curve> curves_of(const Design& design, std::size_t metric);

/// "size" for a table that is one curve, and otherwise "case".
std::string row_noun(const Design& design, std::size_t metric);

/// Where some rows of one table lie: "from 64 KiB up", "up to 8 B and at 1 MiB", "in Triad", or
/// "in 7 of 36 cases" when a list would be long. A range holds no row that is not among `rows`.
std::string where_in_table(const Design& design, const std::set<std::size_t>& rows);

}  // namespace assay::experiment

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "readers/columns.hpp"
#include "readers/layout.hpp"

namespace assay::readers {

/// A table with one row a pair and one column an arm.
struct PairTable {
  std::vector<Column> arms;          ///< two or more, with distinct names
  std::vector<std::uint64_t> lines;  ///< one for each pair
  /// For each pair, the arms in the order in which they ran. Empty without an `order` column.
  std::vector<std::vector<std::size_t>> orders;
  std::vector<std::string> labels;  ///< the `pair` column; empty without one
  bool has_gaps = false;            ///< some cells are empty, so the rows are no pairs
};

struct PairRules {
  bool unpaired = false;   ///< any cell may be empty, and not only the end of a shorter column
  bool has_cases = false;  ///< a pair has a row for each case, so labels repeat
};

/// Leaves a wide table with no columns but pair, order and the arms, as `read_pair_table` wants it.
void keep_only_pairs_and_arms(Table& table, const Layout& layout);

PairTable read_pair_table(const Table& table, const PairRules& rules = {});

}  // namespace assay::readers

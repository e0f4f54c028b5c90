#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "readers/columns.hpp"

namespace assay::readers {

/// A table with one row a pair and one column an arm.
struct PairTable {
  std::vector<Column> arms;          ///< two or more, with distinct names
  std::vector<std::uint64_t> lines;  ///< one for each pair
  /// For each pair, the arms in the order in which they ran. Empty without an `order` column.
  std::vector<std::vector<std::size_t>> orders;
};

PairTable read_pair_table(const std::filesystem::path& path);

}  // namespace assay::readers

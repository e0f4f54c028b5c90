#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "readers/columns.hpp"
#include "readers/layout.hpp"

namespace assay::readers {

/// One value of a table with a row for each run. A text is empty where the table has no such
/// column.
struct LongRow {
  std::size_t row = 0;  ///< among the table's
  std::size_t column = 0;
  std::string arm;
  std::string pair;
  std::string metric;          ///< with several columns of values, the column's name
  std::optional<double> turn;  ///< the runs of a pair ran in this order
  Cell cell;
};

void read_long_table(const Table& table, const Layout& layout,
                     const std::function<void(const LongRow&)>& take);

}  // namespace assay::readers

#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "readers/rows.hpp"

namespace assay::readers {

inline constexpr std::size_t table_limit = std::size_t{32} << 20;

/// A table of measurements. It has a row at least, and each has a cell for every column.
struct Table {
  std::filesystem::path path;
  char separator = ',';
  Row header;  ///< the names of the columns, which may be empty
  std::vector<Row> rows;

  /// A usage error that names the file, the line and the column.
  base::Error error(const Row& row, std::size_t column, const std::string& cause,
                    const std::string& fix) const;
};

/// Finds the separator and the header of a table as people save it. A row that holds one of
/// `known_names`, which are in lower case, is the header even if it also holds numbers.
Table read_table(const std::filesystem::path& path, const std::vector<std::string>& known_names);

}  // namespace assay::readers

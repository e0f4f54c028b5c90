#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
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
  std::optional<char> decimal_mark;  ///< if the user stated it
  std::vector<Note> notes;

  /// A usage error that names the file, the line and the column.
  base::Error error(const Row& row, std::size_t column, const std::string& cause,
                    const std::string& fix) const;
};

/// What the user says of a table's form; the rest is found from its text.
struct TableForm {
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  /// In lower case. A row that holds one is the header, even if it also holds numbers.
  std::vector<std::string> known_names{"pair", "order", "value"};
};

/// Finds the separator and the header of a table as people save it. `path` is for messages.
Table parse_table(std::string text, const std::filesystem::path& path, const TableForm& form = {});

/// A file of one number a line, below a heading or none; nothing for any other text.
std::optional<Table> parse_list(const std::string& text, const std::filesystem::path& path,
                                const TableForm& form);

}  // namespace assay::readers

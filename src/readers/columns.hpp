#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/table.hpp"

// The numbers in a table's columns.
namespace assay::readers {

struct Quantity {
  std::string_view number;
  std::string_view unit;
};

/// `12 ms`, `0,5`, `inf` or `nan` in its two parts; nothing for other text.
std::optional<Quantity> split_quantity(std::string_view cell);

/// Whether a heading in lower case is none, or what a spreadsheet or pandas writes for none.
bool is_unnamed(std::string_view heading);

/// Whether the column holds 0, 1, 2... or 1, 2, 3...
bool counts_rows(const Table& table, std::size_t column);

bool varies(const Table& table, std::size_t column);
/// Whether no cell is a number or empty.
bool is_text(const Table& table, std::size_t column);
/// `1000` for `1,000`, `1e3` or `1000.0`. What is no whole number stays as it is.
std::string plain_setting(const Table& table, const std::string& cell);
/// Whether every cell is a whole number, or empty.
bool is_whole(const Table& table, std::size_t column);

/// The unit, as printed, of each of some columns that hold one quantity: from its heading, or else
/// from a title or a comment. Empty where there is none.
std::vector<std::string> heading_units(const Table& table, const std::vector<std::size_t>& columns);

struct Column {
  std::string name;            ///< printable, and without a unit in brackets
  std::string unit;            ///< the base unit of the values, if they have one
  std::vector<double> values;  ///< one a row: above zero, infinite for `inf`, and NaN for a gap
};

/// Reads columns that hold one quantity, and so share a decimal mark and a dimension.
/// An empty cell is refused, unless `gaps` allows it.
std::vector<Column> read_columns(const Table& table, const std::vector<std::size_t>& columns,
                                 bool gaps = false);

struct Cell {
  double value = 0;  ///< above zero, and infinite for `inf`
  std::string unit;  ///< its base unit, if it has one
};

/// Reads a column whose rows may differ in dimension, with their units in `units` or in the cells.
std::vector<Cell> read_cells(const Table& table, std::size_t column,
                             std::optional<std::size_t> units);

/// Printable, and without a unit in brackets.
std::string column_name(const Table& table, std::size_t column);

/// In lower case, and without its unit in any spelling.
std::string plain_name(const Table& table, std::size_t column);

}  // namespace assay::readers

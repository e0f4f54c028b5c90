#include "readers/long_table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

std::string label_in(const Table& table, const Row& row, std::optional<std::size_t> column) {
  if (!column) return "";
  const auto words = base::words(row.cells[*column]);
  if (words.empty()) throw table.error(row, *column, "the cell is empty", "fill it in every row");
  return base::printable(base::join({words.begin(), words.end()}, " "));
}

// A row of means would pass for an arm with one run, or for one more run.
void check_for_summaries(const Table& table, std::size_t column, Role role) {
  constexpr std::array<std::string_view, 8> words{"total",   "sum",     "mean", "median",
                                                  "geomean", "average", "avg",  "stddev"};
  std::map<std::string_view, std::size_t> uses;
  for (const Row& row : table.rows) {
    if (std::ranges::count(words, base::lower_case(row.cells[column])) > 0)
      ++uses[row.cells[column]];
  }
  for (const Row& row : table.rows) {
    const auto found = uses.find(row.cells[column]);
    if (found == uses.end() || (role == Role::arm && found->second > 1)) continue;
    throw table.error(row, column,
                      "'" + excerpt(row.cells[column]) + "' marks a summary, not a run",
                      "remove the row");
  }
}

void check_for_summaries(const Table& table, const Layout& layout) {
  for (const auto& [role, columns] : layout.columns) {
    if (role != Role::arm && role != Role::pair && role != Role::ignore) continue;
    for (const std::size_t column : columns) {
      // A further column of words may well say `sum`, as one of MPI operations does.
      const std::string& first = table.rows.front().cells[column];
      const bool numbered = !first.empty() && is_digit(first.back());
      if (numbered || column == columns.front()) check_for_summaries(table, column, role);
    }
  }
}

double read_turn(const Table& table, const Row& row, std::size_t column, const std::string& arm) {
  const std::string order = base::lower_case(row.cells[column]);
  if (const auto number = read_number(order)) return *number;
  if (order == "first" || order == "second") return order == "first" ? 1 : 2;
  // Letters say nothing of arms with other names, since none is the leftmost.
  const std::size_t place = arm.size() == 1 ? order.find(base::lower_case(arm)) : std::string::npos;
  if (place == std::string::npos) {
    throw table.error(
        row, column,
        "'" + excerpt(row.cells[column]) + "' does not say when " + excerpt(arm) + " ran",
        "number each pair's runs as they ran, 1 and 2, or pass --column ignore=NAME");
  }
  return static_cast<double>(place);
}

}  // namespace

void read_long_table(const Table& table, const Layout& layout,
                     const std::function<void(const LongRow&)>& take) {
  const std::vector<std::size_t>& values = layout.columns.at(Role::value);
  if (values.size() > 1 && (layout.has(Role::metric) || layout.has(Role::unit))) {
    throw table.error(table.header, values[1],
                      "a column of metrics or units goes with one of values",
                      "pass --column value=NAME once");
  }
  check_for_summaries(table, layout);
  const auto order = layout.has(Role::pair) ? layout.column(Role::order) : std::nullopt;
  for (const std::size_t column : values) {
    const std::vector<Cell> cells = read_cells(table, column, layout.column(Role::unit));
    for (std::size_t index = 0; index < table.rows.size(); ++index) {
      const Row& row = table.rows[index];
      LongRow run{.row = index,
                  .column = column,
                  .arm = label_in(table, row, layout.column(Role::arm)),
                  .pair = label_in(table, row, layout.column(Role::pair)),
                  .metric = values.size() > 1 ? column_name(table, column)
                                              : label_in(table, row, layout.column(Role::metric)),
                  .cell = cells[index]};
      if (order) run.turn = read_turn(table, row, *order, run.arm);
      take(run);
    }
  }
}

}  // namespace assay::readers

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/columns.hpp"
#include "readers/header.hpp"
#include "readers/heading.hpp"
#include "readers/names.hpp"
#include "readers/number.hpp"
#include "readers/table.hpp"

namespace assay::readers {
namespace {

// `failed`, `1.2.3` or `1.5 (cold)`, which must not vanish as a heading or a title.
bool is_broken_value(const std::string& cell) {
  static const benchmark::Regex number(
      R"([-+~<>(]?\d*[.,]?\d+(?:[.,]\d+)?(?:\s*[(*?!#][^,;|]*|\)))");
  static const benchmark::Regex torn(R"([-+~<>]?\d+\.\d+[^\s,;|]*)");
  static const benchmark::Regex date(R"(\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d)");
  // Full-width digits start with these bytes.
  static const benchmark::Regex other(
      R"([-?]|(?:about|approx\.?|ca\.?) \d.*|\xef\xbc[\x90-\x99].*)");
  return means_failure(cell) || other.is_all_of(cell) || number.is_all_of(cell) ||
         (torn.is_all_of(cell) && !date.is_all_of(cell));
}

// The comma of `10,12` or the blank of `100 120`, which may part two cells as well.
std::optional<char> doubtful_mark(const Row& row) {
  const std::string_view number = split_quantity(row.cells[0]).value_or(Quantity{}).number;
  const std::size_t place = number.find_first_of(", ");
  return place == std::string_view::npos ? std::nullopt : std::optional(number[place]);
}

// Sorts them into titles, the heading and values. False if they are no list.
bool take_rows(std::vector<Row> rows, Table& table) {
  static const benchmark::Regex ends_in_fraction(R"(^[^,;|]*\s\d+\.\d+\s?[a-z]{0,2}$)");
  for (Row& row : rows) {
    if (row.cells.size() > 1) return false;
    const std::string& cell = row.cells[0];
    const bool is_value = is_quantity(cell) || is_broken_value(cell);
    if (!is_value && !table.rows.empty()) {
      // Files that were joined repeat their heading.
      if (row.cells != table.header.cells) return false;
    } else if (!is_value && is_digit(cell[0]) && cell.find_first_of(",;") != std::string::npos &&
               std::ranges::none_of(cell, is_letter)) {
      return false;
    } else if (is_value ||
               (table.header.line > 0 && !row.after_gap && ends_in_fraction.is_in(cell))) {
      table.rows.push_back(std::move(row));
    } else {
      if (table.header.line > 0) table.notes.push_back({table.header.line, table.header.cells[0]});
      table.header = std::move(row);
    }
  }
  return true;
}

}  // namespace

std::optional<Table> parse_list(const std::string& text, const std::filesystem::path& path,
                                const TableForm& form) {
  Table table{.path = path,
              .separator = '\t',
              .header = {0, {""}},
              .decimal_mark = form.decimal_mark,
              .notes = find_comments(text, '\t')};
  std::vector<Row> rows = split_rows(text, '\t');
  for (Row& row : rows) {
    std::string& last = row.cells.back();
    if (last.size() > 1 && (last.ends_with(',') || last.ends_with(';'))) last.pop_back();
  }
  merge_row_of_units(rows, '\t');
  if (!take_rows(std::move(rows), table)) return std::nullopt;
  const auto doubtful = std::ranges::find_if(
      table.rows, [](const Row& row) { return doubtful_mark(row).has_value(); });
  if (doubtful != table.rows.end()) {
    const Heading heading = split_heading(table.header.cells[0]);
    const bool parted =
        (heading.trust == Heading::Trust::sure ? heading.name : table.header.cells[0])
            .find(*doubtful_mark(*doubtful)) != std::string::npos;
    if (parted && !form.decimal_mark) return std::nullopt;
    if (table.header.line == 0 && !form.decimal_mark) {
      throw table.error(*doubtful, 0,
                        "'" + excerpt(doubtful->cells[0]) + "' may be one number or two",
                        "pass --decimal comma or point if it is one, or add a header such as a,b");
    }
  }
  if (std::ranges::none_of(table.rows, [](const Row& row) { return is_quantity(row.cells[0]); })) {
    return std::nullopt;
  }
  // As pandas writes a missing value.
  const auto lines = base::split(text, '\n');
  for (std::uint64_t line = table.header.line + 1; line < lines.size(); ++line) {
    if (lines[line - 1] != "\"\"") continue;
    throw table.error({line}, 0, "the cell is empty", "write a number, or inf for a failed run");
  }
  return table;
}

}  // namespace assay::readers

#include "readers/header.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "readers/columns.hpp"
#include "readers/heading.hpp"
#include "readers/names.hpp"
#include "readers/unit.hpp"

namespace assay::readers {
namespace {

using Names = std::vector<std::string>;

// Not `Nodes,4`, which may stand above a table.
bool is_data(const Row& row, const Names& known) {
  return has_several_cells(row) && !has_known_name(row, known) &&
         (is_measurement(row.cells[0]) || std::ranges::count_if(row.cells, is_measurement) > 1 ||
          std::ranges::count_if(row.cells, means_failure) > 1);
}

bool is_bracketed(const std::string& cell) {
  return cell.starts_with('(') || cell.starts_with('[');
}

bool is_row_of_units(const Row& row) {
  const auto is_unit = [](const std::string& cell) {
    return is_bracketed(cell) || (looks_like_unit(cell) && cell != "B");
  };
  const auto is_no_name = [&](const std::string& cell) {
    return is_unit(cell) || cell.empty() || cell == "-" || cell == "B" ||
           base::lower_case(cell).starts_with("unit");
  };
  return (std::ranges::any_of(row.cells, is_unit) || std::ranges::count(row.cells, "-") > 1) &&
         std::ranges::all_of(row.cells, is_no_name);
}

}  // namespace

bool is_quantity(const std::string& cell) { return split_quantity(cell).has_value(); }

bool is_measurement(const std::string& cell) {
  const auto quantity = split_quantity(cell);
  return quantity && (quantity->unit.empty() ||
                      (looks_like_unit(quantity->unit) &&
                       (quantity->unit.size() > 1 || quantity->unit.find_first_of("shB%") == 0)));
}

bool has_several_cells(const Row& row) {
  return std::ranges::count_if(row.cells, [](const auto& cell) { return !cell.empty(); }) > 1;
}

bool has_known_name(const Row& row, const Names& known) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    return std::ranges::find(known, base::lower_case(cell)) != known.end();
  });
}

void merge_row_of_units(std::vector<Row>& rows, char separator) {
  constexpr std::size_t searched = 50;
  for (std::size_t i = 1; i + 1 < std::min(rows.size(), searched); ++i) {
    Names& names = rows[i - 1].cells;
    const Names& units = rows[i].cells;
    const bool aligned =
        is_gap(separator) ? units.size() == names.size() : units.size() <= names.size();
    if (is_data(rows[i - 1], {})) return;
    if (!aligned || rows[i].after_gap || !is_row_of_units(rows[i]) ||
        std::ranges::any_of(names, is_measurement) ||
        std::ranges::none_of(rows[i + 1].cells, is_quantity)) {
      continue;
    }
    for (std::size_t column = 0; column < units.size(); ++column) {
      const std::string& unit = units[column];
      if ((is_bracketed(unit) || looks_like_unit(unit)) &&
          split_heading(names[column]).unit != unit) {
        names[column] += is_bracketed(unit) ? " " + unit : " (" + unit + ")";
      }
    }
    rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(i));
    return;
  }
}

// Of adjacent rows that could be the header it is the first, so that a broken row of data is
// refused and never taken for it.
std::optional<std::size_t> find_header(const std::vector<Row>& rows, const Names& known) {
  std::optional<std::size_t> header;
  for (std::size_t i = 0; i < rows.size() && !is_data(rows[i], known); ++i) {
    if (!has_several_cells(rows[i])) continue;
    if (has_known_name(rows[i], known)) return i;
    if (std::ranges::any_of(rows[i].cells, is_quantity) && header &&
        rows[i].cells.size() <= rows[*header].cells.size()) {
      break;
    }
    if (!header || rows[i].after_gap || rows[i].cells.size() != rows[*header].cells.size()) {
      header = i;
    }
  }
  return header;
}

}  // namespace assay::readers

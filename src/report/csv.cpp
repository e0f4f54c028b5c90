#include <cmath>

#include "base/text.hpp"
#include "report/render.hpp"

namespace assay::report {
namespace {

bool looks_like_formula(std::string_view cell) {
  const auto number = base::to_number<double>(cell);
  if (number && std::isfinite(*number)) return false;
  return base::trim(cell).find_first_of("=+-@") == 0 || cell.starts_with('\t');
}

std::string csv_cell(std::string_view bytes) {
  std::string cell = base::printable(bytes);
  if (looks_like_formula(cell)) cell.insert(0, "'");
  // Some spreadsheets also split at a semicolon or a tab.
  if (cell.find_first_of(",;\t\"\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

std::string csv_line(std::vector<std::string> cells, std::size_t columns) {
  cells.resize(columns);
  for (std::string& cell : cells) cell = csv_cell(cell);
  return base::join(cells, ",") + "\n";
}

}  // namespace

std::string render_csv(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  std::string out = csv_line(names, names.size());
  for (const auto& row : table.rows) out += csv_line(row, names.size());
  return out;
}

}  // namespace assay::report

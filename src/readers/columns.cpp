#include "readers/columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/number.hpp"
#include "readers/unit.hpp"

namespace assay::readers {
namespace {

bool means_infinity(std::string_view cell) {
  const std::string word = base::lower_case(cell.substr(cell.starts_with('+') ? 1 : 0));
  return word == "inf" || word == "infinity" || word == "∞";
}

// What a table's cells prove about a number such as 1,234, which has two readings.
struct Notation {
  char decimal_mark = '\0';  // none until a cell proves one
  std::string proof;
  bool groups_digits = false;
  bool has_plain_integers = false;
  bool has_points = false;
  bool has_commas = false;

  void learn(const Table& table, const Row& row, std::size_t column) {
    const auto quantity = split_quantity(row.cells[column]);
    if (!quantity) return;
    const std::string_view number = quantity->number;
    const bool with_point = read_number(number, '.').has_value();
    has_points |= number.find('.') != std::string_view::npos;
    has_commas |= number.find(',') != std::string_view::npos;
    has_plain_integers |= with_point && number.find_first_of(".,") == std::string_view::npos;
    if (with_point == read_number(number, ',').has_value()) return;
    const char mark = with_point ? '.' : ',';
    groups_digits |= number.find(with_point ? ',' : '.') != std::string_view::npos;
    if (decimal_mark == '\0') {
      decimal_mark = mark;
      proof = fmt::format("'{}' on line {}", excerpt(number), row.line);
    } else if (mark != decimal_mark) {
      throw table.error(
          row, column, fmt::format("'{}' has another decimal mark than {}", excerpt(number), proof),
          "write every number with the same mark");
    }
  }

  // The decimal mark with which to read `number`; nothing if it is in doubt.
  std::optional<char> mark_of(std::string_view number, char separator) const {
    if (groups_digits || read_number(number, '.') == read_number(number, ',')) {
      return decimal_mark == ',' ? ',' : '.';
    }
    const char own = number.find(',') == std::string_view::npos ? '.' : ',';
    // Semicolons go with decimal commas, where `987;1.234` may be two whole numbers.
    const bool likely =
        separator == ';' ? !has_plain_integers && !(has_points && has_commas) : own == '.';
    return (decimal_mark == '\0' ? likely : own == decimal_mark) ? std::optional(own)
                                                                 : std::nullopt;
  }
};

class CellReader {
 public:
  CellReader(const Table& table, const std::vector<std::size_t>& columns) : table_(table) {
    const std::vector<std::string> units = heading_units(table, columns);
    for (std::size_t i = 0; i < columns.size(); ++i) units_[columns[i]] = units[i];
    if (table.decimal_mark) return;
    for (const Row& row : table.rows) {
      for (const std::size_t column : columns) notation_.learn(table, row, column);
    }
  }

  // `stated` is the unit that another column gives.
  Cell read(const Row& row, std::size_t column, std::string_view stated = "") const {
    const std::string& cell = row.cells[column];
    const auto fail = [&](const std::string& cause, const std::string& fix) {
      return table_.error(row, column, "'" + excerpt(cell) + "' " + cause, fix);
    };
    constexpr const char* number_wanted =
        "write a number above zero, or inf for a failed run; a comment line starts with #, and "
        "--column ignore=NAME leaves a column out";
    if (cell.empty()) {
      throw table_.error(row, column, "the cell is empty",
                         "write a number, or inf for a failed run; --unpaired skips empty cells "
                         "in a wide table");
    }
    if (means_infinity(cell)) return {std::numeric_limits<double>::infinity()};
    const auto quantity = split_quantity(cell);
    if (!quantity) throw fail("is not a number", number_wanted);
    const auto mark = table_.decimal_mark ? table_.decimal_mark
                                          : notation_.mark_of(quantity->number, table_.separator);
    if (!mark) {
      throw fail("may have a decimal mark or a thousands separator",
                 "state the decimal mark: --decimal point or --decimal comma");
    }
    const auto printed = read_number(quantity->number, *mark);
    if (!printed) throw fail("is not a number", number_wanted);
    if (!stated.empty() && !quantity->unit.empty() && stated != quantity->unit) {
      throw fail("has another unit than the row's, " + excerpt(stated), "give the unit once");
    }
    if (stated.empty()) stated = units_.at(column);
    const Unit& unit = unit_of(quantity->unit.empty() ? stated : quantity->unit);
    const double value = unit.to_base(*printed);
    if (const auto fault = check_sample(value, cell)) {
      throw table_.error(row, column, fault->cause, fault->fix + "; write inf for a failed run");
    }
    return {value, unit.base};
  }

 private:
  const Unit& unit_of(std::string_view printed) const {
    if (printed != last_unit_.first) last_unit_ = {std::string(printed), read_unit(printed)};
    return last_unit_.second;
  }

  const Table& table_;
  std::map<std::size_t, std::string> units_;
  mutable std::pair<std::string, Unit> last_unit_;
  Notation notation_;
};

}  // namespace

std::optional<Quantity> split_quantity(std::string_view cell) {
  if (means_infinity(cell) || base::lower_case(cell) == "nan") return Quantity{cell, ""};
  std::size_t end = cell.find_last_of("0123456789");
  if (end == std::string_view::npos) return std::nullopt;
  end += cell.substr(end + 1).starts_with('.') ? 2 : 1;
  Quantity quantity{cell.substr(0, end), base::trim(cell.substr(end))};
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    if (quantity.unit.starts_with(space)) quantity.unit.remove_prefix(space.size());
  }
  const bool is_unit = std::ranges::all_of(quantity.unit, [](char byte) {
    return is_letter(byte) || byte == '/' || byte == '%' ||
           static_cast<unsigned char>(byte) >= 0x80;
  });
  if ((!read_number(quantity.number, '.') && !read_number(quantity.number, ',')) ||
      (!is_unit && !looks_like_unit(quantity.unit))) {
    return std::nullopt;
  }
  return quantity;
}

bool is_unnamed(std::string_view heading) {
  return heading.empty() || heading == "#" || heading.starts_with("unnamed: ");
}

bool counts_rows(const Table& table, std::size_t column) {
  std::size_t next = table.rows.front().cells[column] == "0" ? 0 : 1;
  return std::ranges::all_of(
      table.rows, [&](const Row& row) { return row.cells[column] == std::to_string(next++); });
}

bool varies(const Table& table, std::size_t column) {
  return std::ranges::any_of(
      table.rows, [&](const Row& row) { return row.cells[column] != table.rows[0].cells[column]; });
}

bool is_text(const Table& table, std::size_t column) {
  return std::ranges::none_of(table.rows, [&](const Row& row) {
    return row.cells[column].empty() || split_quantity(row.cells[column]);
  });
}

std::string plain_setting(const Table& table, const std::string& cell) {
  const auto number =
      read_number(cell, table.decimal_mark.value_or(table.separator == ';' ? ',' : '.'));
  const bool whole = number && std::abs(*number) < 1e15 && *number == std::floor(*number);
  return whole ? fmt::format("{:.0f}", *number) : cell;
}

bool is_whole(const Table& table, std::size_t column) {
  return std::ranges::all_of(table.rows, [&](const Row& row) {
    return std::ranges::all_of(plain_setting(table, row.cells[column]), is_digit);
  });
}

std::vector<Column> read_columns(const Table& table, const std::vector<std::size_t>& columns,
                                 bool gaps) {
  const CellReader reader(table, columns);
  std::optional<std::string> unit;
  const auto read = [&](const Row& row, std::size_t column) {
    if (gaps && row.cells[column].empty()) return std::numeric_limits<double>::quiet_NaN();
    const Cell cell = reader.read(row, column);
    if (std::isinf(cell.value)) return cell.value;
    if (!unit) unit = cell.unit;
    if (cell.unit != *unit) {
      throw table.error(
          row, column,
          fmt::format("'{}' is {}, but earlier cells are {}", excerpt(row.cells[column]),
                      describe_unit(excerpt(cell.unit)), describe_unit(excerpt(*unit))),
          "give every cell or heading a unit of the same kind, or none");
    }
    return cell.value;
  };
  std::vector<Column> result(columns.size());
  for (const Row& row : table.rows) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      result[i].values.push_back(read(row, columns[i]));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    result[i].name = column_name(table, columns[i]);
    result[i].unit = unit.value_or("");
  }
  return result;
}

std::vector<Cell> read_cells(const Table& table, std::size_t column,
                             std::optional<std::size_t> units) {
  const CellReader reader(table, {column});
  std::vector<Cell> cells;
  cells.reserve(table.rows.size());
  for (const Row& row : table.rows) {
    cells.push_back(reader.read(row, column, units ? std::string_view(row.cells[*units]) : ""));
  }
  return cells;
}

}  // namespace assay::readers

#include "readers/table.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/columns.hpp"
#include "readers/header.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

using Names = std::vector<std::string>;

char find_separator(std::string_view text, const Names& known) {
  const auto fitness = [&](char separator) {
    std::vector<Row> rows = split_rows(text, separator, 50);
    merge_row_of_units(rows, separator);
    const auto header = find_header(rows, known);
    const auto numeric = [](const Row& row) {
      return std::ranges::count_if(row.cells, is_quantity) > 1;
    };
    const auto fits = [&](const Row& row) {
      return header && row.cells.size() == rows[*header].cells.size();
    };
    const auto could_be_a_run = [&](const Row& row) {
      return header &&
             row.cells.size() <= rows[*header].cells.size() + (is_gap(separator) ? 1 : 0) &&
             std::ranges::any_of(row.cells, is_quantity);
    };
    return std::tuple(std::ranges::count_if(rows, could_be_a_run),
                      std::ranges::count_if(rows, numeric), std::ranges::count_if(rows, fits));
  };
  return std::ranges::max({'\t', ';', '|', ',', wide_gap, any_gap}, {}, fitness);
}

// Excel's first line `sep=;` becomes an empty one.
std::optional<char> take_stated_separator(std::string& text) {
  const std::size_t start = text.starts_with('"') ? 1 : 0;
  if (base::lower_case(text.substr(start, 4)) != "sep=" || text.size() < start + 5) return {};
  const char separator = text[start + 4];
  text.erase(0, text.find('\n'));
  return separator == '\n' ? std::nullopt : std::optional(separator);
}

bool header_may_be_data(const Table& table) {
  const auto& below = table.rows.front().cells;
  for (std::size_t i = 0; i < table.header.cells.size(); ++i) {
    if (is_measurement(table.header.cells[i])) return true;
    const auto name = split_quantity(table.header.cells[i]);
    const auto value = i < below.size() ? split_quantity(below[i]) : std::nullopt;
    if (name && value && name->unit == value->unit) return true;
  }
  return false;
}

// Single blanks part `time (ms)` too.
void join_units_to_names(Table& table) {
  Names& names = table.header.cells;
  for (std::size_t i = names.size(); table.separator == any_gap && i-- > 1;) {
    if (names.size() <= table.rows[0].cells.size() || names[i].find_first_of("([") != 0) continue;
    names[i - 1] += " " + names[i];
    names.erase(names.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

// R and pandas print row numbers with nothing at all above them.
bool has_headless_index(const Table& table) {
  return table.separator != ',' && counts_rows(table, 0) &&
         std::ranges::all_of(table.rows, [&](const Row& row) {
           return row.cells.size() == table.header.cells.size() + 1;
         });
}

// A column of notes may be empty in any row, and reads as an empty one without a name.
void blank_notes(Table& table) {
  static const Names names{"comment", "comments", "note", "notes", "remark", "remarks"};
  for (std::size_t column = table.header.cells.size(); column-- > 0;) {
    const auto measured = [&](const Row& row) {
      return column < row.cells.size() && is_quantity(row.cells[column]);
    };
    if (std::ranges::find(names, base::lower_case(table.header.cells[column])) == names.end() ||
        std::ranges::any_of(table.rows, measured)) {
      continue;
    }
    for (Row& row : table.rows) {
      row.cells.resize(std::max(row.cells.size(), column + 1));
      row.cells[column].clear();
    }
    table.header.cells[column].clear();
  }
}

// Between blanks, nothing shows which of a short row's cells is the missing one.
void fill_rows(Table& table) {
  const std::size_t width = table.header.cells.size();
  for (Row& row : table.rows) {
    if (row.cells.size() < width && !is_gap(table.separator)) row.cells.resize(width);
    if (row.cells.size() == width) continue;
    const std::string sizes =
        fmt::format("the row has {}, and the header on line {} has {}",
                    base::counted(row.cells.size(), "value"), table.header.line, width);
    if (row.cells.size() < width) {
      throw table.error(
          row, row.cells.size(), "the cell is empty: " + sizes,
          "fill it, with inf for a failed run, or start a comment line with #; columns of "
          "unequal length need a separator such as a comma");
    }
    throw table.error(row, width, sizes,
                      "name every column, and put quotes around a cell that holds the separator, "
                      "such as a decimal comma; --separator states the separator");
  }
}

// `Nodes,4` may stand above a table, but not a row like those below the header, as after `sort`.
void check_title_is_no_run(const Table& table, const Row& title) {
  if (title.cells.size() != table.header.cells.size() ||
      std::ranges::none_of(title.cells, is_measurement)) {
    return;
  }
  const auto is_alike = [&](const Row& row) {
    return std::ranges::equal(row.cells, title.cells, [](const auto& one, const auto& other) {
      return one == other || (is_quantity(one) && is_quantity(other));
    });
  };
  if (std::ranges::none_of(table.rows, is_alike)) return;
  throw base::usage_error(fmt::format("{}:{}: a row of data stands above the header on line {}",
                                      table.path.string(), title.line, table.header.line),
                          "put the header first, or start the line with # to leave it out");
}

base::Error no_header(const std::filesystem::path& path, const Row& row) {
  return base::usage_error(fmt::format("{}:{}: the table starts with numbers, not with a header",
                                       path.string(), row.line),
                           "put a row of names above them, such as a,b, with no # before it and no "
                           "name that is a number");
}

}  // namespace

base::Error Table::error(const Row& row, std::size_t column, const std::string& cause,
                         const std::string& fix) const {
  const bool named = column < header.cells.size() && !header.cells[column].empty();
  return base::usage_error(
      fmt::format("{}:{}: column {}{}: {}", path.string(), row.line, column + 1,
                  named ? " (" + excerpt(header.cells[column]) + ")" : "", cause),
      fix);
}

Table parse_table(std::string text, const std::filesystem::path& path, const TableForm& form) {
  const Names& known_names = form.known_names;
  auto stated = take_stated_separator(text);
  if (form.separator) stated = form.separator;
  Table table{.path = path,
              .separator = stated ? *stated : find_separator(text, known_names),
              .decimal_mark = form.decimal_mark};
  table.notes = find_comments(text, table.separator);
  std::vector<Row> rows = split_rows(text, table.separator);
  merge_row_of_units(rows, table.separator);
  const auto header = find_header(rows, known_names);
  if (!header) {
    const auto first = std::ranges::find_if(rows, has_several_cells);
    if (first != rows.end()) throw no_header(path, *first);
    throw base::usage_error(
        path.string() + (rows.empty() ? " is empty" : " holds no table of two or more columns"),
        "give a header such as a,b and then rows of numbers, parted by commas or tabs or by "
        "--separator; or one file for each arm; --from states another format");
  }
  table.header = rows[*header];
  const std::vector<Row> titles(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(*header));
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(*header));
  // Files that were joined repeat their header.
  std::erase_if(rows, [&](const Row& row) { return row.cells == table.header.cells; });
  table.rows = std::move(rows);
  for (const Note& note : table.notes) {
    // Among rows that start with a number, it is one that was commented out.
    if (!note.may_be_a_row || note.line < table.header.line || !is_text(table, 0)) continue;
    const std::vector<Row> row = split_rows(note.text, table.separator);
    if (row.empty() || row[0].cells.size() != table.header.cells.size() ||
        std::ranges::none_of(row[0].cells, is_quantity))
      continue;
    throw base::usage_error(
        fmt::format("{}:{}: the line starts with #, but may be a row", path.string(), note.line),
        "put its first cell in double quotes if it is one, or a space after the # if it is not");
  }
  if (table.rows.empty()) {
    throw base::usage_error(
        fmt::format("{}:{}: no row follows the header", path.string(), table.header.line),
        "add rows of numbers, or check that it is the right file");
  }
  if (!has_known_name(table.header, known_names) && header_may_be_data(table)) {
    throw no_header(path, table.header);
  }
  constexpr std::size_t most_checked = 50;
  for (std::size_t i = 0; i < titles.size(); ++i) {
    if (i < most_checked) check_title_is_no_run(table, titles[i]);
    table.notes.push_back({titles[i].line, base::join(titles[i].cells, " ")});
  }
  join_units_to_names(table);
  if (has_headless_index(table)) table.header.cells.emplace(table.header.cells.begin());
  blank_notes(table);
  fill_rows(table);
  return table;
}

}  // namespace assay::readers

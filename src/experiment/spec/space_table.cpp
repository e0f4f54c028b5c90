#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/console.hpp"
#include "base/decode.hpp"
#include "base/expression.hpp"
#include "base/text.hpp"
#include "experiment/spec/space_options.hpp"
#include "readers/rows.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t largest_space_table = std::size_t{6} << 20;

// The header holds only names, so whatever else stands in it parts them.
char separator_of(std::string_view text) {
  const auto first = readers::split_rows(text, '\0', 1);
  const std::string header = first.empty() ? "" : first[0].cells[0];
  const std::size_t found = header.find_first_of(",;|\t");
  if (found != std::string::npos) return header[found];
  return header.find(' ') == std::string::npos ? '\t' : readers::any_gap;
}

class SpaceTable {
 public:
  SpaceTable(std::string_view text, std::string name)
      : name_(std::move(name)),
        separator_(separator_of(text)),
        lines_(base::split(text, '\n')),
        rows_(readers::split_rows(text, separator_)) {}

  Space read() {
    if (rows_.size() < 2) {
      throw base::usage_error(name_ + " holds no settings",
                              "write the parameters' names in its first row, and a setting in each "
                              "further one, parted by commas");
    }
    read_header();
    refuse_units();
    for (std::size_t i = 1; i < rows_.size(); ++i) {
      if (rows_[i].cells == rows_[0].cells) continue;  // files that were joined
      for (std::uint64_t line = rows_[i - 1].line + 1; line < rows_[i].line; ++line) {
        if (is_all_unset(line)) add({line});
      }
      add(rows_[i]);
    }
    // Spreadsheets end a table with such rows.
    for (std::uint64_t line = rows_.back().line + 1; line <= lines_.size(); ++line) {
      if (!is_all_unset(line)) continue;
      base::note(fmt::format(
          "{}:{}: an empty row at the end is no setting; to try one with nothing set, move it up",
          name_, line));
      break;
    }
    for (std::size_t at = 0; at < columns_.size(); ++at)
      space_.parameters.emplace_back(rows_[0].cells[columns_[at]], std::move(values_[at]));
    return std::move(space_);
  }

 private:
  base::Error fault(const readers::Row& row, const std::string& cause, std::string fix) const {
    return base::usage_error(fmt::format("{}:{}: {}", name_, row.line, cause), std::move(fix));
  }

  // The splitter leaves out a row of empty cells.
  bool is_all_unset(std::uint64_t line) const {
    std::string bare(lines_[line - 1]);
    const bool has_quotes = std::erase(bare, '"') > 0;
    return (has_quotes || !bare.empty()) &&
           bare == std::string(rows_[0].cells.size() - 1, separator_);
  }

  void read_header() {
    const std::vector<std::string>& names = rows_[0].cells;
    static const RE2 of_notes("(?i)(note|comment|remark)s?");
    for (std::size_t column = 0; column < names.size(); ++column) {
      const std::string& name = names[column];
      // pandas and R write row numbers under no name, and Markdown starts each row with a bar.
      if ((column == 0 && name.empty()) || RE2::FullMatch(name, of_notes)) continue;
      columns_.push_back(column);
      if (!base::is_name(name)) {
        throw fault(
            rows_[0], fmt::format("'{}' cannot name a parameter", name.substr(0, 60)),
            "the first row holds the names, of letters, digits and _; start a title with #");
      }
      if (std::ranges::count(names, name) > 1)
        throw fault(rows_[0], name + " heads two columns", "keep one of the two");
    }
    if (columns_.empty()) throw fault(rows_[0], "no column is a parameter", "add one");
    values_.resize(columns_.size());
    levels_.resize(values_.size());
  }

  // They would be the baseline.
  void refuse_units() const {
    static const RE2 unit(R"(-|\(.*\)|\[.*\]|[mun]?s|[kKMG]i?B|bytes)");
    const auto& cells = rows_[1].cells;
    if (std::ranges::all_of(
            cells, [](const auto& cell) { return cell.empty() || RE2::FullMatch(cell, unit); }) &&
        rows_.size() > 2 && std::ranges::any_of(rows_[2].cells, [](const auto& cell) {
          return base::to_number<double>(cell).has_value();
        })) {
      throw fault(rows_[1], "this row looks like units, and not like a setting",
                  "start it with #; for an unset value, leave its cell empty");
    }
  }

  void check(const readers::Row& row) const {
    const std::size_t width = rows_[0].cells.size();
    // Empty cells at the end are written out in a whole row, and missing in one that was cut short.
    const auto parts =
        static_cast<std::size_t>(std::ranges::count(lines_[row.line - 1], separator_));
    const std::size_t cells = readers::is_gap(separator_) || row.cells.size() >= width
                                  ? row.cells.size()
                                  : std::min(width, parts + 1);
    if (cells != width) {
      throw fault(row,
                  fmt::format("the row has {}, and the header on line {} has {}",
                              base::counted(cells, "value"), rows_[0].line, width),
                  "give each column a cell, empty for unset; put a value that holds the separator "
                  "in double quotes, and start a title with #");
    }
    static const RE2 decimal_comma(R"(-?\d+,\d+(?:[eE][-+]?\d+)?)");
    for (const std::string& cell : row.cells) {
      const bool is_quoted = lines_[row.line - 1].find('"' + cell + '"') != std::string::npos;
      if (!is_quoted && cell.find(',') != std::string::npos &&
          (width == 1 || RE2::FullMatch(cell, decimal_comma))) {
        throw fault(row,
                    fmt::format("'{}' may be one number, a list or two cells", cell.substr(0, 60)),
                    "write a number with a decimal point, and put a list in double quotes");
      }
      if (!is_quoted && cell.starts_with('"'))
        throw fault(row, "a quote is never closed, or text follows it",
                    "close it at the cell's end");
    }
  }

  void add(readers::Row row) {
    if (!row.cells.empty()) check(row);
    row.cells.resize(rows_[0].cells.size());
    Setting setting;
    for (std::size_t column = 0; column < values_.size(); ++column) {
      const std::string& cell = row.cells[columns_[column]];
      const auto [level, is_new] = levels_[column].try_emplace(cell, values_[column].size());
      if (is_new) values_[column].push_back(cell);
      setting.push_back(level->second);
    }
    if (seen_.insert(setting).second) space_.rows.push_back(std::move(setting));
    if (space_.rows.size() > most_listed)
      throw fault(row, "the table is over the limit of 200,000 settings", "use --vary and --where");
  }

  std::string name_;
  char separator_;
  std::vector<std::string_view> lines_;
  std::vector<readers::Row> rows_;
  std::vector<std::size_t> columns_;  // those that are parameters
  std::vector<std::vector<std::string>> values_;
  std::vector<std::map<std::string, std::uint32_t>> levels_;
  std::set<Setting> seen_;
  Space space_;
};

}  // namespace

Space parse_space_table(const std::string& text, const std::string& name) {
  // The header shows as much as Excel's first line `sep=;` does.
  const std::size_t start = text.starts_with('"') ? 1 : 0;
  const bool states_separator = base::lower_case(text.substr(start, 4)) == "sep=";
  const std::string whole = (states_separator ? "#" : "") + text;
  return SpaceTable(whole, name).read();
}

Space read_space_table(const std::filesystem::path& path) {
  return parse_space_table(base::read_text_file(path, largest_space_table), path.string());
}

}  // namespace assay::experiment

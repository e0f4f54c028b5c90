#include "readers/rows.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

std::string without_padding(std::string_view cell) {
  constexpr std::string_view hard_space = "\u00a0";
  for (cell = base::trim(cell); cell.starts_with(hard_space);) cell = base::trim(cell.substr(2));
  while (cell.ends_with(hard_space)) cell = base::trim(cell.substr(0, cell.size() - 2));
  return std::string(cell);
}

// A spreadsheet's `#N/A` or `####` starts a row, which must not vanish as a comment.
bool is_comment(std::string_view line, char separator) {
  if (!line.starts_with('#')) return false;
  const std::string_view first = line.substr(0, line.find_first_of(",;|\t "));
  const bool error = first == "#N/A" || first == "#NV" ||
                     (first.size() > 3 && (first.ends_with('!') || first.ends_with('?')) &&
                      base::lower_case(first) != first);
  const std::size_t next = line.find_first_not_of('#');
  const bool hashes = next != std::string_view::npos && line[next] == separator &&
                      separator != any_gap && line.find_first_not_of(separator, next) < line.size();
  return !error && !hashes;
}

bool is_ruled(std::string_view line) {
  if (line.starts_with("```")) return true;
  return line.find_first_not_of("-=+:| ") == std::string_view::npos &&
         (line.find("--") != std::string_view::npos || line.find("==") != std::string_view::npos);
}

class RowSplitter {
 public:
  RowSplitter(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  std::optional<Row> next() {
    for (bool after_gap = false; !rest_.empty();) {
      Row row{line_, {}, after_gap};
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      if (is_comment(base::trim(line), separator_) || is_ruled(line)) {
        advance(line.size() + 1);
        continue;
      }
      do {
        row.cells.push_back(take_cell());
      } while (take_separator());
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty()) return row;
      after_gap = true;
    }
    return std::nullopt;
  }

 private:
  char at(std::size_t place) const { return place < rest_.size() ? rest_[place] : '\n'; }
  bool is_blank(std::size_t place) const {
    return at(place) == ' ' || (at(place) == '\t' && separator_ != '\t');
  }

  bool ends_cell(std::size_t place) const {
    if (at(place) == '\n') return true;
    if (separator_ == any_gap) return is_blank(place);
    if (separator_ == wide_gap)
      return at(place) == '\t' || (is_blank(place) && is_blank(place + 1));
    return at(place) == separator_;
  }

  void advance(std::size_t count) {
    const std::string_view passed = rest_.substr(0, count);
    line_ += static_cast<std::uint64_t>(std::ranges::count(passed, '\n'));
    rest_.remove_prefix(passed.size());
  }

  bool take_separator() {
    const bool more = at(0) != '\n';
    advance(1);
    return more;
  }

  // Nothing when the quotes do not enclose the cell: it then stays as written.
  std::optional<std::string> take_quoted() {
    if (at(0) != '"') return std::nullopt;
    std::string cell;
    std::size_t place = 1;
    for (; at(place) != '"' || at(place + 1) == '"'; ++place) {
      if (place >= rest_.size()) return std::nullopt;
      cell += rest_[place];
      if (rest_[place] == '"') ++place;
    }
    for (++place; !ends_cell(place); ++place) {
      if (!is_blank(place)) return std::nullopt;
    }
    advance(place);
    return cell;
  }

  std::string take_cell() {
    while (is_blank(0)) rest_.remove_prefix(1);
    if (const auto cell = take_quoted()) return without_padding(*cell);
    std::size_t end = 0;
    while (!ends_cell(end)) ++end;
    const std::string_view cell = rest_.substr(0, end);
    rest_.remove_prefix(end);
    return without_padding(cell);
  }

  std::string_view rest_;
  char separator_;
  std::uint64_t line_ = 1;
};

}  // namespace

std::vector<Row> split_rows(std::string_view text, char separator, std::size_t most) {
  RowSplitter splitter(text, separator);
  std::vector<Row> rows;
  while (rows.size() < most) {
    auto row = splitter.next();
    if (!row) break;
    rows.push_back(std::move(*row));
  }
  return rows;
}

std::vector<Note> find_comments(std::string_view text, char separator) {
  std::vector<Note> notes;
  for (std::uint64_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = base::trim(text.substr(0, end));
    const std::size_t start = line.find_first_not_of("# \t");
    if (is_comment(line, separator) && start != std::string_view::npos) {
      // A spreadsheet pads a comment with separators.
      notes.push_back(
          {number, std::string(line.substr(0, line.find_last_not_of(",;\t") + 1)).erase(0, start),
           start == 1 && is_digit(line[1])});
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return notes;
}

}  // namespace assay::readers

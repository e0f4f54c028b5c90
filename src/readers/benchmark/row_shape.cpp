#include "readers/benchmark/row_shape.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/benchmark/sheet.hpp"
#include "readers/number.hpp"

namespace assay::readers::benchmark {
namespace {

using CellSpan = std::span<const std::string_view>;

constexpr std::size_t longest_cell = 40;

bool is_number(std::string_view cell) { return plain_number(cell).has_value(); }

bool fits_heading(const RowShape::Heading& heading, std::string_view cell) {
  static const Regex blank("(?i)N/?A|-|-?nan|-?inf");
  if (heading.size) return base::to_number<std::uint64_t>(cell).has_value();
  // Or else a row without this cell would fit, with a word of a message as its last.
  if (heading.optional && !heading.numeric) return !is_number(cell);
  return !heading.numeric || is_number(cell) || blank.is_all_of(cell);
}

bool names_a_row(const RowShape::Heading& heading) {
  return heading.size || heading.label || heading.key;
}

// Messages hold numbers too, but seldom many, in columns, or with a fraction at their very end.
bool is_unlike_a_message(CellSpan cells, std::size_t start, std::size_t count) {
  static const Regex fraction(R"(^\d+\.\d+(?:[^.\d]|$))");
  const CellSpan row = cells.subspan(start, count);
  const std::size_t gap = std::max<std::size_t>(start, 1) + (count > 1 && start > 0 ? 1 : 0);
  const std::string_view blanks(cells[gap - 1].data() + cells[gap - 1].size(), cells[gap].data());
  const bool is_plain = count >= 4 || blanks != " ";
  const bool is_last = start + count == cells.size();
  if (std::ranges::any_of(row, [](auto cell) { return fraction.is_in(cell); }))
    return is_plain || (is_last && count > 1);
  return is_plain && is_last && !cells[0].starts_with('#') &&
         (start == 0 || !is_number(cells[start - 1]));
}

}  // namespace

RowShape::RowShape(const Rules& rules, std::string_view header) : rules_(&rules) {
  constexpr std::size_t most_headings = 200;
  while (headings_.size() < most_headings) {
    const auto found = rules.heading.find(header);
    if (found.empty() || found[0].empty()) break;
    const std::string_view text = found[0];
    header = after(text, header);
    if (text == "#") continue;
    const auto is_it = [&](const Regex& regex) { return regex.is_all_of(text); };
    headings_.push_back({.text = std::string(text),
                         .size = is_it(rules.size),
                         .label = is_it(rules.label),
                         .key = std::ranges::any_of(rules.keys, is_it),
                         .setting = std::ranges::any_of(rules.parameters, is_it),
                         .check = is_it(rules.check),
                         .optional = is_it(rules.optional),
                         .numeric = !is_it(rules.label) && !is_it(rules.text)});
  }
  layouts_ = {headings_, headings_};
  if (std::erase_if(layouts_[1], [](const Heading& heading) { return heading.optional; }) == 0)
    layouts_.pop_back();
  std::erase_if(layouts_, [](const auto& layout) { return layout.empty(); });
}

bool RowShape::names_rows() const { return std::ranges::any_of(headings_, names_a_row); }

bool RowShape::starts_well(std::string_view line) const {
  return rules_->row ? rules_->row.is_in(line) : !line.empty() && is_digit(line[0]);
}

std::optional<RowShape::Cells> RowShape::row_in(std::string_view line) const {
  if (!starts_well(line)) return std::nullopt;
  Cells cells = base::words(line);
  if (std::ranges::none_of(layouts_, [&](const auto& layout) {
        return std::ranges::equal(layout, cells, fits_heading);
      })) {
    return std::nullopt;
  }
  for (std::size_t i = 0; cells.size() < headings_.size(); ++i) {
    if (headings_[i].optional) cells.emplace(cells.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return cells;
}

std::optional<RowShape::Cells> RowShape::name_in(std::string_view line) const {
  Cells cells = base::words(line);
  cells.resize(headings_.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!names_a_row(headings_[i])) {
      cells[i] = {};
    } else if (cells[i].empty() || !fits_heading(headings_[i], cells[i])) {
      return std::nullopt;
    }
  }
  return cells;
}

bool RowShape::is_torn(std::string_view line) const {
  static const Regex like_a_number(R"(\d[\d.,e+-]*|\d+[.,]\d.*)");
  const Cells cells = base::words(line);
  if (std::ranges::all_of(cells, is_number)) return true;
  if (rules_->row) return starts_well(line);
  // A message may begin with one number, as "2 more processes have sent" does, but hardly with two.
  if (cells.size() > 1 && like_a_number.is_all_of(cells[0]) && like_a_number.is_all_of(cells[1]))
    return true;
  // A message lies behind the first cell or two.
  return cells.size() >= 3 && cells.size() < headings_.size() &&
         cells.size() + 2 >= headings_.size() && !cells[0].starts_with('#') &&
         std::ranges::equal(std::span(headings_).last(cells.size()), cells, fits_heading);
}

bool RowShape::goes_on_from(std::string_view earlier, std::string_view line) const {
  // A size that was cut still passes for one, and shows only by its neighbours.
  if (!rules_->row || !is_digit(line.back())) return false;
  for (std::size_t length = 1; length <= std::min(earlier.size(), longest_cell); ++length) {
    if (row_in(std::string(earlier.substr(0, length)).append(line))) return true;
  }
  return false;
}

// A message without a line end runs into the first cell.
bool RowShape::ends_in_first_cell(std::string_view cell, std::string_view line) const {
  if (!rules_->row) return is_digit(cell.back());
  const std::size_t end = line.size() - after(cell, line).size();
  for (std::size_t length = 1; length <= std::min(cell.size(), longest_cell); ++length) {
    if (rules_->row.is_in(line.substr(end - length, 1000))) return true;
  }
  return false;
}

bool RowShape::hides_row(std::string_view line, bool anywhere) const {
  const Cells cells = base::words(line);
  for (const std::vector<Heading>& layout : layouts_) {
    const std::size_t count = layout.size();
    if (cells.size() < std::max<std::size_t>(count, 2)) continue;
    for (std::size_t start = anywhere ? 0 : cells.size() - count; start + count <= cells.size();
         ++start) {
      std::size_t fitting = 1;
      while (fitting < count && fits_heading(layout[fitting], cells[start + fitting])) ++fitting;
      // A message after the row runs into its last cell.
      if (anywhere && fitting + 1 == count && is_digit(cells[start + fitting][0])) ++fitting;
      if (fitting == count && ends_in_first_cell(cells[start], line) &&
          is_unlike_a_message(cells, start, count)) {
        return true;
      }
    }
  }
  return false;
}

void SizeOrder::take_stray(std::uint64_t line, std::string_view text) {
  constexpr std::size_t most_kept = 100;
  constexpr std::size_t longest_kept = 200;
  if (strays_.size() == most_kept) strays_.erase(strays_.begin());
  strays_.push_back({line, std::string(text.substr(0, longest_kept))});
}

std::optional<SizeOrder::Stray> SizeOrder::take_row(std::uint64_t size, std::string_view cell) {
  const bool is_a_tail = size < last_ || (cell.size() > 1 && cell[0] == '0');
  if (is_a_tail && !strays_.empty()) return strays_.back();
  for (const Stray& stray : strays_before_last_) {
    if (tore_last(stray.text, size)) return stray;
  }
  if (auto lost = lost_before(size)) return lost;
  seen_.insert(size);
  strays_before_last_ = std::exchange(strays_, {});
  last_ = size;
  last_cell_ = cell;
  return std::nullopt;
}

std::optional<SizeOrder::Stray> SizeOrder::end_table() {
  auto lost = lost_before(UINT64_MAX);
  last_ = 0;
  last_cell_.clear();
  strays_.clear();
  strays_before_last_.clear();
  return lost;
}

std::optional<SizeOrder::Stray> SizeOrder::lost_before(std::uint64_t next) const {
  static const Regex start(R"(^(\d+)(\s\s|\t)?)");
  static const Regex count(R"(^\d+ (?:(?:more|total) )?(?:process|rank|task|node|thread))");
  for (const Stray& stray : strays_) {
    const auto found = start.find(stray.text);
    const auto size = base::to_number<std::uint64_t>(found.at(1));
    if (!size || *size >= next || (*size <= last_ && !last_cell_.empty())) continue;
    const bool is_aligned = !found[2].empty();
    const bool is_a_word = after(found[1], stray.text).starts_with(' ');
    const bool is_usual = std::has_single_bit(*size) || seen_.contains(*size);
    if (is_aligned || (is_a_word && is_usual && !count.is_in(stray.text))) return stray;
  }
  return std::nullopt;
}

// Whether the last size leads to `next` better with the stray line's digits before it.
bool SizeOrder::tore_last(const std::string& stray, std::uint64_t next) const {
  constexpr std::uint64_t largest_usual_step = 16;
  const std::string digits = stray.substr(0, stray.find_first_not_of("0123456789"));
  // Open MPI's "3 more processes have sent..." starts with a number of its own.
  if (stray.substr(digits.size()).starts_with(' ')) return false;
  const auto whole = base::to_number<std::uint64_t>(digits + last_cell_);
  if (!whole || digits[0] == '0' || *whole >= next) return false;
  // Any size may follow zero.
  if (last_ == 0) return next % *whole == 0;
  return next % last_ != 0 || next / last_ > largest_usual_step;
}

}  // namespace assay::readers::benchmark

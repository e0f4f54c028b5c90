#include "workflow/trace/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstring>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "workflow/trace/cells.hpp"

namespace assay::workflow {
namespace {

ColumnKind kind_of_column(std::string_view field) {
  using enum ColumnKind;
  static constexpr std::array<std::pair<ColumnKind, std::string_view>, 10> fields{{
      {word, "hash native_id hostname error_action queue"},
      {name, "name process"},
      {script, "script env"},
      {status, "status"},
      {exit, "exit"},
      {number, "task_id attempt cpus syscr syscw vol_ctxt inv_ctxt"},
      {percent, "%cpu %mem"},
      {duration, "duration realtime time"},
      {memory, "rss vmem peak_rss peak_vmem rchar wchar read_bytes write_bytes memory disk"},
      {date, "submit start complete"},
  }};
  for (const auto& [kind, names] : fields) {
    if (std::ranges::count(base::words(names), field) > 0) return kind;
  }
  return phrase;
}

// PROCESS, or PROCESS (TAG).
bool is_task_name(std::string_view text) {
  const std::size_t tag = text.find(" (");
  return text.substr(0, tag).find_first_of(" \t,;|") == std::string_view::npos &&
         (tag == std::string_view::npos || text.ends_with(')'));
}

bool suits_column(ColumnKind kind, std::string_view text) {
  using enum ColumnKind;
  if (kind == script) return true;
  if (text.find('\n') != std::string_view::npos) return false;
  if (kind != status && cells::is_missing(text)) return true;
  if (kind > exit && cells::is_impossible(text)) return true;
  switch (kind) {
    case name:
      return is_task_name(text);
    case status:
      return cells::status(text).has_value();
    case exit:
      return cells::exit_code(text).has_value();
    case number:
      return cells::number(text).has_value();
    case percent:
      return cells::percent(text).has_value();
    case duration:
      return cells::seconds(text).has_value();
    case memory:
      return cells::bytes(text).has_value();
    case date:
      return cells::date(text).has_value();
    default:
      return true;
  }
}

// A search through the ways to share the pieces among the columns.
class RowFitter {
 public:
  RowFitter(std::span<const TraceColumn> columns, const Cells& pieces)
      : columns_(columns), pieces_(pieces), trial_(columns.size()) {}

  Fit fit() {
    place(0, 0);
    return fit_;
  }
  const Cells& found() const { return found_; }

 private:
  std::size_t most_pieces(ColumnKind kind) const {
    using enum ColumnKind;
    if (kind == name || kind == phrase || kind == script) return pieces_.size();
    return kind == duration || kind == date || kind == memory ? 4 : kind == percent ? 2 : 1;
  }

  void accept() {
    if (fit_ == Fit::none) {
      found_ = trial_;
      fit_ = Fit::one;
    }
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column].is_read && found_[column] != trial_[column]) fit_ = Fit::several;
    }
  }

  void place(std::size_t column, std::size_t first) {
    if (column == columns_.size()) return accept();
    const std::size_t later = columns_.size() - column - 1;
    const std::size_t end =
        std::min(first + most_pieces(columns_[column].kind), pieces_.size() - later);
    for (std::size_t last = later == 0 ? pieces_.size() - 1 : first;
         last < end && fit_ != Fit::several; ++last) {
      if (++steps_ > most_steps) fit_ = Fit::several;
      trial_[column] = {pieces_[first].data(), pieces_[last].data() + pieces_[last].size()};
      if (suits_column(columns_[column].kind, trial_[column])) place(column + 1, last + 1);
    }
  }

  static constexpr int most_steps = 200'000;
  std::span<const TraceColumn> columns_;
  const Cells& pieces_;
  Cells trial_;
  Cells found_;
  Fit fit_ = Fit::none;
  int steps_ = 0;
};

// Looks at eight bytes at once, since cells are too short for a search of each to pay.
void cut_at_byte(std::string_view row, char separator, Cells& cells) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  constexpr std::uint64_t low_bits = each_byte * 0x7f;
  const std::uint64_t separators = each_byte * static_cast<unsigned char>(separator);
  std::size_t begin = 0;
  const auto cut = [&](std::size_t end) {
    cells.emplace_back(row.data() + begin, end - begin);
    begin = end + 1;
  };
  std::size_t at = 0;
  for (; std::endian::native == std::endian::little && at + 8 <= row.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, row.data() + at, 8);
    word ^= separators;
    // The top bit of each byte that is now 0.
    for (auto found = ~(((word & low_bits) + low_bits) | word | low_bits); found != 0;
         found &= found - 1) {
      cut(at + static_cast<unsigned>(std::countr_zero(found)) / 8);
    }
  }
  for (; at < row.size(); ++at) {
    if (row[at] == separator) cut(at);
  }
  cut(row.size());
}

}  // namespace

TraceLayout layout_of(std::string_view header) {
  const auto in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '%';
  };
  const auto begin = std::find_if_not(header.begin(), header.end(), in_name);
  TraceLayout layout{std::string(begin, std::find_if(begin, header.end(), in_name)), {}, {}};
  if (layout.separator.empty()) layout.separator = '\t';
  Cells names;
  cut_row(layout, header, names);
  for (const std::string_view written : names) {
    const std::string name = base::lower_case(base::trim(written));
    const ColumnKind kind = kind_of_column(name);
    if (kind == ColumnKind::script && !layout.first_script) {
      layout.first_script = layout.columns.size();
    }
    if (!layout.first_script && kind > ColumnKind::script) layout.rows_are_marked = true;
    layout.columns.push_back({name, kind});
  }
  return layout;
}

void cut_row(const TraceLayout& layout, std::string_view row, Cells& cells) {
  const std::string_view separator = layout.separator;
  cells.clear();
  if (separator.size() == 1) return cut_at_byte(row, separator[0], cells);
  while (true) {
    const std::size_t end = row.find(separator);
    cells.emplace_back(row.data(), std::min(end, row.size()));
    if (end == std::string_view::npos) return;
    row.remove_prefix(end + separator.size());
  }
}

Fit fit_row(const TraceLayout& layout, Cells& cells) {
  if (cells.size() < layout.columns.size()) return Fit::none;
  RowFitter fitter(layout.columns, cells);
  const Fit fit = fitter.fit();
  if (fit == Fit::one) cells = fitter.found();
  return fit;
}

bool starts_row(const TraceLayout& layout, const Cells& pieces) {
  const auto head = std::span(layout.columns).first(layout.first_script.value() + 1);
  return layout.rows_are_marked && pieces.size() >= head.size() && !pieces[0].empty() &&
         RowFitter(head, pieces).fit() != Fit::none;
}

}  // namespace assay::workflow

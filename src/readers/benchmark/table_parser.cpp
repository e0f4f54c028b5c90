#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/benchmark/sheet.hpp"
#include "readers/benchmark/size_order.hpp"
#include "readers/number.hpp"

namespace assay::readers::benchmark {
namespace {

constexpr std::size_t most_headings = 200;
constexpr std::size_t longest_prefix = 200;

// What stands before a header stands before its rows too, with other digits in it.
Regex prefix_like(std::string_view prefix) {
  std::string pattern = "^";
  for (std::size_t i = 0; i < prefix.size(); ++i) {
    if (is_digit(prefix[i])) {
      if (i == 0 || !is_digit(prefix[i - 1])) pattern += R"(\s*\d+)";
    } else if (prefix[i] == ' ' || prefix[i] == '\t') {
      pattern += R"(\s*)";
    } else {
      pattern += fmt::format("\\x{:02x}", static_cast<unsigned char>(prefix[i]));
    }
  }
  return Regex(pattern);
}

class TableParser : public Parser {
 public:
  TableParser(const Rules& rules, std::string_view column, Sheet& sheet)
      : rules_(rules), wanted_(column), sheet_(sheet), series_(rules) {}

  void take(std::string_view line) override {
    if (const auto header = rules_.header.find(line); !header.empty())
      return begin_table(line, static_cast<std::size_t>(header[0].data() - line.data()));
    if (const auto prefix = prefix_.find(line); !prefix.empty())
      line = base::trim(line.substr(prefix[0].size()));
    if (series_.take(line) || headings_.empty() || line.empty()) return;
    if (rules_.end.is_in(line)) return headings_.clear();
    const std::vector<std::string_view> cells = base::words(line);
    const bool starts_well = rules_.row ? rules_.row.is_in(line) : is_digit(line[0]);
    if (starts_well && is_row(cells)) return add_row(cells);
    if (is_torn(cells, starts_well)) sheet_.report_torn();
    if (is_digit(line[0])) sizes_.take_stray(sheet_.line(), line);
  }

 private:
  struct Heading {
    std::string text;
    bool size = false;
    bool label = false;
    bool key = false;
    bool check = false;
    bool numeric = true;
  };
  struct Chosen {
    std::size_t place = 0;
    Entry entry;
  };
  using Cells = std::span<const std::string_view>;

  void begin_table(std::string_view line, std::size_t start) {
    const std::string_view prefix = base::trim(line.substr(0, start));
    prefix_ = prefix.empty() || prefix.size() > longest_prefix ? Regex() : prefix_like(prefix);
    headings_.clear();
    unnamed_rows_ = 0;
    sizes_ = {};
    for (std::string_view rest = line.substr(start); headings_.size() < most_headings;) {
      const auto found = rules_.heading.find(rest);
      if (found.empty() || found[0].empty()) break;
      const std::string_view text = found[0];
      rest.remove_prefix(static_cast<std::size_t>(text.data() - rest.data()) + text.size());
      if (text == "#") continue;
      Heading heading{std::string(text), rules_.size.is_all_of(text), rules_.label.is_all_of(text),
                      rules_.keys.is_all_of(text), rules_.check.is_all_of(text)};
      heading.numeric = !heading.label && !rules_.text.is_all_of(text);
      headings_.push_back(std::move(heading));
    }
    choose_columns();
  }

  void choose_columns() {
    chosen_.clear();
    std::set<std::string> taken;
    for (const ColumnRule& rule : rules_.columns) {
      const bool named = std::ranges::count(rule.names, wanted_) > 0;
      if (!named && !wanted_.empty() && wanted_ != every_column) continue;
      const std::string& name = named ? wanted_ : rule.names[0];
      int seen = 0;
      for (std::size_t place = 0; place < headings_.size(); ++place) {
        const auto groups = rule.heading.match(headings_[place].text);
        if (groups.empty() || ++seen != rule.occurrence || !taken.insert(name).second) continue;
        const std::string_view unit = rule.heading.group(groups, "unit");
        chosen_.push_back({place,
                           {.column = name,
                            .unit = unit.empty() ? rule.unit : std::string(unit),
                            .higher_is_better = rule.higher_is_better}});
        if (wanted_ != every_column) return;
      }
    }
  }

  static bool fits(const Heading& heading, std::string_view cell) {
    static const Regex blank("(?i)N/?A|-|-?nan|-?inf");
    if (heading.size) return base::to_number<std::uint64_t>(cell).has_value();
    return !heading.numeric || plain_number(cell) || blank.is_all_of(cell);
  }

  bool is_row(Cells cells) const { return std::ranges::equal(headings_, cells, fits); }

  // A message may begin with one number, as "2 more processes have sent" does, but hardly with two.
  bool is_torn(Cells cells, bool starts_well) const {
    static const Regex like_a_number(R"(\d[\d.,e+-]*|\d+[.,]\d.*)");
    const auto numeric = [](std::string_view cell) { return like_a_number.is_all_of(cell); };
    if (std::ranges::all_of(cells, [](auto cell) { return plain_number(cell).has_value(); }))
      return true;
    if (starts_well && cells.size() > 1 && numeric(cells[1]) && (rules_.row || numeric(cells[0])))
      return true;
    // For what follows, a short row is too like the end of a message, and any row like a comment's.
    if (rules_.row || headings_.size() < 4 || cells[0].starts_with('#')) return false;
    // A message lies behind the first cell or two, or stands before the row without a line end.
    if (cells.size() < headings_.size() && cells.size() + 2 >= headings_.size() &&
        cells.size() >= 3)
      return std::ranges::equal(std::span(headings_).last(cells.size()), cells, fits);
    return cells.size() > headings_.size() && is_row(cells.last(headings_.size())) &&
           !plain_number(cells[cells.size() - headings_.size() - 1]);
  }

  void add_row(Cells cells) {
    std::vector<std::string> keys;
    std::string_view size_cell;
    std::string label;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Heading& heading = headings_[i];
      if (heading.check && !rules_.passed.is_all_of(cells[i])) return sheet_.report_failed_check();
      if (heading.size) size_cell = cells[i];
      if (heading.key) keys.emplace_back(cells[i]);
      if (heading.label) label = cells[i].substr(0, cells[i].find_last_not_of(':') + 1);
    }
    const auto bytes = base::to_number<std::uint64_t>(size_cell);
    if (const auto torn = bytes ? sizes_.take_row(*bytes, size_cell) : std::nullopt) {
      sheet_.turn_to(torn->line, torn->text);
      return sheet_.report_torn();
    }
    // A barrier's table has no size and one row. More such rows would pass for samples of one.
    if ((rules_.size || rules_.label) && !bytes && label.empty() && keys.empty() &&
        ++unnamed_rows_ > 1) {
      return sheet_.report(Problem::Kind::unusable,
                           "a table has several rows, but no column that names them",
                           "make the reader's `size` or `label` match that column's heading");
    }
    if (bytes && !label.empty()) keys.push_back(std::exchange(label, ""));
    for (auto [place, entry] : chosen_) {
      const auto value = plain_number(cells[place]);
      if (!value) {
        if (wanted_ == every_column) continue;
        return sheet_.report(Problem::Kind::unusable,
                             fmt::format("'{}' under {} is no number", excerpt(cells[place]),
                                         excerpt(headings_[place].text)),
                             "give the benchmark more work, or choose another column");
      }
      entry.series = series_.with(keys);
      entry.label = label;
      entry.bytes = bytes;
      entry.value = *value;
      sheet_.add(entry);
    }
  }

  const Rules& rules_;
  std::string wanted_;
  Sheet& sheet_;
  SeriesName series_;
  Regex prefix_;
  std::vector<Heading> headings_;  // empty outside a table
  std::vector<Chosen> chosen_;
  int unnamed_rows_ = 0;
  SizeOrder sizes_;
};

}  // namespace

std::unique_ptr<Parser> table_parser(const Rules& rules, std::string_view column, Sheet& sheet) {
  return std::make_unique<TableParser>(rules, column, sheet);
}

}  // namespace assay::readers::benchmark

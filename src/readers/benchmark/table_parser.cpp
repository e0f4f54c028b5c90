#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/benchmark/row_shape.hpp"
#include "readers/benchmark/sheet.hpp"
#include "readers/number.hpp"

namespace assay::readers::benchmark {
namespace {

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
      : rules_(rules), wanted_(column), sheet_(sheet), context_(rules) {}

  void take(std::string_view line) override {
    const auto header = rules_.header.find(line);
    if (!header.empty())
      return begin_table(line, static_cast<std::size_t>(header[0].data() - line.data()));
    if (const auto prefix = prefix_.find(line); !prefix.empty())
      line = base::trim(line.substr(prefix[0].size()));
    const bool names_series = context_.take(line);
    if (line.empty()) return;
    if (!shape_) return keep_early_line(line);
    const auto cells = names_series ? std::nullopt : shape_->row_in(line);
    if (rules_.end.is_in(line)) {
      place_ = Place::after_end;
      --open_tables_;
    } else if (place_ == Place::after_end) {
      // With a header more than ends, it may be the row of another rank's table.
      if (cells && open_tables_ > 0) refuse_homeless_row();
    } else if (cells) {
      add_row(*cells, false);
    } else if (rules_.failed.is_in(line)) {
      const auto name = shape_->name_in(line);
      name ? add_row(*name, true) : sheet_.report_torn();
    } else {
      take_other(line, names_series);
    }
  }

  void finish() override { report_stray(sizes_.end_table()); }

 private:
  enum class Place : std::uint8_t { inside, after_footer, after_end };
  struct Chosen {
    std::size_t place = 0;
    Entry entry;
  };

  void take_other(std::string_view line, bool names_series) {
    const bool inside = place_ == Place::inside;
    const bool has_room = unnamed_rows_ == 0 || shape_->headings().size() > 1;
    if ((inside && !names_series && shape_->is_torn(line)) ||
        (inside && shape_->goes_on_from(last_other_, line)) ||
        (has_room && shape_->hides_row(line, inside))) {
      return sheet_.report_torn();
    }
    last_other_ = line.substr(0, longest_prefix);
    if (inside && has_sizes_ && is_digit(line[0])) sizes_.take_stray(sheet_.line(), line);
    if (rules_.footer.is_in(line)) place_ = Place::after_footer;
  }

  // These may be the rows of a table whose header was lost.
  void keep_early_line(std::string_view line) {
    constexpr std::size_t most_kept = 100;
    constexpr std::size_t longest_kept = 1000;
    if (line.size() > longest_kept || line.find('.') == std::string_view::npos) return;
    if (early_.size() == most_kept) early_.pop_front();
    early_.push_back({sheet_.line(), std::string(line)});
  }

  void refuse_homeless_row() {
    sheet_.report(Problem::Kind::torn, "a row stands outside every table",
                  "give whole outputs, and keep those of different programs or ranks apart");
  }

  void report_stray(const std::optional<SizeOrder::Stray>& stray) {
    if (!stray) return;
    sheet_.turn_to(stray->line, stray->text);
    sheet_.report_torn();
    sheet_.turn_to(0, "");
  }

  void begin_table(std::string_view line, std::size_t start) {
    const std::string_view prefix = base::trim(line.substr(0, start));
    if (shape_ && place_ != Place::after_end && shape_->hides_row(prefix, false))
      sheet_.report_torn();
    report_stray(sizes_.end_table());
    prefix_ = prefix.empty() || prefix.size() > longest_prefix ? Regex() : prefix_like(prefix);
    shape_.emplace(rules_, line.substr(start));
    has_sizes_ = std::ranges::any_of(shape_->headings(), &RowShape::Heading::size);
    place_ = Place::inside;
    open_tables_ = std::max(open_tables_, 0) + 1;
    unnamed_rows_ = 0;
    choose_columns();
    for (const SizeOrder::Stray& early : std::exchange(early_, {})) {
      if (shape_->headings().size() < 2 || !shape_->row_in(early.text)) continue;
      sheet_.turn_to(early.line, early.text);
      refuse_homeless_row();
    }
  }

  void choose_columns() {
    chosen_.clear();
    std::set<std::string> taken;
    for (const ColumnRule& rule : rules_.columns) {
      const bool named = std::ranges::count(rule.names, wanted_) > 0;
      if (!named && !wanted_.empty() && wanted_ != every_column) continue;
      const std::string& name = named ? wanted_ : rule.names[0];
      int seen = 0;
      for (std::size_t place = 0; place < shape_->headings().size(); ++place) {
        const auto groups = rule.heading.match(shape_->headings()[place].text);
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

  // All of an entry that says which row it is.
  Entry identify(const RowShape::Cells& cells) {
    using enum Parameter::Kind;
    Entry row{.parameters = context_.parameters()};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const RowShape::Heading& heading = shape_->headings()[i];
      if (cells[i].empty()) continue;
      if (heading.check && !rules_.passed.is_all_of(cells[i])) sheet_.report_failed_check();
      if (heading.size) row.bytes = base::to_number<std::uint64_t>(cells[i]);
      if (heading.size) report_stray(sizes_.take_row(*row.bytes, cells[i]));
      if (heading.key) row.parameters.push_back({series, heading.text, std::string(cells[i])});
      if (heading.setting) set_parameter(row.parameters, setting, heading.text, cells[i]);
      if (heading.label) row.label = cells[i].substr(0, cells[i].find_last_not_of(':') + 1);
    }
    if (row.bytes && !row.label.empty())
      row.parameters.push_back({series, "label", std::exchange(row.label, "")});
    return row;
  }

  void add_row(const RowShape::Cells& cells, bool failed) {
    using enum Problem::Kind;
    const Entry row = identify(cells);
    // More than one row without a name would pass for samples of one.
    if ((rules_.size || rules_.label) && !shape_->names_rows() && ++unnamed_rows_ > 1) {
      return sheet_.report(unusable, "a table has several rows, but no column that names them",
                           "make the reader's `size` or `label` match that column's heading");
    }
    if (chosen_.empty() && wanted_.empty()) {
      return sheet_.report(unusable, "the reader knows no column of this row's table",
                           "leave that benchmark out, or add its column to a copy of the reader");
    }
    for (auto [place, entry] : chosen_) {
      const auto value = failed ? 0 : plain_number(cells[place]);
      if (!value) {
        if (wanted_ == every_column) continue;
        return sheet_.report(unusable,
                             fmt::format("'{}' under {} is no number", excerpt(cells[place]),
                                         excerpt(shape_->headings()[place].text)),
                             "give the benchmark more work, or choose another column");
      }
      entry.parameters = row.parameters;
      entry.label = row.label;
      entry.bytes = row.bytes;
      entry.value = *value;
      entry.failed = failed;
      sheet_.add(entry);
    }
  }

  const Rules& rules_;
  std::string wanted_;
  Sheet& sheet_;
  Context context_;
  Regex prefix_;
  std::optional<RowShape> shape_;  // of the latest table
  std::string last_other_;
  Place place_ = Place::inside;
  bool has_sizes_ = false;
  int open_tables_ = 0;
  int unnamed_rows_ = 0;
  std::vector<Chosen> chosen_;
  SizeOrder sizes_;
  std::deque<SizeOrder::Stray> early_;
};

}  // namespace

std::unique_ptr<Parser> table_parser(const Rules& rules, std::string_view column, Sheet& sheet) {
  return std::make_unique<TableParser>(rules, column, sheet);
}

}  // namespace assay::readers::benchmark

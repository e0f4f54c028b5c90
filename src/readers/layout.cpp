#include "readers/layout.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/columns.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

using Headings = std::initializer_list<std::string_view>;

class LayoutFinder {
 public:
  LayoutFinder(const Table& table, const TableRules& rules)
      : table_(table), taken_(table.header.cells.size()) {
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      names_.push_back(base::lower_case(column_name(table, column)));
    }
    for (const auto& [role, name] : rules.columns) take_stated(role, name);
    if (names_.size() > 2 && names_[0] == "command" && names_[1] == "mean" &&
        !layout_.has(Role::value)) {
      throw base::usage_error(
          table.path.string() + " is hyperfine's summary, which lacks the single runs",
          "give the file that hyperfine --export-json writes");
    }
    take_named(Role::pair, {"pair"});
    take_named(Role::order, {"order"});
    take_named(Role::row, {"case", "benchmark", "size", "bytes"});
    layout_.is_long = rules.is_long ? *rules.is_long : looks_long();
    if (layout_.is_long) finish_long();
  }

  Layout layout() const { return layout_; }

 private:
  void take(Role role, std::size_t column) {
    const bool several = role == Role::value || role == Role::row || role == Role::ignore;
    if (taken_[column] || (layout_.has(role) && !several)) {
      throw table_.error(table_.header, column, "the name is used twice",
                         "give each role one column, and each column one role");
    }
    taken_[column] = true;
    layout_.columns[role].push_back(column);
  }

  void take_stated(Role role, const std::string& name) {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (names_[column] != name && base::lower_case(table_.header.cells[column]) != name) continue;
      take(role, column);
      return;
    }
    throw base::usage_error(fmt::format("{}:{}: there is no column {}", table_.path.string(),
                                        table_.header.line, excerpt(name)),
                            "give --column one of " + base::join(names_, ", "));
  }

  template <typename Test>
  std::vector<std::size_t> free_columns(const Test& test) const {
    std::vector<std::size_t> found;
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      if (!taken_[column] && test(column)) found.push_back(column);
    }
    return found;
  }

  std::vector<std::size_t> named(Headings headings) const {
    return free_columns(
        [&](std::size_t column) { return std::ranges::count(headings, names_[column]) > 0; });
  }

  void take_named(Role role, Headings headings) {
    if (layout_.has(role)) return;
    for (const std::size_t column : named(headings)) take(role, column);
  }

  bool is_text(std::size_t column) const {
    return std::ranges::none_of(table_.rows, [&](const Row& row) {
      return row.cells[column].empty() || split_quantity(row.cells[column]);
    });
  }

  bool varies(std::size_t column) const {
    return std::ranges::any_of(table_.rows, [&](const Row& row) {
      return row.cells[column] != table_.rows[0].cells[column];
    });
  }

  std::vector<std::size_t> arm_columns() const {
    if (auto plain = named({"arm"}); !plain.empty()) return plain;
    return named({"variant", "version", "treatment", "group", "build", "config", "command"});
  }

  std::vector<std::size_t> value_columns() const {
    if (auto plain = named({"value"}); !plain.empty()) return plain;
    return named({"time", "seconds", "wall", "elapsed", "duration", "runtime", "result"});
  }

  std::vector<std::size_t> label_columns() const {
    return named({"run", "rep", "repeat", "repetition", "iteration", "trial", "id", "index", "date",
                  "timestamp", "host", "seed"});
  }

  bool has_a_column_of_names() const {
    const std::vector<std::size_t> labels = label_columns();
    const auto may_name_arms = [&](std::size_t column) {
      return !names_[column].empty() && std::ranges::count(labels, column) == 0 &&
             is_text(column) && varies(column);
    };
    return !free_columns(may_name_arms).empty();
  }

  // In `control,treatment` or `old,result`, the second heading is an arm's name too.
  bool sets_a_baseline_against_one_column() const {
    return free_columns([&](std::size_t column) { return !names_[column].empty(); }).size() == 2 &&
           !named({"baseline", "base", "control", "reference", "ref", "old", "before"}).empty();
  }

  bool looks_long() const {
    if (layout_.has(Role::arm) || layout_.has(Role::value) || has_a_column_of_names()) return true;
    if (sets_a_baseline_against_one_column()) return false;
    if (!value_columns().empty()) return true;
    // Not `arm`, which in `x86,arm` is the name of one.
    const std::vector<std::size_t> arms = named({"variant", "version", "treatment", "group"});
    if (arms.empty()) return false;
    const auto is_number = [&](const Row& row) {
      return split_quantity(row.cells[arms[0]]).has_value();
    };
    if (std::ranges::all_of(table_.rows, is_number)) {
      throw table_.error(
          table_.header, arms[0], "its numbers may name arms, or be one arm's values",
          "pass --from long if they name arms, or --from wide if the columns are arms");
    }
    return true;
  }

  // Takes the only one of `candidates`.
  void choose(Role role, const std::vector<std::size_t>& candidates, const char* fix) {
    if (layout_.has(role) || candidates.empty()) return;
    if (candidates.size() > 1) {
      throw table_.error(table_.header, candidates[0],
                         fmt::format("it or {} could hold the {}s", excerpt(names_[candidates[1]]),
                                     role_names[static_cast<std::size_t>(role)]),
                         fix);
    }
    take(role, candidates[0]);
  }

  void finish_long() {
    constexpr const char* which_arm = "say which does: --column arm=NAME";
    constexpr const char* which_value =
        "pass --column value=NAME for each that does; or --column case=NAME for a column of names, "
        "if the others are arms; or --from wide, if all are";
    take_named(Role::metric, {"metric"});
    take_named(Role::unit, {"unit", "units"});
    for (const std::size_t column : label_columns()) take(Role::ignore, column);
    for (const std::size_t column : free_columns([&](std::size_t each) {
           return is_unnamed(names_[each]) && counts_rows(table_, each);
         })) {
      take(Role::ignore, column);
    }
    choose(Role::arm, arm_columns(), which_arm);
    choose(Role::value, value_columns(), which_value);
    choose(Role::arm,
           free_columns([&](std::size_t column) { return is_text(column) && varies(column); }),
           which_arm);
    choose(Role::value, free_columns([&](std::size_t column) {
             return split_quantity(table_.rows[0].cells[column]).has_value();
           }),
           which_value);
    if (!layout_.has(Role::value)) {
      throw base::usage_error(fmt::format("{}:{}: no column holds the values", table_.path.string(),
                                          table_.header.line),
                              "name it value, or pass --column value=NAME");
    }
    // To pool runs that differ in their size or their status would be a wrong number.
    for (const std::size_t column : free_columns([&](std::size_t each) { return varies(each); })) {
      throw table_.error(
          table_.header, column, "it varies, and its role is not known",
          "state it with --column ROLE=NAME, where ROLE is arm, value, pair, order, case, metric, "
          "unit or ignore; or pass --from wide if the columns are arms");
    }
  }

  const Table& table_;
  std::vector<bool> taken_;
  std::vector<std::string> names_;
  Layout layout_;
};

std::vector<Case> read_cases(const Table& table, const std::vector<std::size_t>& columns) {
  const bool sized = base::lower_case(column_name(table, columns.back())) == "bytes";
  std::vector<Case> cases;
  for (const Row& row : table.rows) {
    std::vector<std::string> parts;
    for (const std::size_t column : columns) {
      if (row.cells[column].empty())
        throw table.error(row, column, "the cell is empty", "name the case in every row");
      parts.push_back(base::printable(row.cells[column]));
    }
    Case& added = cases.emplace_back(Case{base::join(parts, "/")});
    if (sized) added.bytes = base::to_number<std::uint64_t>(parts.back());
    parts.pop_back();
    if (added.bytes) added.series = base::join(parts, "/");
  }
  return cases;
}

void keep_only_pairs_and_arms(Table& table, const Layout& layout) {
  for (const auto& [role, columns] : layout.columns) {
    for (const std::size_t column : columns) {
      if (role == Role::pair || role == Role::order) {
        table.header.cells[column] = role_names[static_cast<std::size_t>(role)];
        continue;
      }
      if (role != Role::row && role != Role::ignore) {
        throw table.error(table.header, column, "a wide table has no column of that role",
                          "pass --from long, or leave out its --column");
      }
      table.header.cells[column].clear();
      for (Row& row : table.rows) row.cells[column].clear();
    }
  }
}

}  // namespace

Layout find_layout(Table& table, const TableRules& rules) {
  Layout layout = LayoutFinder(table, rules).layout();
  if (layout.has(Role::row)) layout.cases = read_cases(table, layout.columns.at(Role::row));
  if (!layout.is_long) keep_only_pairs_and_arms(table, layout);
  // Runs of separate files were not made in pairs, however they are numbered.
  if (layout.is_long && (rules.unpaired || !layout.has(Role::arm)))
    layout.columns.erase(Role::pair);
  return layout;
}

}  // namespace assay::readers

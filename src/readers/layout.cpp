#include "readers/layout.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/columns.hpp"
#include "readers/heading.hpp"
#include "readers/names.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

using Headings = std::initializer_list<std::string_view>;

class LayoutFinder {
 public:
  LayoutFinder(const Table& table, const TableRules& rules)
      : table_(table), rules_(rules), taken_(table.header.cells.size()) {
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      names_.push_back(plain_name(table, column));
      const Heading heading = split_heading(table.header.cells[column]);
      layout_.units.push_back(heading.trust >= Heading::Trust::likely ? heading.unit : "");
      senses_.push_back(sense_in_table(column));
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
    // Beside `old` and `new`, these were worked out from them.
    if (std::ranges::count_if(names_, names_an_arm) > 1) {
      for (const std::size_t column : named({"speedup", "ratio", "diff", "difference", "delta",
                                             "change", "gain", "improvement"}))
        take(Role::ignore, column);
    }
    layout_.is_long = rules.files_are_arms || (rules.is_long ? *rules.is_long : looks_long());
    if (layout_.is_long) {
      finish_long();
    } else if (arm_candidates() > 1) {
      layout_.others = free_columns([&](std::size_t column) { return is_condition(column); });
    }
    layout_.names = names_;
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

  // One `iteration` for all rows is how many each made.
  Sense sense_in_table(std::size_t column) const {
    const bool count = (names_[column].starts_with("iter") || names_[column] == "repeat") &&
                       table_.rows.size() > 1 && !varies(table_, column) &&
                       sense_of(names_[column]) == Sense::label;
    return count ? Sense::work : sense_of(names_[column]);
  }

  void take_stated(Role role, const std::string& name) {
    for (const bool exactly : {true, false}) {
      for (std::size_t column = 0; column < names_.size(); ++column) {
        if (exactly ? base::lower_case(table_.header.cells[column]) != name
                    : names_[column] != name) {
          continue;
        }
        take(role, column);
        return;
      }
    }
    // A comment such as `# threads: 4` counts as a column.
    const auto is_noted = [&](const Note& note) {
      return base::lower_case(note.text).starts_with(name);
    };
    if (role == Role::ignore && std::ranges::any_of(table_.notes, is_noted)) return;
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

  std::vector<std::size_t> meaning(Sense sense) const {
    return free_columns([&](std::size_t column) { return senses_[column] == sense; });
  }

  // Whether its name and its cells make it something that a run was given, and no measurement.
  bool is_condition(std::size_t column) const {
    if (senses_[column] == Sense::subject) {
      return is_text(table_, column) ||
             (is_whole(table_, column) && std::ranges::count_if(names_, names_an_arm) > 1);
    }
    return (senses_[column] == Sense::work || senses_[column] == Sense::parameter) &&
           is_whole(table_, column) &&
           (layout_.is_long || table_.rows.size() == 1 || !counts_rows(table_, column));
  }

  std::size_t arm_candidates() const {
    return free_columns([&](std::size_t column) {
             return !is_unnamed(names_[column]) && !is_condition(column);
           })
        .size();
  }

  std::vector<std::size_t> columns_of_names(bool with_subjects) const {
    return free_columns([&](std::size_t column) {
      return senses_[column] != Sense::label &&
             (with_subjects || senses_[column] != Sense::subject) &&
             (!names_[column].empty() || layout_.is_long) && is_text(table_, column) &&
             varies(table_, column);
    });
  }

  // In `control,treatment` or `old,result`, the second heading is an arm's name too.
  bool sets_a_baseline_against_one_column() const {
    return arm_candidates() == 2 &&
           !named({"baseline", "base", "control", "reference", "ref", "old", "before"}).empty();
  }

  bool looks_long() const {
    if (layout_.has(Role::arm) || layout_.has(Role::value) || !columns_of_names(false).empty())
      return true;
    if (sets_a_baseline_against_one_column()) return false;
    if (!columns_of_names(true).empty() || !meaning(Sense::value).empty() ||
        !meaning(Sense::measure).empty()) {
      return true;
    }
    if (arm_candidates() == 1 &&
        !free_columns([&](std::size_t each) { return is_condition(each); }).empty())
      return true;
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
    for (const std::size_t column : meaning(Sense::label)) take(Role::ignore, column);
    for (const std::size_t column : free_columns([&](std::size_t each) {
           return is_unnamed(names_[each]) && counts_rows(table_, each);
         })) {
      take(Role::ignore, column);
    }
    if (!rules_.files_are_arms) {
      for (const auto& columns : {named({"arm"}), meaning(Sense::arm)})
        choose(Role::arm, columns, which_arm);
    }
    for (const auto& columns : {named({"value"}), meaning(Sense::value)})
      choose(Role::value, columns, which_value);
    if (!rules_.files_are_arms) {
      for (const bool with_subjects : {false, true})
        choose(Role::arm, columns_of_names(with_subjects), which_arm);
    }
    choose(Role::value, meaning(Sense::measure), which_value);
    // Of several columns of numbers, the values are not the one that stays the same.
    for (const int doubt : {0, 1, 2}) {
      choose(Role::value, free_columns([&](std::size_t column) {
               const bool given = is_condition(column) || senses_[column] == Sense::arm ||
                                  senses_[column] == Sense::description;
               return split_quantity(table_.rows[0].cells[column]) && (doubt > 1 || !given) &&
                      (doubt > 0 || (varies(table_, column) && !counts_rows(table_, column)));
             }),
             which_value);
    }
    if (!layout_.has(Role::value)) {
      throw base::usage_error(fmt::format("{}:{}: no column holds the values", table_.path.string(),
                                          table_.header.line),
                              "name it value, or pass --column value=NAME");
    }
    layout_.others = free_columns([](std::size_t /*column*/) { return true; });
  }

  const Table& table_;
  const TableRules& rules_;
  std::vector<bool> taken_;
  std::vector<std::string> names_;
  std::vector<Sense> senses_;
  Layout layout_;
};

}  // namespace

Layout find_layout(const Table& table, const TableRules& rules) {
  Layout layout = LayoutFinder(table, rules).layout();
  // Runs of separate files were not made in pairs, however they are numbered.
  if (layout.is_long && (rules.unpaired || !layout.has(Role::arm)))
    layout.columns.erase(Role::pair);
  return layout;
}

}  // namespace assay::readers

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/columns.hpp"
#include "readers/names.hpp"

namespace assay::experiment {
namespace {

using readers::Sense;

// How plainly some tables hold several arms each.
struct ArmClaims {
  bool stated = false;              // by a column `arm`, or `order`, or cells such as old and new
  bool headings = false;            // by columns such as old and new
  bool likely = false;              // by a column such as `variant`
  bool possible = false;            // by several columns of numbers, or by one of words
  std::set<std::string> constants;  // of a column such as `variant` that is the same in a file

  void learn_from_names(const readers::Table& table, std::size_t column, const std::string& name) {
    const bool named = readers::sense_of(name) == Sense::arm;
    if (name != "arm" && !readers::varies(table, column)) {
      if (named) constants.insert(base::lower_case(table.rows[0].cells[column]));
    } else if (name == "arm" || std::ranges::any_of(table.rows, [&](const readers::Row& row) {
                 return readers::names_an_arm(row.cells[column]);
               })) {
      stated = true;
    } else {
      (named ? likely : possible) = true;
    }
  }

  void learn(const readers::Table& table, const readers::TableRules& rules) {
    std::vector<std::size_t> free;
    std::set<std::string> names;
    bool has_value = rules.is_long.value_or(false) ||
                     std::ranges::count(rules.columns, readers::Role::value,
                                        [](const auto& stated) { return stated.first; }) > 0;
    for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
      static const std::set<std::string> roles{"pair", "order", "metric", "unit", "units"};
      const std::string name = *names.insert(readers::plain_name(table, column)).first;
      const Sense sense = readers::sense_of(name);
      const auto is_stated = [&](const auto& given) {
        return given.second == name || given.second == base::lower_case(table.header.cells[column]);
      };
      has_value = has_value || sense == Sense::value || sense == Sense::measure;
      if (roles.contains(name) || readers::is_unnamed(name) || sense == Sense::label ||
          sense == Sense::parameter || sense == Sense::work ||
          (sense == Sense::subject && readers::is_text(table, column)) ||
          std::ranges::any_of(rules.columns, is_stated)) {
        continue;
      }
      free.push_back(column);
    }
    std::size_t numbers = 0;
    bool arm_word = false;
    for (const std::size_t column : free) {
      const std::string name = readers::plain_name(table, column);
      if (readers::is_text(table, column) || (has_value && readers::sense_of(name) == Sense::arm)) {
        learn_from_names(table, column, name);
        has_value = true;
      } else if (readers::sense_of(name) != Sense::description) {
        ++numbers;
        arm_word = arm_word || readers::names_an_arm(name);
      }
    }
    if (numbers < 2 || (has_value && !arm_word)) return;
    stated = stated || names.contains("order");
    (arm_word || names.contains("pair") ? headings : possible) = true;
  }
};

// day1.csv and day2.csv hold more of the same.
bool is_a_numbered_part(const Source& source) {
  static const readers::benchmark::Regex part(
      R"((?i)(?:.*[^a-z])?(?:day|week|part|run|job|batch|trial|round|session)[ _-]?\d+|)"
      R"(.*\d{4}-?\d\d-?\d\d.*)");
  return part.is_all_of(source.arm);
}

}  // namespace

bool files_are_arms(const std::vector<Source>& sources, const std::vector<readers::Table>& tables,
                    const readers::TableRules& rules) {
  const auto states_arms = [](const auto& column) { return column.first == readers::Role::arm; };
  if (sources.size() < 2 || rules.is_long == false ||
      std::ranges::any_of(rules.columns, states_arms)) {
    return false;
  }
  ArmClaims claims;
  for (const readers::Table& table : tables) claims.learn(table, rules);
  const bool labelled = std::ranges::any_of(sources, &Source::labelled);
  const bool named = std::ranges::any_of(sources, [](const Source& source) {
    return source.arm.size() > 1 && readers::names_an_arm(source.arm);
  });
  if (claims.stated || (claims.headings && (labelled || !named))) return false;
  if (labelled || (named && !claims.headings)) return true;
  if (!claims.headings) {
    if (claims.likely || claims.constants.size() > 1) return false;
    if (!claims.possible) return true;
    if (rules.is_long || std::ranges::all_of(sources, is_a_numbered_part)) return false;
  }
  throw base::usage_error(
      fmt::format("{} and {} may be an arm each, or may each hold several arms", sources[0].name,
                  sources[1].name),
      "pass --arms file if the files are the arms, --from wide if the columns are, or --column "
      "arm=NAME if a column names them");
}

}  // namespace assay::experiment

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "readers/case.hpp"
#include "readers/table.hpp"

// What a table's columns mean. A wide table has a column for each arm, a long one a row for each
// run.
namespace assay::readers {

enum class Role : std::uint8_t { arm, value, pair, order, row, metric, unit, ignore };
inline constexpr std::array<std::string_view, 8> role_names{"arm",  "value",  "pair", "order",
                                                            "case", "metric", "unit", "ignore"};

/// What the user says of a table.
struct TableRules {
  TableForm form;
  std::optional<bool> is_long;
  std::vector<std::pair<Role, std::string>> columns;  ///< the names in lower case
  bool unpaired = false;
  bool files_are_arms = false;  ///< so a table is long, and no column of it names arms
};

struct Layout {
  bool is_long = false;
  std::map<Role, std::vector<std::size_t>> columns;  ///< no list is empty
  std::vector<std::size_t> others;  ///< without a role, and no arms: the conditions of the runs
  std::vector<std::string> names;   ///< of all columns, in lower case and without their units
  std::vector<std::string> units;   ///< of all columns, as their headings print them
  std::vector<Case> cases;          ///< one for each row; empty without a column of cases

  bool has(Role role) const { return columns.contains(role); }
  std::vector<std::size_t> all(Role role) const {
    return has(role) ? columns.at(role) : std::vector<std::size_t>{};
  }
  std::optional<std::size_t> column(Role role) const {
    return has(role) ? std::optional(columns.at(role).front()) : std::nullopt;
  }
};

/// All but its `cases`, which depend on the other tables too.
Layout find_layout(const Table& table, const TableRules& rules);

}  // namespace assay::readers

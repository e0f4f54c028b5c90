#include "readers/pairs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/names.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

struct Roles {
  std::vector<std::size_t> arms;
  std::optional<std::size_t> pair;
  std::optional<std::size_t> order;
  std::optional<std::size_t> index;  // row numbers without a name
};

bool is_empty_column(const Table& table, std::size_t column) {
  return std::ranges::all_of(table.rows, [&](const Row& row) { return row.cells[column].empty(); });
}

// Row numbers, seeds or node counts would pass for an arm, and mostly for the baseline.
void check_arms_are_not_labels(const Table& table, const Roles& roles) {
  static const std::set<std::string> names{
      "cores",      "gpus",  "id",  "index", "iter",    "iteration", "n",
      "no",         "nodes", "np",  "procs", "ranks",   "rep",       "repeat",
      "repetition", "row",   "run", "seed",  "threads", "timestamp", "trial"};
  // `old_iterations` beside `old_time`.
  const auto is_work = [&](std::size_t column) {
    const std::string& heading = table.header.cells[column];
    const auto words = name_words(heading);
    const Sense sense = words.empty() ? Sense::other : sense_of(words.back());
    return (sense == Sense::work || sense == Sense::parameter) && names_an_arm(heading);
  };
  const auto others = std::ranges::count_if(roles.arms, std::not_fn(is_work));
  for (const std::size_t column : roles.arms) {
    const bool named = names.contains(base::lower_case(table.header.cells[column]));
    const bool suspect =
        named || (roles.arms.size() > 2 && !roles.pair && !roles.index && table.rows.size() > 3);
    if (suspect && counts_rows(table, column)) {
      throw table.error(table.header, column, "it numbers the rows, so it is no arm",
                        "name it pair, or pass --column pair=NAME or --column ignore=NAME");
    }
    if ((named || (is_work(column) && others > 1)) && is_whole(table, column)) {
      throw table.error(
          table.header, column, "it seems to label the rows, and to be no arm",
          "pass --column case=NAME or --column ignore=NAME; rename it if it is an arm");
    }
  }
}

Roles find_roles(const Table& table) {
  Roles roles;
  for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
    const std::string name = base::lower_case(table.header.cells[column]);
    if (name == "pair" || name == "order") {
      auto& role = name == "pair" ? roles.pair : roles.order;
      if (role) throw table.error(table.header, column, "the name is used twice", "remove one");
      role = column;
    } else if (!is_unnamed(name)) {
      roles.arms.push_back(column);
    } else if (roles.arms.empty() && counts_rows(table, column)) {
      roles.index = column;
    } else if (!is_empty_column(table, column)) {
      throw table.error(table.header, column, "it has no name, and does not number the rows",
                        "name it after its arm, or pair if it labels the rows");
    }
  }
  if (roles.arms.size() < 2) {
    throw base::usage_error(fmt::format("{}:{}: the header names {}", table.path.string(),
                                        table.header.line, base::counted(roles.arms.size(), "arm")),
                            "give two or more columns besides pair and order, one for each arm, or "
                            "one file for each arm");
  }
  check_arms_are_not_labels(table, roles);
  return roles;
}

// A row of totals or means, or a row pasted twice, is no further pair.
void check_labels(const Table& table, std::size_t column, bool may_repeat) {
  const auto has_digit = [](const std::string& cell) {
    return std::ranges::any_of(cell, is_digit);
  };
  const bool numbered = has_digit(table.rows.front().cells[column]);
  std::map<std::string_view, std::uint64_t> seen;
  for (const Row& row : table.rows) {
    const std::string& label = row.cells[column];
    if (numbered && !has_digit(label)) {
      throw table.error(row, column, "'" + excerpt(label) + "' is not the number of a pair",
                        "number the pair, or remove the row if it is a summary");
    }
    if (may_repeat) continue;
    if (const auto [first, fresh] = seen.emplace(label, row.line); !fresh && !label.empty()) {
      throw table.error(row, column,
                        fmt::format("pair {} is on line {} too", excerpt(label), first->second),
                        "remove the repeated row, or give separate tables as separate files");
    }
  }
}

void check_last_row_is_no_total(const Table& table, const std::vector<Column>& arms) {
  const auto ends_in_total = [](const Column& arm) {
    const double sum = std::accumulate(arm.values.begin(), arm.values.end() - 1, 0.0);
    return std::abs(arm.values.back() / sum - 1) < 1e-3;
  };
  if (table.rows.size() > 5 && std::ranges::all_of(arms, ends_in_total)) {
    throw base::usage_error(fmt::format("{}:{}: the row is the sum of those above it",
                                        table.path.string(), table.rows.back().line),
                            "remove it, or add a pair column if it is a pair");
  }
}

std::vector<std::size_t> read_order(const Table& table, const Row& row, std::size_t column,
                                    std::size_t arms) {
  std::vector<std::size_t> order;
  for (const char letter : base::lower_case(row.cells[column])) {
    if (std::string_view(" ,->").find(letter) != std::string_view::npos) continue;
    order.push_back(static_cast<std::size_t>(letter - 'a'));
  }
  std::vector<std::size_t> all(arms);
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(order, all)) {
    throw table.error(
        row, column,
        fmt::format("'{}' is not an order of {} arms", excerpt(row.cells[column]), arms),
        "write one letter for each arm as they ran, such as AB or BA; A is the leftmost arm");
  }
  return order;
}

// Whether every column starts in the first row, and has empty cells at its end alone.
bool has_gaps_only_at_ends(const Table& table, const Roles& roles) {
  return std::ranges::all_of(roles.arms, [&](std::size_t column) {
    const auto filled = [&](const Row& row) { return !row.cells[column].empty(); };
    return filled(table.rows.front()) && std::ranges::is_partitioned(table.rows, filled);
  });
}

}  // namespace

void keep_only_pairs_and_arms(Table& table, const Layout& layout) {
  std::vector<std::size_t> dropped = layout.others;
  for (const auto& [role, columns] : layout.columns) {
    for (const std::size_t column : columns) {
      if (role == Role::pair || role == Role::order) {
        table.header.cells[column] = role_names[static_cast<std::size_t>(role)];
      } else if (role == Role::row || role == Role::ignore) {
        dropped.push_back(column);
      } else {
        throw table.error(table.header, column, "a wide table has no column of that role",
                          "pass --from long, or leave out its --column");
      }
    }
  }
  for (const std::size_t column : dropped) {
    table.header.cells[column].clear();
    for (Row& row : table.rows) row.cells[column].clear();
  }
}

PairTable read_pair_table(const Table& table, const PairRules& rules) {
  const Roles roles = find_roles(table);
  if (roles.pair) check_labels(table, *roles.pair, rules.has_cases);
  const bool gaps = rules.unpaired || (!roles.pair && !roles.order &&
                                       (rules.has_cases || has_gaps_only_at_ends(table, roles)));
  PairTable pairs{read_columns(table, roles.arms, gaps)};
  pairs.has_gaps = std::ranges::any_of(pairs.arms, [](const Column& arm) {
    return std::ranges::any_of(arm.values, [](double value) { return std::isnan(value); });
  });
  if (!roles.pair && !roles.index) check_last_row_is_no_total(table, pairs.arms);
  std::set<std::string> names;
  for (std::size_t arm = 0; arm < roles.arms.size(); ++arm) {
    if (!names.insert(base::lower_case(pairs.arms[arm].name)).second) {
      throw table.error(table.header, roles.arms[arm], "the name is used twice",
                        "give each arm its own name");
    }
  }
  for (const Row& row : table.rows) {
    pairs.lines.push_back(row.line);
    if (roles.pair) pairs.labels.push_back(row.cells[*roles.pair]);
    if (roles.order)
      pairs.orders.push_back(read_order(table, row, *roles.order, roles.arms.size()));
  }
  return pairs;
}

}  // namespace assay::readers

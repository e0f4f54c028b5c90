#include "readers/conditions.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/columns.hpp"
#include "readers/names.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

struct CellPlace {
  const LaidTable* laid = nullptr;
  const Row* row = nullptr;
  std::size_t column = 0;

  const std::string& text() const { return row->cells[column]; }
  /// The same for 20 and 20.0, and not for 4 kB and 4 MB.
  std::string setting() const {
    return plain_setting(laid->table, text()) + " " + laid->layout.units[column];
  }
  std::string shown() const {
    return excerpt(base::trim(text() + " " + laid->layout.units[column]));
  }
  std::string arm() const {
    const auto arms = laid->layout.column(Role::arm);
    return base::lower_case(arms ? row->cells[*arms] : laid->arm);
  }
};

base::Error unequal_work(const CellPlace& here, const CellPlace& there) {
  const std::string name = excerpt(column_name(here.laid->table, here.column));
  return here.laid->table.error(
      *here.row, here.column,
      fmt::format("it is {} for {} but {} for {} ({}:{}), so the arms did not do the same work",
                  here.shown(), excerpt(here.arm()), there.shown(), excerpt(there.arm()),
                  there.laid->table.path.string(), there.row->line),
      fmt::format("measure both with the same {0}, or give values for one piece of work; pass "
                  "--column 'ignore={0}' if that difference is the change under test",
                  name));
}

// A line such as `# threads: 4` is a column too, which holds for the rows below it.
void add_noted_columns(LaidTable& laid, const TableRules& rules) {
  constexpr std::size_t most = 16;
  static const benchmark::Regex setting(
      R"(([A-Za-z_ ]{1,40}?)[\s:=,]+(\d[\d.,e+]*\s?[A-Za-z]{0,3}))");
  std::map<std::string, std::map<std::uint64_t, std::string>> noted;
  for (const Note& note : laid.table.notes) {
    const auto groups = setting.match(note.text);
    if (groups.empty() || noted.size() == most) continue;
    const std::string name = base::lower_case(base::trim(groups[1]));
    const Sense sense = sense_of(name);
    const bool counts_the_rows =
        (name == "n" || name == "count") && groups[2] == std::to_string(laid.table.rows.size());
    if ((sense == Sense::parameter || sense == Sense::work) && !counts_the_rows &&
        std::ranges::count(laid.layout.names, name) == 0 &&
        std::ranges::count(rules.columns, std::pair(Role::ignore, name)) == 0) {
      noted[name][note.line] = groups[2];
    }
  }
  for (const auto& [name, values] : noted) {
    laid.layout.others.push_back(laid.layout.names.size());
    laid.layout.names.push_back(name);
    laid.layout.units.emplace_back();
    laid.table.header.cells.push_back(name);
    for (Row& row : laid.table.rows) {
      const auto next = values.upper_bound(row.line);
      row.cells.push_back((next == values.begin() ? next : std::prev(next))->second);
    }
  }
}

bool is_parameter(const LaidTable& laid, std::size_t column) {
  const std::string& name = laid.layout.names[column];
  const Sense sense = sense_of(name);
  return sense == Sense::parameter || sense == Sense::subject ||
         ((sense == Sense::arm || name == "name") && !laid.layout.has(Role::arm) &&
          varies(laid.table, column));
}

// The columns that tell cases apart, by name, in the order of the first table that has them.
std::vector<std::string> find_case_columns(const std::vector<LaidTable>& tables) {
  std::vector<std::string> names;
  std::set<std::string> stated;
  std::map<std::string, std::map<std::string, std::map<std::string, CellPlace>>> settings_by_arm;
  for (const LaidTable& laid : tables) {
    const auto take = [&](std::size_t column) {
      const std::string& name = laid.layout.names[column];
      if (!settings_by_arm.contains(name)) names.push_back(name);
      auto& arms = settings_by_arm[name];
      for (const Row& row : laid.table.rows) {
        const CellPlace cell{&laid, &row, column};
        arms[cell.arm()].try_emplace(cell.setting(), cell);
      }
    };
    for (const std::size_t column : laid.layout.all(Role::row)) {
      take(column);
      stated.insert(laid.layout.names[column]);
    }
    for (const std::size_t column : laid.layout.others) {
      if (is_parameter(laid, column)) take(column);
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    const auto& arms = settings_by_arm.at(name);
    std::map<std::string_view, std::size_t> uses;
    for (const auto& [arm, settings] : arms) {
      for (const auto& [setting, cell] : settings) ++uses[setting];
    }
    if (arms.size() > 1 &&
        std::ranges::all_of(uses, [](const auto& use) { return use.second == 1; })) {
      throw unequal_work(arms.begin()->second.begin()->second,
                         arms.rbegin()->second.begin()->second);
    }
    return uses.size() == 1 && !stated.contains(name);
  });
  return names;
}

void read_cases(LaidTable& laid, const std::vector<std::string>& names,
                std::map<std::string, std::string>& units) {
  Layout& layout = laid.layout;
  const std::vector<std::size_t> stated = layout.all(Role::row);
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    for (const auto& some : {stated, layout.others}) {
      std::ranges::copy_if(some, std::back_inserter(columns),
                           [&](std::size_t column) { return layout.names[column] == name; });
    }
  }
  if (columns.empty()) return;
  for (const std::size_t column : columns) {
    if (units.try_emplace(layout.names[column], layout.units[column]).first->second !=
        layout.units[column]) {
      throw laid.table.error(laid.table.header, column, "an earlier file gives it in another unit",
                             "write the cases alike in all files");
    }
  }
  const bool sized = layout.names[columns.back()] == "bytes";
  for (const Row& row : laid.table.rows) {
    std::vector<std::string> parts;
    for (const std::size_t column : columns) {
      const std::string cell = plain_setting(laid.table, row.cells[column]);
      if (cell.empty()) {
        throw laid.table.error(row, column, "the cell is empty", "name the case in every row");
      }
      const bool plain = std::ranges::count(stated, column) > 0 || !is_digit(cell[0]);
      parts.push_back((plain ? "" : layout.names[column] + "=") + base::printable(cell));
    }
    Case& added = layout.cases.emplace_back(Case{base::join(parts, "/")});
    if (sized) added.bytes = base::to_number<std::uint64_t>(parts.back());
    parts.pop_back();
    if (added.bytes) added.series = base::join(parts, "/");
  }
}

// Words, such as a compiler's name, may say what an arm is. A number may be what it had to do.
bool describes_an_arm(const CellPlace& cell) {
  static const benchmark::Regex date(R"(\d{4}-\d\d-\d\d.*)");
  static const benchmark::Regex outcome("(?i)true|false|yes|no|ok|pass|passed|success");
  const Sense sense = sense_of(cell.laid->layout.names[cell.column]);
  const std::string& text = cell.text();
  if (sense == Sense::arm || sense == Sense::description || date.is_all_of(text)) return true;
  return sense == Sense::other && (text.empty() || !is_digit(text[0])) && !means_failure(text) &&
         !outcome.is_all_of(text);
}

void check_other_columns(const std::vector<LaidTable>& tables) {
  // By column, case and metric: the first cell of each arm.
  std::map<std::tuple<std::string, std::string, std::string>, std::map<std::string, CellPlace>>
      seen;
  for (const LaidTable& laid : tables) {
    const Layout& layout = laid.layout;
    const auto metric = layout.column(Role::metric);
    for (const std::size_t column : layout.others) {
      for (std::size_t i = 0; i < laid.table.rows.size(); ++i) {
        const CellPlace cell{&laid, &laid.table.rows[i], column};
        auto& arms = seen[{layout.names[column], layout.cases.empty() ? "" : layout.cases[i].name,
                           metric ? cell.row->cells[*metric] : ""}];
        const CellPlace other = arms.empty() ? cell : arms.begin()->second;
        const auto [own, fresh] = arms.try_emplace(cell.arm(), cell);
        // To pool runs that differ in their size or their status would be a wrong number.
        if (own->second.setting() != cell.setting()) {
          throw laid.table.error(
              *cell.row, column, "it varies, and its role is not known",
              "state it with --column ROLE=NAME, where ROLE is arm, value, pair, order, case, "
              "metric, unit or ignore; or pass --from wide if the columns are arms");
        }
        if (fresh && other.setting() != cell.setting() &&
            !(describes_an_arm(cell) && describes_an_arm(other))) {
          throw unequal_work(cell, other);
        }
      }
    }
  }
}

}  // namespace

void separate_cases(std::vector<LaidTable>& tables, const TableRules& rules) {
  for (LaidTable& laid : tables) add_noted_columns(laid, rules);
  const std::vector<std::string> names = find_case_columns(tables);
  std::map<std::string, std::string> units;
  for (LaidTable& laid : tables) read_cases(laid, names, units);
  check_other_columns(tables);
}

}  // namespace assay::readers

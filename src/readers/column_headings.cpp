#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/columns.hpp"
#include "readers/heading.hpp"
#include "readers/names.hpp"
#include "readers/number.hpp"
#include "readers/unit.hpp"

namespace assay::readers {
namespace {

// The unit of a title or a comment such as `# times in ms`.
std::string noted_unit(const Table& table) {
  const Note* first = nullptr;
  std::string found;
  for (const Note& note : table.notes) {
    const Heading heading = split_heading(note.text);
    const bool one_name = note.text.find_first_of(" ,") == std::string::npos;
    if (heading.trust < (one_name ? Heading::Trust::likely : Heading::Trust::sure)) continue;
    const Unit unit = read_unit(heading.unit);
    // Beside other columns, it is the sizes that are in bytes.
    if (unit.base == "B" && table.header.cells.size() > 1 &&
        sense_of(heading.name) == Sense::parameter) {
      continue;
    }
    if (first == nullptr) {
      first = &note;
      found = heading.unit;
    } else if (const Unit other = read_unit(found);
               other.base != unit.base || other.to_base(1) != unit.to_base(1)) {
      throw base::usage_error(
          fmt::format("{}:{}: the line names the unit {}, but line {} names {}",
                      table.path.string(), note.line, excerpt(heading.unit), first->line,
                      excerpt(found)),
          "write the unit in the heading of the values, as in time (ms), or after each of them");
    }
  }
  return found;
}

// In the names of arms, what may be a unit is one if it is so in all of them: `old_ms,new_s`, but
// not `us,eu` or `gcc (fast),gcc (small)`.
bool all_state_units(const std::vector<Heading>& headings) {
  const auto all = [&](const auto& test) { return std::ranges::all_of(headings, test); };
  if (all([](const Heading& each) { return each.trust >= Heading::Trust::likely; })) return true;
  if (!all([](const Heading& each) { return !each.unit.empty(); }) ||
      all([&](const Heading& each) { return each.unit == headings[0].unit; })) {
    return false;
  }
  const std::string base = read_unit(headings[0].unit).base;
  if (all([&](const Heading& each) { return read_unit(each.unit).base == base; })) return true;
  std::set<std::string> names;
  return all([&](const Heading& each) {
    const std::string& unit = each.unit;
    const bool akin = unit.ends_with(headings[0].unit) || headings[0].unit.ends_with(unit);
    return names.insert(each.name).second &&
           (unit.ends_with('s') || unit.find('/') != std::string::npos || akin);
  });
}

}  // namespace

std::string column_name(const Table& table, std::size_t column) {
  const std::string& cell = table.header.cells[column];
  const Heading heading = split_heading(cell);
  const bool bracketed = heading.trust == Heading::Trust::sure &&
                         (cell.find_first_of("([") != std::string::npos || cell.ends_with("）"));
  const auto words = base::words(bracketed ? heading.name : cell);
  return base::printable(base::join({words.begin(), words.end()}, " "));
}

std::string plain_name(const Table& table, std::size_t column) {
  const Heading heading = split_heading(table.header.cells[column]);
  const auto words = base::words(
      heading.trust >= Heading::Trust::likely ? heading.name : table.header.cells[column]);
  return base::lower_case(base::printable(base::join({words.begin(), words.end()}, " ")));
}

std::vector<std::string> heading_units(const Table& table,
                                       const std::vector<std::size_t>& columns) {
  std::vector<Heading> headings;
  headings.reserve(columns.size());
  for (const std::size_t column : columns) {
    headings.push_back(split_heading(table.header.cells[column]));
  }
  Heading::Trust least = Heading::Trust::unknown;
  if (columns.size() > 1) {
    least = all_state_units(headings) ? Heading::Trust::maybe : Heading::Trust::sure;
  } else if (base::lower_case(table.path.stem().string()) == base::lower_case(headings[0].unit)) {
    least = Heading::Trust::likely;  // `time (gcc)` in gcc.txt
  }
  std::vector<std::string> units;
  units.reserve(headings.size());
  for (const Heading& heading : headings)
    units.push_back(heading.trust >= least ? heading.unit : "");
  const auto is_bare = [&](const Row& row) {
    return split_quantity(row.cells[columns[0]]).value_or(Quantity{}).unit.empty();
  };
  if (std::ranges::all_of(units, &std::string::empty) && is_bare(table.rows[0])) {
    units.assign(units.size(), noted_unit(table));
  }
  return units;
}

}  // namespace assay::readers

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/long_table.hpp"
#include "readers/pairs.hpp"

namespace assay::experiment {
namespace {

Metric table_metric(std::string name, const std::vector<readers::Case>& cases, std::size_t row) {
  return {.name = std::move(name), .row = cases.empty() ? std::nullopt : std::optional(cases[row])};
}

void add_list(const readers::Table& table, const Source& source, Measurements& into) {
  const readers::Column column = readers::read_columns(table, {0}).front();
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    into.add(
        {&source, table.rows[row].line, into.arm(source.arm), into.metric({}), column.values[row]},
        column.unit);
  }
}

void add_long(const readers::Table& table, const readers::Layout& layout, const Source& source,
              Measurements& into) {
  readers::read_long_table(table, layout, [&](const readers::LongRow& row) {
    into.add({.source = &source,
              .line = table.rows[row.row].line,
              .arm = into.arm(row.arm.empty() ? source.arm : row.arm),
              .metric = into.metric(table_metric(row.metric, layout.cases, row.row)),
              .value = row.cell.value,
              .pair = row.pair.empty() ? std::nullopt : std::optional(into.pair(source, row.pair)),
              .turn = row.turn},
             row.cell.unit);
  });
}

// A rate with its unit is pointed out later; a bare number has only its column's name to go by.
void point_out_rates(const readers::Table& table, const std::vector<std::size_t>& columns,
                     Measurements& into) {
  static const readers::benchmark::Regex rate(
      "(?i)flops|bandwidth|throughput|speedup|iops|bps|per[_ ]s(?:ec(?:ond)?)?$|/s(?:ec)?$");
  for (const std::size_t column : columns) {
    const std::string name = readers::column_name(table, column);
    if (!rate.is_in(name) || !readers::read_cells(table, column, std::nullopt)[0].unit.empty())
      continue;
    into.caveat(fmt::format(
        "{0} seems to be a rate, but lower counts as better: pass --higher-is-better '{0}'", name));
  }
}

void check_same_arms(const readers::PairTable& table, const Source& source,
                     const Measurements& earlier) {
  std::vector<std::string> names;
  names.reserve(table.arms.size());
  for (const readers::Column& column : table.arms) names.push_back(column.name);
  if (earlier.arms().empty() ||
      std::ranges::is_permutation(names, earlier.arms(), {}, base::lower_case, base::lower_case)) {
    return;
  }
  throw base::usage_error(fmt::format("{} has the arms {}, but an earlier file has {}", source.name,
                                      base::join(names, ", "), base::join(earlier.arms(), ", ")),
                          "give the columns the same names, or analyze the files one at a time");
}

void add_wide(const readers::Table& cells, const readers::Layout& layout, bool unpaired,
              const Source& source, Measurements& into) {
  const auto table = readers::read_pair_table(cells, {unpaired, !layout.cases.empty()});
  check_same_arms(table, source, into);
  if (table.has_gaps && !unpaired) {
    into.caveat("the columns of " + source.name +
                " differ in length, so no row is taken for a pair");
  }
  const bool paired =
      !unpaired && !table.has_gaps && (layout.cases.empty() || !table.labels.empty());
  std::vector<std::size_t> arms;
  arms.reserve(table.arms.size());
  for (const readers::Column& column : table.arms) arms.push_back(into.arm(column.name));
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    Measurement run{.source = &source,
                    .line = table.lines[row],
                    .metric = into.metric(table_metric("", layout.cases, row))};
    if (paired)
      run.pair = into.pair(source, layout.cases.empty() ? std::to_string(row) : table.labels[row]);
    for (std::size_t turn = 0; turn < arms.size(); ++turn) {
      const std::size_t column = table.orders.empty() ? turn : table.orders[row][turn];
      run.arm = arms[column];
      run.value = table.arms[column].values[row];
      if (!table.orders.empty()) run.turn = static_cast<double>(turn);
      if (!std::isnan(run.value)) into.add(run, table.arms[column].unit);
    }
  }
}

bool add_if_list(const Source& source, const ImportRequest& request, Measurements& into) {
  const auto list = readers::parse_list(source.text, source.name, request.table.form);
  if (!list) return false;
  add_list(*list, source, into);
  if (request.higher_is_better.empty()) point_out_rates(*list, {0}, into);
  return true;
}

}  // namespace

void read_tables(std::vector<Source>& sources, const ImportRequest& request,
                 std::string_view layout, Measurements& into) {
  readers::TableRules rules = request.table;
  if (layout == "wide" || layout == "long") rules.is_long = layout == "long";
  bool names_its_arms = false;
  for (Source& source : sources) {
    if (source.text.size() > readers::table_limit) {
      throw base::usage_error(source.name + " is over the 32 MiB that a table may have",
                              "split it into several files");
    }
    if (layout == "list" || (!rules.is_long && sources.size() > 1)) {
      if (add_if_list(source, request, into)) continue;
      if (layout == "list")
        throw base::usage_error(source.name + " is no list", "give one number a line");
    }
    readers::Table table = readers::parse_table(std::move(source.text), source.name, rules.form);
    const readers::Layout found = readers::find_layout(table, rules);
    if (source.labelled && (!found.is_long || found.has(readers::Role::arm))) {
      throw base::usage_error(source.name + " names its own arms",
                              "leave out " + source.arm + "=; --names renames them");
    }
    if (found.is_long) {
      add_long(table, found, source, into);
      if (request.higher_is_better.empty())
        point_out_rates(table, found.columns.at(readers::Role::value), into);
      names_its_arms = names_its_arms || found.has(readers::Role::arm);
    } else {
      add_wide(table, found, rules.unpaired, source, into);
    }
  }
  if (names_its_arms) into.prefer_a_named_baseline();
}

}  // namespace assay::experiment

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/conditions.hpp"
#include "readers/heading.hpp"
#include "readers/long_table.hpp"
#include "readers/number.hpp"
#include "readers/pairs.hpp"
#include "report/strings.hpp"

namespace assay::experiment {
namespace {

// A title or a comment that leaves no doubt of the direction, behind a space.
std::string noted_direction(const readers::Table& table) {
  static const readers::benchmark::Regex telling(
      R"((?i)(?:higher|more|lower|less) is better|^(?:throughput|bandwidth|speedup)(?:$| *\())");
  for (const readers::Note& note : table.notes) {
    if (telling.is_in(note.text)) return " " + note.text;
  }
  return "";
}

// Says of values whether they are a rate, and refuses bare numbers whose headings disagree.
class Directions {
 public:
  explicit Directions(const ImportRequest& request)
      : given_name_(request.metrics.empty() ? "" : request.metrics[0].text) {}

  /// `metric` is the name that the table gives it, if any.
  bool is_rate(const readers::Table& table, std::size_t column, const std::string& metric,
               const std::string& unit) {
    const auto [entry, fresh] = known_.try_emplace({&table, column, metric, unit});
    if (!fresh) return entry->second;
    std::string heading = metric.empty() ? table.header.cells[column] : metric;
    // A list may have its heading in a comment.
    if (heading.empty() && !table.notes.empty()) heading = table.notes[0].text;
    entry->second = readers::heads_a_rate(
        metric.empty() ? heading + " " + given_name_ + noted_direction(table) : heading, unit);
    if (!metric.empty() || !unit.empty()) return entry->second;
    if (entry->second) rate_ = table.path.string() + " gives " + readers::excerpt(heading);
    if (readers::heads_a_time(heading) && !entry->second)
      time_ = table.path.string() + " gives " + readers::excerpt(heading);
    if (!rate_.empty() && !time_.empty()) {
      throw base::usage_error(rate_ + ", a rate, but " + time_ + ", a time",
                              "give the same quantity for all arms");
    }
    check_unclear_unit(table, column);
    return entry->second;
  }

 private:
  // `time_min` may be a minimum, but beside `time_h` it is not the same quantity.
  void check_unclear_unit(const readers::Table& table, std::size_t column) {
    const readers::Heading heading = readers::split_heading(table.header.cells[column]);
    if (heading.trust != readers::Heading::Trust::maybe) return;
    if (!unclear_.empty() && unclear_ != heading.unit) {
      throw table.error(table.header, column,
                        "it may end in a unit, and an earlier file's in " + unclear_,
                        "put each unit in brackets, as in time (min), or use one heading");
    }
    unclear_ = heading.unit;
  }

  std::string unclear_;
  std::string given_name_;
  std::map<std::tuple<const readers::Table*, std::size_t, std::string, std::string>, bool> known_;
  std::string rate_;
  std::string time_;
};

Metric table_metric(std::string name, bool is_rate, const std::vector<readers::Case>& cases,
                    std::size_t row) {
  return {.name = std::move(name),
          .higher_is_better = is_rate,
          .row = cases.empty() ? std::nullopt : std::optional(cases[row])};
}

void add_long(const readers::LaidTable& laid, const Source& source, Directions& directions,
              Measurements& into) {
  const readers::Table& table = laid.table;
  readers::read_long_table(table, laid.layout, [&](const readers::LongRow& row) {
    const bool is_rate = !std::isinf(row.cell.value) &&
                         directions.is_rate(table, row.column, row.metric, row.cell.unit);
    into.add({.source = &source,
              .line = table.rows[row.row].line,
              .arm = into.arm(row.arm.empty() ? source.arm : row.arm),
              .metric = into.metric(table_metric(row.metric, is_rate, laid.layout.cases, row.row)),
              .value = row.cell.value,
              .pair = row.pair.empty() ? std::nullopt : std::optional(into.pair(source, row.pair)),
              .turn = row.turn},
             row.cell.unit);
  });
}

void check_same_arms(const readers::PairTable& table, const Source& source,
                     const Measurements& earlier) {
  std::vector<std::string> names;
  names.reserve(table.arms.size());
  for (const readers::Column& column : table.arms) names.push_back(column.name);
  if (earlier.arms().empty() ||
      std::ranges::is_permutation(names, earlier.arms(), {}, report::folded, report::folded)) {
    return;
  }
  throw base::usage_error(fmt::format("{} has the arms {}, but an earlier file has {}", source.name,
                                      base::join(names, ", "), base::join(earlier.arms(), ", ")),
                          "give the columns the same names, or analyze the files one at a time");
}

void add_wide(readers::LaidTable& laid, const ImportRequest& request, const Source& source,
              Measurements& into) {
  const readers::Layout& layout = laid.layout;
  const bool unpaired = request.table.unpaired;
  readers::keep_only_pairs_and_arms(laid.table, layout);
  const auto table = readers::read_pair_table(laid.table, {unpaired, !layout.cases.empty()});
  const std::string name = request.metrics.empty() ? "" : request.metrics[0].text;
  const bool is_rate = std::ranges::all_of(table.arms, [&](const readers::Column& arm) {
    return readers::heads_a_rate(arm.name + " " + name + noted_direction(laid.table), arm.unit);
  });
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
                    .metric = into.metric(table_metric("", is_rate, layout.cases, row))};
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

readers::Table parse_source(Source& source, bool may_be_list, std::string_view layout,
                            const readers::TableForm& form) {
  if (source.text.size() > readers::table_limit) {
    throw base::usage_error(source.name + " is over the 32 MiB that a table may have",
                            "split it into several files");
  }
  if (may_be_list) {
    if (auto list = readers::parse_list(source.text, source.name, form)) return std::move(*list);
    if (layout == "list")
      throw base::usage_error(source.name + " is no list", "give one number a line");
  }
  return readers::parse_table(std::move(source.text), source.name, form);
}

readers::Layout layout_of(const readers::Table& table, const readers::TableRules& rules) {
  if (table.header.cells.size() > 1) return readers::find_layout(table, rules);
  return {.is_long = true, .columns = {{readers::Role::value, {0}}}, .names = {""}, .units = {""}};
}

}  // namespace

void read_tables(std::vector<Source>& sources, const ImportRequest& request,
                 std::string_view layout, Measurements& into) {
  readers::TableRules rules = request.table;
  if (layout == "wide" || layout == "long") rules.is_long = layout == "long";
  const bool may_be_list = layout == "list" || (!rules.is_long && sources.size() > 1);
  std::vector<readers::Table> parsed;
  parsed.reserve(sources.size());
  for (Source& source : sources)
    parsed.push_back(parse_source(source, may_be_list, layout, rules.form));
  rules.files_are_arms = request.arms
                             ? request.arms->index_in(std::vector<std::string_view>{"file"}) == 0
                             : files_are_arms(sources, parsed, rules);
  std::vector<readers::LaidTable> tables;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const readers::Layout found = layout_of(parsed[i], rules);
    const bool has_arms = !found.is_long || found.has(readers::Role::arm);
    if (sources[i].labelled && has_arms) {
      throw base::usage_error(sources[i].name + " names its own arms",
                              "leave out " + sources[i].arm +
                                  "=, or pass --arms file if it is one arm; --names renames them");
    }
    tables.push_back({std::move(parsed[i]), found, has_arms ? "" : sources[i].arm});
  }
  readers::separate_cases(tables, rules);
  Directions directions(request);
  bool rows_name_arms = false;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const readers::Layout& found = tables[i].layout;
    // A title cannot say which of several metrics it gives the unit of.
    if (found.has(readers::Role::metric) || found.all(readers::Role::value).size() > 1) {
      tables[i].table.notes.clear();
    }
    if (found.is_long) {
      add_long(tables[i], sources[i], directions, into);
    } else {
      add_wide(tables[i], request, sources[i], into);
    }
    rows_name_arms = rows_name_arms || found.has(readers::Role::arm);
  }
  if (rows_name_arms) into.prefer_a_named_baseline(true);
}

}  // namespace assay::experiment

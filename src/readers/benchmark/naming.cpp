#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/benchmark/benchmark.hpp"
#include "readers/unit.hpp"

namespace assay::readers::benchmark {
namespace {

using ParameterKind = Parameter::Kind;
using Telling = std::set<std::pair<std::string, std::string>>;  // a subject, and a key

std::string joined_name(std::vector<std::string> parts) {
  std::erase(parts, "");
  return base::join(parts, "/");
}

std::string series_of(const Row& row) {
  std::vector<std::string> parts;
  for (const Parameter& part : row.parameters) {
    if (part.kind == ParameterKind::series) parts.push_back(part.value);
  }
  return joined_name(std::move(parts));
}

// A row that lacks a setting differs from one that has it.
void find_telling_settings(const std::vector<Output>& outputs, Telling& telling) {
  std::map<std::string, std::size_t> rows;
  std::map<std::pair<std::string, Parameter>, std::size_t> uses;
  for (const Output& output : outputs) {
    for (const Row* row : output) {
      const std::string subject = subject_of(*row);
      ++rows[subject];
      for (const Parameter& part : row->parameters) {
        if (part.kind == ParameterKind::setting) ++uses[{subject, part}];
      }
    }
  }
  for (const auto& [use, count] : uses) {
    if (count < rows[use.first]) telling.emplace(use.first, use.second.key);
  }
}

// One that lacks a note does not: a stray line may pass for one.
void find_telling_notes(const Output& output, Telling& telling) {
  using Identity = std::pair<std::string, std::vector<Parameter>>;
  std::map<Identity, std::map<std::string, std::string>> notes;
  for (const Row* row : output) {
    Identity identity{subject_of(*row), row->parameters};
    std::erase_if(identity.second,
                  [](const auto& part) { return part.kind >= ParameterKind::note; });
    auto& first = notes[identity];
    for (const auto& [kind, key, value] : row->parameters) {
      if (kind == ParameterKind::note && first.emplace(key, value).first->second != value)
        telling.emplace(identity.first, key);
    }
  }
}

void name_row(Row& row, bool shows_series, const Telling& telling) {
  const std::string subject = subject_of(row);
  std::vector<std::string> before;
  std::vector<std::string> name{row.label};
  for (const auto& [kind, key, value] : row.parameters) {
    if (kind == ParameterKind::key) name.push_back(key + "=" + value);
    if (kind == ParameterKind::twin) name[0] += " " + value;
    // A package is the start of a path already.
    if (kind > ParameterKind::key && telling.contains({subject, key}))
      before.push_back(key == "pkg" ? value : key + "=" + value);
  }
  std::ranges::sort(before);
  if (shows_series) before.insert(before.begin(), series_of(row));
  if (row.id.bytes || shows_series) row.id.series = joined_name(before);
  base::append(before, name);
  row.id.name = joined_name(before);
  if (row.id.name.empty()) row.id.name = row.column;
}

}  // namespace

std::string subject_of(const Row& row) { return series_of(row) + '\n' + row.label; }

std::optional<Problem> name_rows(const std::vector<Output>& outputs) {
  Telling telling;
  std::set<std::string> series;
  find_telling_settings(outputs, telling);
  for (const Output& output : outputs) {
    find_telling_notes(output, telling);
    for (const Row* row : output) series.insert(series_of(*row));
  }
  std::map<std::pair<std::string, std::string>, const Row*> firsts;
  for (const Output& output : outputs) {
    for (Row* row : output) {
      name_row(*row, series.size() > 1, telling);
      const Row& first = *firsts.try_emplace({row->id.name, row->column}, row).first->second;
      if (subject_of(first) != subject_of(*row)) {
        return Problem{.kind = Problem::Kind::unusable,
                       .cause = "two rows are named '" + row->id.name + "'",
                       .fix = "rename one"};
      }
      if (first.unit != row->unit) {
        return Problem{.kind = Problem::Kind::unusable,
                       .cause = fmt::format("the row '{}' is {}, but was {} before", row->id.name,
                                            describe_unit(row->unit), describe_unit(first.unit)),
                       .fix = "run the same benchmark each time"};
      }
    }
  }
  return std::nullopt;
}

Reading named(Reading reading) {
  if (reading.problem) return reading;
  Output output;
  for (Row& row : reading.rows) output.push_back(&row);
  if (auto problem = name_rows({output})) return {.problem = std::move(problem)};
  Reading joined;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (Row& row : reading.rows) {
    const auto [place, is_new] = places.try_emplace({row.id.name, row.column}, joined.rows.size());
    if (is_new) {
      joined.rows.push_back(std::move(row));
      continue;
    }
    Row& first = joined.rows[place->second];
    first.samples.insert(first.samples.end(), row.samples.begin(), row.samples.end());
    first.lines.insert(first.lines.end(), row.lines.begin(), row.lines.end());
  }
  return joined;
}

}  // namespace assay::readers::benchmark

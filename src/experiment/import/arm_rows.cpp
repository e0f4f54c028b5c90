#include "experiment/import/arm_rows.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"
#include "readers/benchmark/benchmark.hpp"

namespace assay::experiment {
namespace {

using RowParameter = readers::benchmark::Parameter;
using RowGroup = std::vector<ArmRow*>;

std::string value_of(const readers::benchmark::Row& row, const std::string& key) {
  const auto found = std::ranges::find(row.parameters, key, &RowParameter::key);
  return found == row.parameters.end() ? "" : found->value;
}

// Takes `/key=value` out of a name such as `Encode/format=json-48`, and returns the value.
std::optional<std::string> take_name_part(std::string& name, const std::string& key) {
  const std::size_t start = name.find("/" + key + "=");
  if (start == std::string::npos) return std::nullopt;
  const std::size_t value = start + key.size() + 2;
  std::size_t end = name.find('/', value);
  if (const std::size_t dash = name.find_last_not_of("0123456789"); end == std::string::npos) {
    end = dash > value && dash + 1 < name.size() && name[dash] == '-' ? dash : name.size();
  }
  std::string found = name.substr(value, end - value);
  name.erase(start, end - start);
  return found;
}

// The parameters of the kind `from`, or a later one, in which otherwise equal rows differ.
std::set<std::string> varying_keys(const std::vector<readers::benchmark::Row>& rows,
                                   RowParameter::Kind from) {
  using Benchmark = std::pair<std::string, std::vector<RowParameter>>;
  std::map<Benchmark, std::pair<std::size_t, std::map<RowParameter, std::size_t>>> uses;
  for (const auto& row : rows) {
    Benchmark benchmark{row.label, row.parameters};
    std::erase_if(benchmark.second, [&](const RowParameter& part) { return part.kind >= from; });
    auto& [count, parts] = uses[benchmark];
    ++count;
    for (const RowParameter& part : row.parameters) ++parts[part];
  }
  std::set<std::string> keys;
  for (const auto& [benchmark, used] : uses) {
    for (const auto& [part, count] : used.second) {
      if (count < used.first && !part.key.empty()) keys.insert(part.key);
    }
  }
  return keys;
}

using ArmValues = std::map<std::string, std::set<std::string>>;

base::Error other_benchmarks(const RowParameter& part, const ArmValues& values,
                             const std::string& label, const std::string& key) {
  const bool is_named = !part.key.empty() && !base::to_number<int>(part.key);
  std::vector<std::string> sides;
  for (const auto& [arm, own] : values) {
    const std::string value = own.begin()->empty() ? "none" : *own.begin();
    sides.push_back(fmt::format(
        "{} in {}", part.kind == RowParameter::Kind::twin ? std::to_string(own.size()) : value,
        arm));
  }
  if (part.kind == RowParameter::Kind::twin) {
    return base::usage_error(
        fmt::format("the benchmarks named '{}' cannot be matched: there are {}", label,
                    base::join(sides, " and ")),
        "give each a name of its own, or run the same ones in every arm");
  }
  return base::usage_error(
      fmt::format("the arms ran different benchmarks: {}{} is {}",
                  is_named ? part.key : "the table", label.empty() ? "" : " of " + label,
                  base::join(sides, " and ")),
      fmt::format(
          "run the same in every arm; or, to compare across this difference, pass --arms {}", key));
}

// Takes out each parameter that only tells the arms apart. An arm that does not print one, as an
// older version may not, does not differ in it.
void level_parameters(const RowGroup& group, bool of_series, const std::string& key,
                      bool is_stated) {
  using Kind = RowParameter::Kind;
  std::set<RowParameter> parts;
  for (const ArmRow* one : group) {
    for (const RowParameter& part : one->row.parameters) {
      if (part.kind < Kind::note && (part.kind == Kind::series) == of_series)
        parts.insert({part.kind, part.key});
    }
  }
  for (const RowParameter& part : parts) {
    ArmValues values;
    for (const ArmRow* one : group) values[one->arm].insert(value_of(one->row, part.key));
    std::set<std::set<std::string>> kinds;
    for (const auto& [arm, own] : values) kinds.insert(own);
    if (kinds.size() == 1) continue;
    const std::string label = of_series ? "" : group[0]->row.label;
    if (part.kind == Kind::twin) throw other_benchmarks(part, values, label, key);
    if (std::ranges::any_of(kinds, [](const auto& own) { return own.size() > 1; })) continue;
    if (part.kind != Kind::key) kinds.erase({""});
    if (kinds.size() > 1 && !is_stated) throw other_benchmarks(part, values, label, key);
    for (ArmRow* one : group)
      std::erase_if(one->row.parameters,
                    [&](const RowParameter& own) { return own.key == part.key; });
  }
}

}  // namespace

std::string choose_arm_key(const std::vector<readers::benchmark::Row>& rows, const Source& source) {
  const std::set<std::string> notes = varying_keys(rows, RowParameter::Kind::note);
  if (notes.size() == 1) return *notes.begin();
  if (notes.size() > 1) {
    throw base::usage_error(
        fmt::format("the results in {} differ in {}", source.name,
                    base::join({notes.begin(), notes.end()}, ", ")),
        "say which tells the arms apart: --arms " + base::quote(*notes.begin()));
  }
  const std::set<std::string> others = varying_keys(rows, RowParameter::Kind::key);
  throw base::usage_error(
      "there is nothing to compare in " + source.name + ": it has the runs of one arm",
      fmt::format("give a file for each arm, the baseline first; or pass {}--arms benchmark to "
                  "compare its rows with each other",
                  others.empty() ? "" : "--arms " + base::quote(*others.begin()) + " or "));
}

std::vector<ArmRow> rows_by_key(std::vector<readers::benchmark::Row> rows, const Source& source,
                                const std::string& key) {
  const bool is_parameter =
      std::ranges::any_of(rows, [&](const auto& row) { return !value_of(row, key).empty(); });
  std::vector<ArmRow> found;
  for (auto& row : rows) {
    const auto arm = is_parameter ? value_of(row, key) : take_name_part(row.label, key);
    if (!arm) continue;
    std::erase_if(row.parameters, [&](const RowParameter& part) { return part.key == key; });
    found.push_back({std::move(row), &source, arm->empty() ? "unset" : *arm});
  }
  if (found.empty()) {
    throw base::usage_error(
        fmt::format("{} has no line '{}: VALUE' and no name with /{}=VALUE", source.name, key, key),
        "give --arms such a key, or file, or benchmark");
  }
  return found;
}

void match_rows(std::vector<ArmRow>& rows, const std::string& key, bool is_stated) {
  if (key != "benchmark") {
    RowGroup all;
    for (ArmRow& one : rows) all.push_back(&one);
    level_parameters(all, true, key, is_stated);
    std::map<std::string, RowGroup> subjects;
    for (ArmRow& one : rows) subjects[subject_of(one.row)].push_back(&one);
    for (const auto& [subject, group] : subjects) level_parameters(group, false, key, is_stated);
  }
  std::vector<readers::benchmark::Output> outputs;
  std::map<std::pair<const Source*, std::string>, std::size_t> places;
  for (ArmRow& one : rows) {
    const auto [place, is_new] = places.try_emplace({one.source, one.arm}, outputs.size());
    if (is_new) outputs.emplace_back();
    outputs[place->second].push_back(&one.row);
  }
  if (const auto problem = readers::benchmark::name_rows(outputs))
    throw base::usage_error(problem->cause, problem->fix);
}

}  // namespace assay::experiment

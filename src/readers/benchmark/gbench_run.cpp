#include "readers/benchmark/gbench_run.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

namespace assay::readers::benchmark {
namespace {

std::string benchmark_of(const GbenchResult& result) {
  return *result.is_aggregate ? result.name.substr(0, result.name.rfind('_')) : result.name;
}

// On the console, in CSV and in old JSON, only its name tells `Add_median` from a benchmark.
void mark_aggregates(std::vector<GbenchResult>& results) {
  std::set<std::string> names;
  for (const GbenchResult& result : results) names.insert(result.name);
  const auto is_repeated = [&](const std::string& name) {
    return names.contains(name + "_mean") && names.contains(name + "_stddev");
  };
  for (GbenchResult& result : results) {
    if (result.is_aggregate) continue;
    const std::size_t last = result.name.rfind('_');
    result.is_aggregate = last != std::string::npos && !is_repeated(result.name) &&
                          is_repeated(result.name.substr(0, last));
  }
}

// Repetitions end with their mean. So a name that comes again after that, or without one, is
// another benchmark, unless every name comes several times, as in runs joined under one header.
void find_families(std::vector<GbenchResult>& results) {
  constexpr std::int64_t fewest_joined = 3;
  std::set<std::string> repeated;
  for (const GbenchResult& result : results) {
    if (*result.is_aggregate) repeated.insert(benchmark_of(result));
  }
  std::map<std::string, std::int64_t> ended;
  std::vector<GbenchResult*> guessed;
  for (GbenchResult& result : results) {
    if (result.family) continue;
    const std::string name = benchmark_of(result);
    result.family = ended[name];
    guessed.push_back(&result);
    if (*result.is_aggregate ? result.name.ends_with("_mean") : !repeated.contains(name))
      ++ended[name];
  }
  if (std::ranges::all_of(ended, [](const auto& name) { return name.second >= fewest_joined; })) {
    for (GbenchResult* result : guessed) result->family = 0;
  }
}

// A benchmark that reports only its aggregates has one value: its mean.
void drop_aggregates(std::vector<GbenchResult>& results) {
  std::set<std::pair<std::string, std::int64_t>> with_runs;
  for (const GbenchResult& result : results) {
    if (!*result.is_aggregate) with_runs.emplace(result.name, *result.family);
  }
  std::erase_if(results, [&](const GbenchResult& result) {
    return *result.is_aggregate && (!result.name.ends_with("_mean") ||
                                    with_runs.contains({benchmark_of(result), *result.family}));
  });
  for (GbenchResult& result : results) result.name = benchmark_of(result);
}

}  // namespace

void add_gbench_run(std::vector<GbenchResult> results, std::string_view column, Sheet& sheet) {
  mark_aggregates(results);
  find_families(results);
  drop_aggregates(results);
  // A family's index changes with the filter, so only the order of a name's families counts.
  std::map<std::pair<std::string, std::string>, std::map<std::int64_t, int>> twins;
  for (const GbenchResult& result : results) twins[{result.name, result.threads}][*result.family];
  for (auto& [name, families] : twins) {
    int count = 0;
    for (auto& [family, number] : families) number = ++count;
  }
  const std::uint64_t line = sheet.line();
  for (const GbenchResult& result : results) {
    Entry entry{.label = result.name};
    set_parameter(entry.parameters, Parameter::Kind::setting, "threads", result.threads);
    if (const auto& families = twins[{result.name, result.threads}]; families.size() > 1) {
      entry.parameters.push_back(
          {Parameter::Kind::twin, "", fmt::format("#{}", families.at(*result.family))});
    }
    sheet.turn_to(result.line, result.name);
    for (std::size_t i = 0; i < gbench_members.size(); ++i) {
      const auto& [name, member, unit] = gbench_members[i];
      if (!result.values[i] || (column != name && column != every_column)) continue;
      entry.column = name;
      entry.unit = unit != nullptr ? unit : result.time_unit;
      entry.higher_is_better = unit != nullptr;
      entry.value = *result.values[i];
      sheet.add(entry);
    }
  }
  sheet.turn_to(line, "");
}

std::vector<std::string> gbench_columns() {
  std::vector<std::string> names;
  names.reserve(gbench_members.size());
  for (const GbenchColumn& column : gbench_members) names.emplace_back(column.name);
  return names;
}

}  // namespace assay::readers::benchmark

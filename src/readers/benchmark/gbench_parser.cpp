#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/benchmark/result_list.hpp"
#include "readers/benchmark/sheet.hpp"
#include "readers/number.hpp"
#include "readers/rows.hpp"
#include "readers/unit.hpp"

namespace assay::readers::benchmark {
namespace {

struct GbenchColumn {
  const char* name;
  const char* member;
  const char* unit;  ///< null for a time, whose unit each result names
};
inline constexpr std::array<GbenchColumn, 4> gbench_members{
    {{"time", "real_time", nullptr},
     {"cpu", "cpu_time", nullptr},
     {"bytes", "bytes_per_second", "B/s"},
     {"items", "items_per_second", "items/s"}}};

/// One result of Google Benchmark, in whichever form it was printed.
struct GbenchResult {
  std::uint64_t line = 0;
  std::string name;
  std::string time_unit;
  std::array<std::optional<double>, gbench_members.size()> values;
  std::optional<bool> is_aggregate;    ///< absent where only the name tells
  std::optional<std::int64_t> family;  ///< absent where only the order tells
  std::string threads;
};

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

// Adds the results of one run of a program. Aggregates are left out, and benchmarks that have the
// same name are told apart.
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

std::vector<std::string> cells_in(std::string_view line, char separator) {
  auto rows = split_rows(line, separator, 1);
  return rows.empty() ? std::vector<std::string>() : std::move(rows[0].cells);
}

// A spreadsheet that separates by semicolons has a decimal comma. Elsewhere 1,234 may be either.
std::optional<double> csv_number(const std::string& cell, char separator) {
  const auto with_point = read_number(cell, '.');
  const auto with_comma = read_number(cell, ',');
  if (!with_point || !with_comma) return with_point ? with_point : with_comma;
  if (cell.find(',') == std::string::npos) return with_point;
  return separator == ';' ? with_comma : std::nullopt;
}

// Google Benchmark's console table, its CSV and its JSON.
class GbenchParser : public Parser {
 public:
  GbenchParser(std::string_view column, Sheet& sheet)
      : wanted_(column.empty() ? "time" : column),
        sheet_(sheet),
        list_(Regex(R"("benchmarks"\s*:\s*(?:\[|$))"), Regex(R"("real_time"\s*:)"), sheet,
              {.result = [this](const nlohmann::json& result) { take_result(result); },
               .boundary = [this] { end_run(); }}) {}

  void take(std::string_view line) override {
    static const Regex header(R"((Benchmark\s+Time)\s+CPU\s+Iterations)");
    static const Regex csv_header(
        R"((?i)^(?:[^{]*?\b(?:iterations|real_time|cpu_time|time_unit)\x22? *(?:([,;\t|])|$)){4})");
    if (list_.take(line)) return;
    if (const auto console = header.find(line); !console.empty()) {
      end_run();
      separator_ = ' ';
      time_end_ = console[1].size();
    } else if (const auto csv = csv_header.find(line); !csv.empty()) {
      end_run();
      separator_ = csv[1].empty() ? line[line.find_last_of(",;\t|")] : csv[1][0];
      headings_ = cells_in(base::lower_case(line), *separator_);
      // A message without a line end may stand before it.
      if (!headings_.empty() && headings_[0].ends_with("name")) headings_[0] = "name";
    } else if (separator_ && separator_ != ' ') {
      take_csv(line);
    } else {
      take_console(line);
    }
  }

  void finish() override {
    list_.finish();
    end_run();
  }

 private:
  void keep(GbenchResult result) {
    result.line = sheet_.line();
    results_.push_back(std::move(result));
    if (results_.size() > value_limit) end_run();
  }

  void end_run() {
    // A message without a line end lengthens a name, and so moves the row's columns.
    for (const auto& [line, shift, name] : std::exchange(shifted_, {})) {
      if (!aligned_.contains(name.substr(shift)) &&
          (aligned_.empty() || name.find_first_of(" :]") >= shift)) {
        continue;
      }
      sheet_.turn_to(line, name);
      sheet_.report_torn();
    }
    aligned_.clear();
    add_gbench_run(std::exchange(results_, {}), wanted_, sheet_);
  }

  void take_console(std::string_view line) {
    static const Regex row(R"((\S.*?)\s+(\S+) ([num]?s)\s+(\S+) ([num]?s)\s+\d+(?:\s.*)?)");
    static const Regex two_times(R"(\d [num]?s\s+[\d.,]+ [num]?s\s+\d)");
    static const Regex part_of_row(R"(\d [num]?s\s+[\d.,]+ [num]?s|^\S+\s\s+[\d.,]+ [num]?s$)");
    const auto groups = row.match(line);
    const auto real = groups.empty() ? std::nullopt : plain_number(groups[2]);
    const auto cpu = groups.empty() ? std::nullopt : plain_number(groups[4]);
    if (!separator_ || !real || !cpu || groups[3] != groups[5] ||
        two_times.is_in(after(groups[5], line))) {
      if ((separator_ ? part_of_row : two_times).is_in(line)) sheet_.report_torn();
      return;
    }
    const std::string name(groups[1]);
    // The unit has a field of two letters.
    const std::size_t end = line.size() - after(groups[2], line).size() + 3;
    if (end == time_end_) aligned_.insert(name);
    if (end > time_end_ && end - time_end_ < name.size() && groups[2].size() <= 10)
      shifted_.emplace_back(sheet_.line(), end - time_end_, name);
    keep({.name = name, .time_unit = std::string(groups[3]), .values = {real, cpu}});
  }

  // Makes a row into what the JSON has.
  void take_csv(std::string_view line) {
    const std::vector<std::string> cells = cells_in(line, *separator_);
    auto result = nlohmann::json::object();
    for (std::size_t i = 0; i < std::min(cells.size(), headings_.size()); ++i) {
      const auto number = headings_[i] == "name" ? std::nullopt : csv_number(cells[i], *separator_);
      if (cells[i].empty()) continue;
      result[base::printable(headings_[i])] =
          number ? nlohmann::json(*number) : nlohmann::json(cells[i]);
    }
    const std::string name = text_at(result, "name");
    const std::string error = base::lower_case(text_at(result, "error_occurred"));
    const bool is_row = error == "true" || error == "false" || line.starts_with('"') ||
                        member_at(result, "iterations").is_number() ||
                        std::ranges::any_of(cells, [](const std::string& cell) {
                          return cell == "ns" || cell == "us" || cell == "ms" || cell == "s";
                        });
    if (!is_row || cells.size() < 2 || name.ends_with("_BigO") || name.ends_with("_RMS")) return;
    if (error == "true") result["error_occurred"] = true;
    if (error == "false" && !result.contains("real_time")) return;  // skipped
    const bool is_glued = name.ends_with('"') && line.starts_with(name);
    if (is_glued || cells.size() > headings_.size() ||
        (error != "true" && (!result.contains("time_unit") || error.size() > 5))) {
      return sheet_.report_torn();
    }
    take_result(result, true);
  }

  void take_result(const nlohmann::json& json, bool is_csv = false) {
    const auto is_set = [&](const char* key) { return member_at(json, key) == true; };
    GbenchResult result{.name = text_at(json, "name"),
                        .time_unit = json.contains("time_unit") ? text_at(json, "time_unit") : "ns",
                        .threads = text_at(json, "threads")};
    if (is_set("error_occurred")) {
      return sheet_.report(Problem::Kind::check_failed,
                           excerpt(result.name, 100) +
                               " reports an error: " + excerpt(text_at(json, "error_message"), 200),
                           "mend it, or leave it out with --benchmark_filter");
    }
    if (is_set("skipped") || json.contains("big_o") || json.contains("rms")) return;
    if (const std::string type = text_at(json, "run_type"); !type.empty()) {
      if (type != "aggregate" && type != "iteration") {
        return sheet_.report(Problem::Kind::torn, "the run_type '" + excerpt(type) + "' is unknown",
                             "give the output as Google Benchmark wrote it");
      }
      result.is_aggregate = type == "aggregate";
    }
    if (result.is_aggregate.value_or(false) && !result.name.ends_with("_mean")) return;
    for (std::size_t i = 0; i < gbench_members.size(); ++i) {
      const nlohmann::json& value = member_at(json, gbench_members[i].member);
      if (value.is_number()) result.values[i] = value.get<double>();
    }
    // A coefficient of variation is undefined where the time is zero.
    if (!result.values[0] && result.name.ends_with("_cv")) return;
    if (result.name.empty() || !result.values[0] || read_unit(result.time_unit).base != "s") {
      return sheet_.report(Problem::Kind::torn, "a result lacks its name, real_time or time_unit",
                           "give the output as Google Benchmark wrote it");
    }
    if (const auto& family = member_at(json, "family_index"); family.is_number_integer()) {
      result.family = family.get<std::int64_t>();
    } else if (!is_csv && !json.contains("repetition_index")) {
      result.family = 0;
    }
    keep(std::move(result));
  }

  std::string wanted_;
  Sheet& sheet_;
  ResultList list_;
  std::vector<GbenchResult> results_;  // of the run that is being read
  std::optional<char> separator_;      // of its table; a space on the console
  std::vector<std::string> headings_;
  std::size_t time_end_ = 0;  // where the console's first time ends in a line
  std::set<std::string> aligned_;
  std::vector<std::tuple<std::uint64_t, std::size_t, std::string>> shifted_;
};

}  // namespace

std::unique_ptr<Parser> gbench_parser(std::string_view column, Sheet& sheet) {
  return std::make_unique<GbenchParser>(column, sheet);
}

std::vector<std::string> gbench_columns() {
  std::vector<std::string> names;
  names.reserve(gbench_members.size());
  for (const GbenchColumn& column : gbench_members) names.emplace_back(column.name);
  return names;
}

}  // namespace assay::readers::benchmark

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "readers/benchmark/sheet.hpp"
#include "readers/number.hpp"
#include "readers/unit.hpp"

namespace assay::readers::benchmark {
namespace {

constexpr std::size_t largest_result = std::size_t{64} << 10;

struct GbenchColumn {
  const char* name;
  const char* member;
  const char* unit;  // null for a time, whose unit each result names
};
constexpr std::array<GbenchColumn, 4> gbench_members{{{"time", "real_time", nullptr},
                                                      {"cpu", "cpu_time", nullptr},
                                                      {"bytes", "bytes_per_second", "B/s"},
                                                      {"items", "items_per_second", "items/s"}}};

// Google Benchmark's console table and its JSON. The JSON is taken one result at a time, so that
// other output may lie around and between them.
class GbenchParser : public Parser {
 public:
  GbenchParser(std::string_view column, Sheet& sheet)
      : wanted_(column.empty() ? "time" : column), sheet_(sheet) {}

  void take(std::string_view line) override {
    static const Regex list(R"("benchmarks"\s*:\s*(?:\[|$))");
    static const Regex header(R"(Benchmark\s+Time\s+CPU\s+Iterations)");
    if (in_list_) return take_json(line);
    if (const auto start = list.find(line); !start.empty()) {
      in_list_ = true;
      take_json(line.substr(start[0].data() + start[0].size() - line.data()));
    } else if (header.is_in(line)) {
      in_table_ = true;
    } else if (in_table_) {
      take_console(line);
    }
  }

  void finish() override {
    if (in_list_) {
      sheet_.report(Problem::Kind::torn, "the JSON is cut short",
                    "let the benchmark run to its end");
    }
    drop_unmarked_aggregates();
    if (sheet_.rows().empty() && saw_aggregates_) {
      sheet_.report(Problem::Kind::no_rows, "the output has only aggregates, such as means",
                    "leave out --benchmark_report_aggregates_only and "
                    "--benchmark_display_aggregates_only");
    }
  }

 private:
  void add(const std::string& name, const GbenchColumn& column, double value, std::string unit) {
    if (wanted_ != column.name && wanted_ != every_column) return;
    sheet_.add({.label = name,
                .column = column.name,
                .unit = std::move(unit),
                .higher_is_better = column.unit != nullptr,
                .value = value});
  }

  void take_console(std::string_view line) {
    static const Regex row(R"((\S.*?)\s+(\S+) ([num]?s)\s+(\S+) ([num]?s)\s+\d+(?:\s.*)?)");
    static const Regex part_of_row(R"(\d [num]?s\s+[\d.,]+ [num]?s|^\S+\s\s+[\d.,]+ [num]?s$)");
    const auto groups = row.match(line);
    const auto real = groups.empty() ? std::nullopt : plain_number(groups[2]);
    const auto cpu = groups.empty() ? std::nullopt : plain_number(groups[4]);
    if (real && cpu) {
      const std::string name(groups[1]);
      add(name, gbench_members[0], *real, std::string(groups[3]));
      add(name, gbench_members[1], *cpu, std::string(groups[5]));
    } else if (part_of_row.is_in(line)) {
      sheet_.report_torn();
    }
  }

  void take_json(std::string_view line) {
    static const Regex foreign(R"(^\s*(?:[^\s{,\]]|$))");
    for (std::size_t at = 0; at < line.size() && in_list_; ++at) {
      if (depth_ > 0 || line[at] == '{') {
        take_byte_of_result(line[at]);
      } else if (line[at] == ']') {
        in_list_ = false;
      } else if (foreign.is_in(line.substr(at, 200))) {
        return;
      }
    }
    if (depth_ > 0 && result_.size() <= largest_result) result_ += '\n';
  }

  void take_byte_of_result(char byte) {
    if (result_.size() <= largest_result) result_ += byte;
    if (in_string_) {
      in_string_ = escaped_ || byte != '"';
      escaped_ = !escaped_ && byte == '\\';
    } else if (byte == '"') {
      in_string_ = true;
    } else if (byte == '{') {
      ++depth_;
    } else if (byte == '}' && --depth_ == 0) {
      take_result(std::exchange(result_, ""));
    }
  }

  void take_result(std::string text) {
    // The library writes these bare, which JSON does not allow.
    static const Regex undefined(R"(":\s*(-?(?:NaN|nan|Infinity|inf))\s*[,}])");
    for (auto found = undefined.find(text); !found.empty(); found = undefined.find(text))
      text.replace(static_cast<std::size_t>(found[1].data() - text.data()), found[1].size(),
                   "null");
    const auto result = base::try_parse_json(text);
    if (!result.is_object()) return sheet_.report_torn();
    const auto member = [&](const char* key) {
      return result.contains(key) && result[key].is_string() ? result[key].get<std::string>() : "";
    };
    const auto is_set = [&](const char* key) {
      return result.contains(key) && result[key] == true;
    };
    const std::string name = member("name");
    if (is_set("error_occurred")) {
      return sheet_.report(
          Problem::Kind::check_failed,
          excerpt(name, 100) + " reports an error: " + excerpt(member("error_message"), 200),
          "mend it, or leave it out with --benchmark_filter");
    }
    saw_aggregates_ = saw_aggregates_ || member("run_type") == "aggregate";
    if (member("run_type") == "aggregate" || is_set("skipped") || result.contains("big_o") ||
        result.contains("rms")) {
      return;
    }
    const std::string time_unit = result.contains("time_unit") ? member("time_unit") : "ns";
    if (name.empty() || !result.contains("real_time") || !result["real_time"].is_number() ||
        read_unit(time_unit).base != "s") {
      return sheet_.report(Problem::Kind::torn, "a result lacks its name, real_time or time_unit",
                           "give the JSON as Google Benchmark wrote it");
    }
    if (result.contains("run_type") && marked_.size() < row_limit)
      marked_.insert(excerpt(name, 1000));
    for (const GbenchColumn& column : gbench_members) {
      if (!result.contains(column.member) || !result[column.member].is_number()) continue;
      add(name, column, result[column.member].get<double>(),
          column.unit != nullptr ? column.unit : time_unit);
    }
  }

  // On the console, and in old JSON, only its name tells `Add_median` from a benchmark.
  void drop_unmarked_aggregates() {
    std::set<std::string> names;
    for (const Row& row : sheet_.rows()) names.insert(row.id.name);
    const auto is_repeated = [&](const std::string& name) {
      return names.contains(name + "_mean") && names.contains(name + "_stddev");
    };
    const auto dropped = std::erase_if(sheet_.rows(), [&](const Row& row) {
      const std::string& name = row.id.name;
      const std::size_t last = name.rfind('_');
      return last != std::string::npos && !marked_.contains(name) && !is_repeated(name) &&
             is_repeated(name.substr(0, last));
    });
    saw_aggregates_ = saw_aggregates_ || dropped > 0;
  }

  std::string wanted_;
  Sheet& sheet_;
  bool in_table_ = false;
  bool in_list_ = false;
  bool saw_aggregates_ = false;
  std::set<std::string> marked_;  // results that say that they are no aggregate
  std::string result_;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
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

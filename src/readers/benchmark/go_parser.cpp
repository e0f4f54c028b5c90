#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "readers/benchmark/sheet.hpp"

namespace assay::readers::benchmark {
namespace {

// Go's benchmark data format: results, `key: value` labels and `Unit` lines among any other text.
class GoParser : public Parser {
 public:
  GoParser(std::string_view column, Sheet& sheet) : wanted_(column), sheet_(sheet) {}

  void take(std::string_view line) override {
    static const Regex name(R"(^Benchmark(?:[^a-z\s]\S*)?\s)");
    static const Regex label(R"(([a-z][^\sA-Z:]*):(?:\s+(.*))?)");
    static const Regex rest_of_result(
        R"((?:^|\d\s+)[\d.,]+\s+ns/op|Benchmark[^a-z\s]\S*\s+\d[\d,]*\s+[\d.,]+\s+[^\d\s])");
    // A test's own log, which may well quote a result.
    static const Regex message(R"(^\S+\.go:\d+: )");
    if (name.is_in(line) && is_result(base::words(line))) {
      take_result(base::words(line));
    } else if (line.starts_with("Unit ") || line.starts_with("Unit\t")) {
      take_unit(base::words(line));
    } else if (!message.is_in(line) && rest_of_result.is_in(line)) {
      sheet_.report_torn();
    } else if (const auto groups = label.match(line); !groups.empty()) {
      set_parameter(labels_, kind_of(groups[1]), groups[1], groups[2]);
    }
  }

  void finish() override {
    std::vector<Row>& rows = sheet_.rows();
    if (wanted_.empty() && !rows.empty()) {
      const std::string kept = has_times_ ? "ns/op" : rows[0].column;
      std::erase_if(rows, [&](const Row& row) { return row.column != kept; });
    }
    for (Row& row : rows) {
      const auto says = [&](const char* fact) { return facts_.contains({row.column, fact}); };
      row.higher_is_better =
          says("better=higher") ||
          (!says("better=lower") && (row.column.ends_with("/s") || row.column.ends_with("/sec")));
      row.exact = says("assume=exact") || row.column == "B/op" || row.column == "allocs/op";
    }
  }

 private:
  static Parameter::Kind kind_of(std::string_view key) {
    // A log's lines, and what is new in every run.
    static const Regex remark(
        "debug|info|log|warn|warning|error|elapsed|seed|run|iter|iteration|pid|"
        "(?:.*[-_])?(?:date|time|timestamp|stamp)");
    if (key == "pkg") return Parameter::Kind::setting;
    return remark.is_all_of(key) ? Parameter::Kind::remark : Parameter::Kind::note;
  }

  // "Benchmark 1: sleep" and "Benchmark 2 of 3" are prose.
  static bool is_result(const std::vector<std::string_view>& words) {
    return words.size() > 1 && base::to_number<std::uint64_t>(words[1]) &&
           (words[0] != "Benchmark" || (words.size() > 2 && plain_number(words[2])));
  }

  void take_result(const std::vector<std::string_view>& words) {
    if (words.size() < 4 || words.size() % 2 != 0) return sheet_.report_torn();
    const std::string_view name = words[0] == "Benchmark" ? words[0] : words[0].substr(9);
    for (std::size_t i = 2; i < words.size(); i += 2) {
      static const Regex undefined("NaN|[+-]Inf");
      static const Regex glued_unit(R"((?:ns|B|allocs)/op.+|[\d.]+)");
      const std::string_view unit = words[i + 1];
      const auto value = plain_number(words[i]);
      if ((!value && !undefined.is_all_of(words[i])) || glued_unit.is_all_of(unit))
        return sheet_.report_torn();
      if (!is_wanted(unit, words)) continue;
      // A benchmark's own metric may be negative or undefined, and must not cost the others.
      if (wanted_ == every_column && unit != "ns/op" && value.value_or(-1) < 0) continue;
      if (!value) {
        return sheet_.report(Problem::Kind::unusable, "a result is no number",
                             "check how the benchmark computes it, or choose another unit");
      }
      has_times_ = has_times_ || unit == "ns/op";
      sheet_.add({.parameters = labels_,
                  .label = std::string(name),
                  .column = std::string(unit),
                  .unit = std::string(unit),
                  .value = *value});
    }
  }

  bool is_wanted(std::string_view unit, const std::vector<std::string_view>& words) const {
    if (!wanted_.empty()) return wanted_ == every_column || wanted_ == unit;
    return unit == (std::ranges::count(words, "ns/op") > 0 ? "ns/op" : words[3]);
  }

  void take_unit(const std::vector<std::string_view>& words) {
    for (std::size_t i = 2; i < words.size() && facts_.size() < row_limit; ++i) {
      if (words[1].size() + words[i].size() < 200) facts_.emplace(words[1], words[i]);
    }
  }

  std::string wanted_;
  Sheet& sheet_;
  std::vector<Parameter> labels_;
  bool has_times_ = false;
  std::set<std::pair<std::string, std::string>> facts_;  // a unit, and `key=value`
};

}  // namespace

std::unique_ptr<Parser> go_parser(std::string_view column, Sheet& sheet) {
  return std::make_unique<GoParser>(column, sheet);
}

}  // namespace assay::readers::benchmark

#include <algorithm>
#include <cmath>
#include <utility>

#include "readers/benchmark/sheet.hpp"
#include "readers/unit.hpp"

namespace assay::readers::benchmark {
namespace {

std::optional<std::uint64_t> size_in_bytes(std::string_view number, std::string_view unit_text) {
  const auto size = plain_number(number);
  const Unit unit = read_unit(unit_text.empty() ? "B" : unit_text);
  if (!size || *size < 0 || unit.base != "B" || unit.to_base(*size) > 0x1p53) return std::nullopt;
  return static_cast<std::uint64_t>(std::llround(unit.to_base(*size)));
}

class LineParser : public Parser {
 public:
  LineParser(const Rules& rules, std::string_view column, Sheet& sheet)
      : rules_(rules),
        wanted_(column.empty() ? rules.columns[0].names[0] : column),
        sheet_(sheet),
        context_(rules) {}

  void take(std::string_view line) override {
    if (context_.take(line)) return;
    bool is_whole = false;
    for (const ColumnRule& rule : rules_.columns) {
      const Regex::Groups groups = rule.line.find(line);
      if (groups.empty()) continue;
      is_whole = true;
      if (wanted_ == every_column) add(rule, rule.names[0], groups);
      if (std::ranges::count(rule.names, wanted_) > 0) return add(rule, wanted_, groups);
    }
    if (!is_whole && rules_.row.is_in(line)) sheet_.report_torn();
  }

 private:
  void add(const ColumnRule& rule, const std::string& column, const Regex::Groups& groups) {
    const auto part = [&](const char* name) { return std::string(rule.line.group(groups, name)); };
    const auto value = plain_number(part("value"));
    const auto bytes = size_in_bytes(part("size"), part("size_unit"));
    if (!value || (!bytes && !part("size").empty())) return sheet_.report_torn();
    std::vector<Parameter> parameters = context_.parameters();
    if (bytes && !part("label").empty())
      parameters.push_back({Parameter::Kind::series, "label", part("label")});
    sheet_.add({.parameters = std::move(parameters),
                .label = bytes ? "" : part("label"),
                .bytes = bytes,
                .column = column,
                .unit = part("unit").empty() ? rule.unit : part("unit"),
                .higher_is_better = rule.higher_is_better,
                .value = *value});
  }

  const Rules& rules_;
  std::string wanted_;
  Sheet& sheet_;
  Context context_;
};

}  // namespace

std::unique_ptr<Parser> line_parser(const Rules& rules, std::string_view column, Sheet& sheet) {
  return std::make_unique<LineParser>(rules, column, sheet);
}

}  // namespace assay::readers::benchmark

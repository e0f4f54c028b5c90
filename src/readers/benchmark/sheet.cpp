#include "readers/benchmark/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/number.hpp"
#include "readers/unit.hpp"

namespace assay::readers::benchmark {
namespace {

constexpr std::size_t longest_name = 1000;

std::string joined_name(std::vector<std::string> parts) {
  std::erase(parts, "");
  return base::join(parts, "/");
}

}  // namespace

std::optional<double> plain_number(std::string_view word) {
  const auto number = base::to_number<double>(word);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

void Sheet::turn_to(std::uint64_t line, std::string_view text) {
  line_ = line;
  text_ = text;
}

void Sheet::add(const Entry& entry) {
  using enum Problem::Kind;
  if (has_problem()) return;
  if (entry.series.size() + entry.label.size() + entry.column.size() + entry.unit.size() >
      longest_name) {
    return report(unusable, fmt::format("a row's name has over {} bytes", longest_name),
                  "shorten it");
  }
  const Unit unit = read_unit(entry.unit);
  const double value = unit.to_base(entry.value);
  if (const auto fault = check_sample(value, fmt::format("{}", entry.value)); fault && value != 0)
    return report(unusable, fault->cause, fault->fix);
  const std::string label = entry.bytes && entry.label.empty() ? std::to_string(*entry.bytes)
                                                               : base::printable(entry.label);
  const std::string series = base::printable(entry.series);
  const std::string column = base::printable(entry.column);
  const auto [place, is_new] = places_.try_emplace({series, label, column}, rows().size());
  if (is_new) {
    rows().push_back({{label, entry.bytes, series}, column, unit.base, entry.higher_is_better});
  }
  if (rows().size() > row_limit || ++values_ > value_limit) {
    return report(unusable,
                  fmt::format("the output has over {} rows or {} values", row_limit, value_limit),
                  "run fewer sizes or benchmarks at a time");
  }
  Row& row = rows()[place->second];
  if (row.unit != unit.base) {
    return report(unusable,
                  fmt::format("the row '{}' is {}, but was {} before", label,
                              describe_unit(unit.base), describe_unit(row.unit)),
                  "run one benchmark in each command");
  }
  row.samples.push_back(std::abs(value));  // -0.00 is zero
  row.lines.push_back(line_);
}

void Sheet::add_label(std::string_view key, std::string_view value) {
  if (reading_.labels.size() < row_limit)
    reading_.labels.push_back({line_, excerpt(key, longest_name), excerpt(value, longest_name)});
}

// A failed check says more than the broken rows that its messages may have caused.
void Sheet::report(Problem::Kind kind, std::string cause, std::string fix) {
  const auto& earlier = reading_.problem;
  if (earlier && (kind != Problem::Kind::check_failed || earlier->kind == kind)) return;
  reading_.problem = {kind, line_, excerpt(text_, 160), std::move(cause), std::move(fix)};
}

void Sheet::report_torn() {
  static const Regex decimal_comma(R"((?:^|[\s=])\d+,\d+(?:[\se]|$))");
  if (decimal_comma.is_in(text_)) {
    return report(Problem::Kind::torn, "a row has a comma in a number",
                  "run the program with LC_ALL=C");
  }
  report(Problem::Kind::torn, "a row is torn: it is cut short, or other output is mixed into it",
         "send the messages elsewhere, as NCCL_DEBUG_FILE or 2>FILE does, or turn them off");
}

void Sheet::report_failed_check() {
  report(Problem::Kind::check_failed, "the program's own check failed",
         "mend that first: the speed of a wrong result means nothing");
}

Reading Sheet::finish() {
  const bool one_series = std::ranges::all_of(
      rows(), [&](const Row& row) { return row.id.series == rows().front().id.series; });
  std::map<std::pair<std::string, std::string>, int> uses;
  for (Row& row : rows()) {
    if (one_series) row.id.series.clear();
    row.id.name = joined_name({row.id.series, row.id.name});
    if (row.id.name.empty()) row.id.name = row.column;
    if (++uses[{row.id.name, row.column}] > 1) {
      report(Problem::Kind::unusable, "two rows are named '" + row.id.name + "'", "rename one");
    }
  }
  if (has_problem()) rows().clear();
  return std::move(reading_);
}

bool SeriesName::take(std::string_view line) {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Regex::Groups groups = rules_.series[i].find(line);
    if (groups.empty()) continue;
    // The later parts belonged to the table before.
    std::fill(parts_.begin() + static_cast<std::ptrdiff_t>(i), parts_.end(), "");
    parts_[i] = joined_name({groups.begin() + (groups.size() > 1 ? 1 : 0), groups.end()});
    return true;
  }
  return false;
}

std::string SeriesName::with(const std::vector<std::string>& more) const {
  std::vector<std::string> parts = parts_;
  base::append(parts, more);
  return joined_name(std::move(parts));
}

}  // namespace assay::readers::benchmark

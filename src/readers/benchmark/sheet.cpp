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

constexpr std::size_t longest_setting = 500;
constexpr std::size_t most_notes = 50;
constexpr std::size_t most_settings = 200;

std::size_t name_length(const Entry& entry) {
  std::size_t length = entry.label.size() + entry.column.size() + entry.unit.size();
  for (const Parameter& parameter : entry.parameters) {
    if (parameter.kind <= Parameter::Kind::key)
      length += parameter.key.size() + parameter.value.size();
  }
  return length;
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
  if (entry.failed && failures_ == Failures::refused) {
    return report(unusable, "the program gave up on a row",
                  "give it the time or memory that it asks for, or leave that size out");
  }
  if (name_length(entry) > longest_name) {
    return report(unusable, fmt::format("a row's name has over {} bytes", longest_name),
                  "shorten it");
  }
  const Unit unit = read_unit(entry.unit);
  const double value = unit.to_base(entry.value);
  if (const auto fault = check_sample(value, fmt::format("{}", entry.value)); fault && value != 0)
    return report(unusable, fault->cause, fault->fix);
  const std::string label = entry.bytes && entry.label.empty() ? std::to_string(*entry.bytes)
                                                               : base::printable(entry.label);
  const std::string column = base::printable(entry.column);
  std::vector<Parameter> parameters = entry.parameters;
  for (Parameter& part : parameters)
    part = {part.kind, base::printable(part.key), base::printable(part.value)};
  const auto [place, is_new] = places_.try_emplace({label, column, parameters}, rows().size());
  if (is_new) {
    rows().push_back({.id = {.bytes = entry.bytes},
                      .column = column,
                      .unit = unit.base,
                      .higher_is_better = entry.higher_is_better,
                      .label = label,
                      .parameters = std::move(parameters)});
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
  row.samples.push_back(entry.failed ? HUGE_VAL : std::abs(value));  // -0.00 is zero
  row.lines.push_back(line_);
  row.rounds = entry.rounds;
  for (double& round : row.rounds) round = unit.to_base(round);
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
  if (has_problem()) rows().clear();
  return std::move(reading_);
}

void set_parameter(std::vector<Parameter>& parameters, Parameter::Kind kind, std::string_view key,
                   std::string_view value) {
  const Parameter parameter{kind, excerpt(key, longest_setting), excerpt(value, longest_setting)};
  auto place = std::ranges::find(parameters, parameter.key, &Parameter::key);
  if (place != parameters.end()) place = parameters.erase(place);
  const std::size_t most = kind == Parameter::Kind::setting ? most_settings : most_notes;
  if (!value.empty() && parameters.size() < most) parameters.insert(place, parameter);
}

bool Context::take(std::string_view line) {
  take_settings(line, rules_.parameters, Parameter::Kind::setting);
  take_settings(line, rules_.notes, Parameter::Kind::note);
  for (std::size_t i = 0; i < series_.size(); ++i) {
    const Regex::Groups groups = rules_.series[i].find(line);
    if (groups.empty()) continue;
    // The later parts belonged to the table before.
    std::fill(series_.begin() + static_cast<std::ptrdiff_t>(i), series_.end(), "");
    std::vector<std::string> parts(groups.begin() + (groups.size() > 1 ? 1 : 0), groups.end());
    std::erase(parts, "");
    series_[i] = base::join(parts, "/");
    return true;
  }
  return false;
}

void Context::take_settings(std::string_view line, const std::vector<Regex>& patterns,
                            Parameter::Kind kind) {
  for (const Regex& pattern : patterns) {
    const Regex::Groups groups = pattern.find(line);
    if (groups.size() < 3) continue;
    // The next test may leave out what this one set.
    if (std::exchange(has_row_, false)) settings_.clear();
    set_parameter(settings_, kind, groups[1], groups[2]);
  }
}

std::vector<Parameter> Context::parameters() {
  has_row_ = true;
  std::vector<Parameter> parameters = settings_;
  for (std::size_t i = 0; i < series_.size(); ++i) {
    if (!series_[i].empty())
      parameters.push_back({Parameter::Kind::series, std::to_string(i), series_[i]});
  }
  return parameters;
}

}  // namespace assay::readers::benchmark

#include "readers/benchmark/benchmark.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/benchmark/line_cutter.hpp"
#include "readers/benchmark/naming.hpp"
#include "readers/benchmark/sheet.hpp"

namespace assay::readers::benchmark {
namespace {

std::unique_ptr<Parser> parser_for(const Rules& rules, std::string_view column, Sheet& sheet) {
  if (rules.format == Format::table) return table_parser(rules, column, sheet);
  if (rules.format == Format::lines) return line_parser(rules, column, sheet);
  if (rules.format == Format::json) return json_parser(rules, column, sheet);
  return rules.format == Format::go ? go_parser(column, sheet) : gbench_parser(column, sheet);
}

void report_no_rows(const Rules& rules, std::string_view column, Sheet& sheet) {
  const bool chosen = !column.empty() && column != every_column;
  sheet.report(Problem::Kind::no_rows,
               fmt::format("the output has no row of {}{}", rules.title,
                           chosen ? fmt::format(" with the column {}", column) : ""),
               fmt::format("check that the command runs that benchmark{}{}",
                           chosen ? ", and that it prints this column" : "",
                           rules.needs.empty() ? "" : "; " + rules.needs));
}

Reading read_lines(const Rules& rules, std::string_view column, Sheet::Failures failures,
                   const std::function<void(LineCutter&)>& feed) {
  Sheet sheet(failures);
  const auto parser = parser_for(rules, column, sheet);
  auto missing = rules.require;
  LineCutter cutter([&](std::uint64_t number, std::string_view text) {
    std::string kept(text);
    for (const Regex& ignored : rules.ignore) ignored.blank_out(kept);
    const std::string_view line = base::trim(kept);
    const auto is_here = [&](const Regex& regex) { return regex.is_in(line); };
    sheet.turn_to(number, line);
    if (std::ranges::any_of(rules.fail, is_here)) sheet.report_failed_check();
    std::erase_if(missing, [&](const auto& required) { return is_here(required.second); });
    if (!sheet.has_problem()) parser->take(line);
    sheet.turn_to(0, "");
  });
  feed(cutter);
  cutter.finish();
  parser->finish();
  if (sheet.rows().empty()) report_no_rows(rules, column, sheet);
  if (!missing.empty()) {
    sheet.report(Problem::Kind::torn,
                 fmt::format("no line matches '{}', so the result is unfinished or unchecked",
                             base::printable(missing[0].first)),
                 "let the program run to its end, with its check on");
  }
  return sheet.finish();
}

}  // namespace

Reader::Reader(std::string name, std::string toml, const std::string& origin)
    : rules_(std::make_shared<const Rules>(parse_rules(std::move(name), std::move(toml), origin))) {
}

const std::string& Reader::name() const { return rules_->name; }
const std::string& Reader::title() const { return rules_->title; }
const std::string& Reader::toml() const { return rules_->toml; }
const std::string& Reader::result_file() const { return rules_->file; }
const std::string& Reader::more_runs() const { return rules_->more_runs; }

std::vector<std::string> Reader::columns() const {
  if (rules_->format == Format::gbench) return gbench_columns();
  std::vector<std::string> names;
  for (const ColumnRule& column : rules_->columns) {
    for (const std::string& name : column.names) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

Reading Reader::read(std::string_view text, std::string_view column) const {
  return named(read_lines(*rules_, column, Sheet::Failures::refused,
                          [&](LineCutter& cutter) { cutter.feed(text); }));
}

Reading Reader::read_unnamed(std::string_view text, std::string_view column) const {
  return read_lines(*rules_, column, Sheet::Failures::kept,
                    [&](LineCutter& cutter) { cutter.feed(text); });
}

Reading Reader::read(const base::File& log, std::uint64_t begin, std::uint64_t end,
                     std::string_view column) const {
  constexpr std::uint64_t piece = 1 << 20;
  return named(read_lines(*rules_, column, Sheet::Failures::refused, [&](LineCutter& cutter) {
    for (std::uint64_t at = begin; at < end; at += piece)
      cutter.feed(log.read_at(at, std::min(piece, end - at)));
  }));
}

bool Reader::recognises(std::string_view text) const {
  bool found = false;
  LineCutter cutter([&](std::uint64_t, std::string_view line) {
    found = found || rules_->recognise.is_in(base::trim(line));
  });
  cutter.feed(text);
  cutter.finish();
  return found;
}

}  // namespace assay::readers::benchmark

#include "readers/benchmark/benchmark.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/benchmark/sheet.hpp"

namespace assay::readers::benchmark {
namespace {

/// Cuts pieces of output into lines, without colours, known prefixes or no-break spaces. A carriage
/// return ends a line too, but only a line feed counts.
class LineCutter {
 public:
  using Take = std::function<void(std::uint64_t number, std::string_view line)>;
  explicit LineCutter(Take take) : take_(std::move(take)) {}

  void feed(std::string_view piece);
  void finish();

 private:
  void cut_middle();

  Take take_;
  std::string line_;
  bool is_cut_ = false;
  std::uint64_t number_ = 1;
};

// A no-break or thin space joins the groups of a number's digits, or else is a space.
void make_spaces_plain(std::string& line) {
  static const std::string hard = R"((?:\xc2\xa0|\xe2\x80[\x87\x89\xaf]))";
  static const Regex any(hard);
  static const Regex grouped(R"((?:^|\s|)" + hard + R"()([1-9]\d{0,2}(?:)" + hard +
                             R"(\d{3})+)(?:\D|$))");
  std::string plain;
  std::string_view rest = line;
  for (auto found = grouped.find(rest); !found.empty(); found = grouped.find(rest)) {
    plain.append(rest.data(), found[1].data());
    for (const char byte : found[1]) {
      if (byte >= '0' && byte <= '9') plain += byte;
    }
    rest = after(found[1], rest);
  }
  line = plain.append(rest);
  any.blank_out(line);
}

// What launchers, job logs and `ts` put before a line.
std::string without_prefixes(std::string_view raw) {
  static const std::string ctime = R"(\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4})";
  // Open MPI tags each write, so also the middle of a row that is printed in parts.
  static const Regex tag("(?:" + ctime +
                         R"()?\[[^\s\]]*\d,\d+\](?:\[[^\s\]]*\])?<std(?:out|err)>:)");
  static const Regex prefixes(
      R"(^(?:\s*(?:\[?(?:(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d)"
      R"((?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)(?:\]:?|:?\s)|\d+:\s|\[ *\d+(?:\.\d+)?\]:?[ \t]))+)");
  if (raw.starts_with("\xef\xbb\xbf")) raw.remove_prefix(3);
  std::string line = base::strip_escapes(raw);
  if (line.find_first_of("\xc2\xe2") != std::string::npos) make_spaces_plain(line);
  if (line.find("<std") != std::string::npos) tag.blank_out(line);
  line += '\n';
  if (const auto found = prefixes.find(line); !found.empty()) line.erase(0, found[0].size());
  return line;
}

void LineCutter::feed(std::string_view piece) {
  while (!piece.empty()) {
    const auto end = static_cast<std::size_t>(
        std::ranges::find_if(piece, [](char byte) { return byte == '\n' || byte == '\r'; }) -
        piece.begin());
    line_ += piece.substr(0, end);
    if (line_.size() > line_limit) cut_middle();
    if (end == piece.size()) return;
    finish();
    if (piece[end] == '\n') ++number_;
    piece.remove_prefix(end + 1);
  }
}

void LineCutter::finish() {
  if (is_cut_) cut_middle();
  if (!line_.empty()) take_(number_, without_prefixes(line_));
  line_.clear();
  is_cut_ = false;
}

// The ends of a line that is too long still show whether it held data. No format allows the mark.
void LineCutter::cut_middle() {
  constexpr std::size_t kept = 4096;
  line_.replace(kept, line_.size() - 2 * kept, " \x01 ");
  is_cut_ = true;
}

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

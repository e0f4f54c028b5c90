#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "readers/benchmark/benchmark.hpp"
#include "readers/benchmark/rules.hpp"

namespace assay::readers::benchmark {

/// One value as a program printed it.
struct Entry {
  std::string series;
  std::string label;
  std::optional<std::uint64_t> bytes;
  std::string column;
  std::string unit;
  bool higher_is_better = false;
  double value = 0;
};

/// Gathers one output's rows, within the limits, and its first problem.
class Sheet {
 public:
  /// The line that what follows is about. `text` must outlive those calls.
  void turn_to(std::uint64_t line, std::string_view text);
  std::uint64_t line() const { return line_; }

  void add(const Entry& entry);
  void add_label(std::string_view key, std::string_view value);
  void report(Problem::Kind kind, std::string cause, std::string fix);
  void report_torn();
  void report_failed_check();
  bool has_problem() const { return reading_.problem.has_value(); }

  /// Until `finish`, a row's name is its label alone.
  std::vector<Row>& rows() { return reading_.rows; }
  /// Puts the series into the names, unless all rows share it.
  Reading finish();

 private:
  Reading reading_;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places_;
  std::size_t values_ = 0;
  std::uint64_t line_ = 0;
  std::string_view text_;
};

/// Fills a sheet from lines in one format.
class Parser {
 public:
  virtual ~Parser() = default;
  /// `line` has no known prefix, colour code or white space around it.
  virtual void take(std::string_view line) = 0;
  virtual void finish() {}
};

/// A plain decimal number. Digits in groups are none, since `1,234` may hold a decimal comma.
std::optional<double> plain_number(std::string_view word);

/// Which table the lines are in, as the reader's `series` patterns tell it.
class SeriesName {
 public:
  explicit SeriesName(const Rules& rules) : rules_(rules), parts_(rules.series.size()) {}
  /// True if `line` names a series.
  bool take(std::string_view line);
  /// The parts that are known and then `more`, joined by slashes.
  std::string with(const std::vector<std::string>& more = {}) const;

 private:
  const Rules& rules_;
  std::vector<std::string> parts_;
};

std::unique_ptr<Parser> table_parser(const Rules& rules, std::string_view column, Sheet& sheet);
std::unique_ptr<Parser> line_parser(const Rules& rules, std::string_view column, Sheet& sheet);
std::unique_ptr<Parser> go_parser(std::string_view column, Sheet& sheet);
std::unique_ptr<Parser> gbench_parser(std::string_view column, Sheet& sheet);
std::vector<std::string> gbench_columns();

}  // namespace assay::readers::benchmark

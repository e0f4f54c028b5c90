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
  std::vector<Parameter> parameters;
  std::string label;
  std::optional<std::uint64_t> bytes;
  std::string column;
  std::string unit;
  bool higher_is_better = false;
  double value = 0;
  std::vector<double> rounds;
  bool failed = false;  ///< the program gave up on this row, which so has no value
};

/// Gathers one output's rows, within the limits, and its first problem.
class Sheet {
 public:
  /// What becomes of an entry that failed.
  enum class Failures : std::uint8_t { refused, kept };
  explicit Sheet(Failures failures) : failures_(failures) {}

  /// The line that what follows is about. `text` must outlive those calls.
  void turn_to(std::uint64_t line, std::string_view text);
  std::uint64_t line() const { return line_; }

  void add(const Entry& entry);
  void report(Problem::Kind kind, std::string cause, std::string fix);
  void report_torn();
  void report_failed_check();
  bool has_problem() const { return reading_.problem.has_value(); }

  /// They have no names.
  std::vector<Row>& rows() { return reading_.rows; }
  Reading finish();

 private:
  Failures failures_;
  Reading reading_;
  std::map<std::tuple<std::string, std::string, std::vector<Parameter>>, std::size_t> places_;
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

/// Gives `key` this value, or none if it is empty. What exceeds the limits is left out.
void set_parameter(std::vector<Parameter>& parameters, Parameter::Kind kind, std::string_view key,
                   std::string_view value);

/// What the lines so far say of the rows to come, by the reader's `series`, `parameters` and
/// `notes`.
class Context {
 public:
  explicit Context(const Rules& rules) : rules_(rules), series_(rules.series.size()) {}
  /// True if `line` names a series.
  bool take(std::string_view line);
  /// For a row.
  std::vector<Parameter> parameters();

 private:
  void take_settings(std::string_view line, const std::vector<Regex>& patterns,
                     Parameter::Kind kind);

  const Rules& rules_;
  std::vector<std::string> series_;
  std::vector<Parameter> settings_;
  bool has_row_ = false;  // since the last setting
};

std::unique_ptr<Parser> table_parser(const Rules& rules, std::string_view column, Sheet& sheet);
std::unique_ptr<Parser> line_parser(const Rules& rules, std::string_view column, Sheet& sheet);
std::unique_ptr<Parser> json_parser(const Rules& rules, std::string_view column, Sheet& sheet);
std::unique_ptr<Parser> go_parser(std::string_view column, Sheet& sheet);
std::unique_ptr<Parser> gbench_parser(std::string_view column, Sheet& sheet);
std::vector<std::string> gbench_columns();

}  // namespace assay::readers::benchmark

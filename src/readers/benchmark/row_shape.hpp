#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "readers/benchmark/rules.hpp"

namespace assay::readers::benchmark {

/// What the rows under one header look like, whole or damaged.
class RowShape {
 public:
  struct Heading {
    std::string text;
    bool size = false;
    bool label = false;
    bool key = false;
    bool setting = false;
    bool check = false;
    bool optional = false;
    bool numeric = true;
  };
  using Cells = std::vector<std::string_view>;

  RowShape(const Rules& rules, std::string_view header);

  const std::vector<Heading>& headings() const { return headings_; }
  /// Whether a column tells rows apart. A barrier's table has none, and one row.
  bool names_rows() const;

  /// A cell for each heading, if `line` is a whole row. One that may be blank, and is, is empty.
  std::optional<Cells> row_in(std::string_view line) const;
  /// The same for the cells that name a row, with which `line` must start.
  std::optional<Cells> name_in(std::string_view line) const;
  /// Whether `line` is a part of a row, or starts as one and goes on otherwise.
  bool is_torn(std::string_view line) const;
  /// Whether `line` holds a whole row and other text. `anywhere` lets text follow the row too.
  bool hides_row(std::string_view line, bool anywhere) const;

  /// Whether `line` is a row but for the start of its first cell, with which `earlier` starts.
  bool goes_on_from(std::string_view earlier, std::string_view line) const;

 private:
  bool starts_well(std::string_view line) const;
  bool ends_in_first_cell(std::string_view cell, std::string_view line) const;

  const Rules* rules_;
  std::vector<Heading> headings_;
  std::vector<std::vector<Heading>> layouts_;  // with, and perhaps without, the optional cells
};

/// Follows one table's sizes. A message within a size's digits leaves the first of them on a stray
/// line, and the last to pass for a smaller size. One in place of a row's values leaves a line that
/// starts with a size. Only the sizes around them show that.
class SizeOrder {
 public:
  struct Stray {
    std::uint64_t line = 0;
    std::string text;
  };

  /// A line that starts with a digit and is no row.
  void take_stray(std::uint64_t line, std::string_view text);
  /// The line that tore this size or the one before, if any did. `cell` is the size as printed.
  std::optional<Stray> take_row(std::uint64_t size, std::string_view cell);
  /// The line that stands for a row after the table's last, if any does.
  std::optional<Stray> end_table();

 private:
  std::optional<Stray> lost_before(std::uint64_t next) const;
  bool tore_last(const std::string& stray, std::uint64_t next) const;

  std::set<std::uint64_t> seen_;  // in any table
  std::uint64_t last_ = 0;
  std::string last_cell_;
  std::vector<Stray> strays_before_last_;
  std::vector<Stray> strays_;
};

}  // namespace assay::readers::benchmark

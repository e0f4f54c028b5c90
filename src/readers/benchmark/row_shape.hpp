#pragma once

#include <optional>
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

}  // namespace assay::readers::benchmark

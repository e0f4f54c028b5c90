#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace assay::readers::benchmark {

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

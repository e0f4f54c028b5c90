#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::readers::benchmark {

/// Follows one table's sizes. A message within a size's digits leaves the first of them on a stray
/// line, and the last to pass for a smaller size. Only the sizes around it show that.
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

 private:
  bool tore_last(const std::string& stray, std::uint64_t next) const;

  std::uint64_t last_ = 0;
  std::string last_cell_;
  std::vector<Stray> strays_before_last_;
  std::vector<Stray> strays_;
};

}  // namespace assay::readers::benchmark

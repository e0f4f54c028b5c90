#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace assay::readers {

/// One run's samples of one metric, kept as their reductions.
struct Summary {
  std::uint64_t count = 0;
  double min = 0;
  double max = 0;
  double median = 0;
  double sum = 0;
  /// The base unit of the values ("s", "B", "B/s"), a unit that Assay does not know, or empty.
  std::string unit;

  bool operator==(const Summary&) const = default;
};

/// `values` must not be empty.
Summary summarise(std::vector<double> values, std::string unit);

}  // namespace assay::readers

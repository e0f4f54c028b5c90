#include "readers/summary.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace assay::readers {

Summary summarise(std::vector<double> values, std::string unit) {
  // Sorted, so that the sum does not depend on the order in which ranks printed.
  std::ranges::sort(values);
  const std::size_t count = values.size();
  return {.count = count,
          .min = values.front(),
          .max = values.back(),
          .median = std::midpoint(values[(count - 1) / 2], values[count / 2]),
          .sum = std::accumulate(values.begin(), values.end(), 0.0),
          .unit = std::move(unit)};
}

}  // namespace assay::readers

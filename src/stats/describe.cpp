#include "stats/describe.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

#include "stats/comparison.hpp"

namespace assay::stats {

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double median_in_place(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return (*std::max_element(values.begin(), middle) + *middle) / 2;
}

double median(std::vector<double> values) { return median_in_place(values); }

double median_deviation_in_place(std::span<double> values) {
  const double centre = median_in_place(values);
  for (double& value : values) value = std::abs(value - centre);
  return median_in_place(values);
}

double tick(std::span<const double> sorted_logs) {
  // Sums and means of equal readings can differ in their last bits, which is no step of the timer.
  constexpr double rounding_error = 1e-13;
  bool repeats = false;
  double smallest = infinity;
  for (std::size_t i = 1; i < sorted_logs.size(); ++i) {
    const double gap = sorted_logs[i] - sorted_logs[i - 1];
    if (gap < rounding_error) {
      repeats = true;
    } else {
      smallest = std::min(smallest, gap);
    }
  }
  return repeats ? smallest : 0;
}

}  // namespace assay::stats

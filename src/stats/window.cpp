#include "stats/window.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "stats/describe.hpp"

namespace assay::stats {
namespace {

constexpr double smallest_scale = 1e-9;
constexpr std::size_t pairs_per_order_for_offset = 3;

void insert_sorted(std::vector<double>& sorted, double value) {
  sorted.insert(std::ranges::upper_bound(sorted, value), value);
}

void erase_sorted(std::vector<double>& sorted, double value) {
  sorted.erase(std::ranges::lower_bound(sorted, value));
}

double median_of_sorted(const std::vector<double>& sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

}  // namespace

double Calibration::scale(double times) const {
  return std::max({times * spread, resolution, smallest_scale});
}

std::vector<double>& Window::ratios_of(const Entry& entry) {
  return entry.baseline_first ? baseline_first_ratios_ : arm_first_ratios_;
}

void Window::add(double log_baseline, double log_arm, bool baseline_first) {
  Entry& entry = ring_[added_ % capacity];
  if (added_ >= capacity) {
    erase_sorted(logs_, entry.log_baseline);
    erase_sorted(logs_, entry.log_arm);
    erase_sorted(ratios_of(entry), entry.log_arm - entry.log_baseline);
  }
  ++added_;
  entry = {log_baseline, log_arm, baseline_first};
  insert_sorted(logs_, log_baseline);
  insert_sorted(logs_, log_arm);
  insert_sorted(ratios_of(entry), log_arm - log_baseline);
  tick_ = stats::tick(logs_);
}

// Half the gap between the two orders' medians, shrunk by its own variance so that noise alone
// gives none.
double Window::order_offset() const {
  const std::size_t first_count = baseline_first_ratios_.size();
  const std::size_t second_count = arm_first_ratios_.size();
  if (std::min(first_count, second_count) < pairs_per_order_for_offset) return 0;

  const double first = median_of_sorted(baseline_first_ratios_);
  const double second = median_of_sorted(arm_first_ratios_);
  std::array<double, capacity> residuals{};
  std::size_t count = 0;
  for (const double ratio : baseline_first_ratios_) residuals[count++] = std::abs(ratio - first);
  for (const double ratio : arm_first_ratios_) residuals[count++] = std::abs(ratio - second);
  const double spread = median_in_place(std::span(residuals).first(count));

  const double raw = (first - second) / 2;
  const double variance =
      3 * spread * spread *
      (1 / static_cast<double>(first_count) + 1 / static_cast<double>(second_count));
  return raw * raw > variance ? raw - variance / raw : 0;
}

Calibration Window::calibration(bool randomised) const {
  if (added_ == 0) return {};
  const double resolution = std::isfinite(tick_) ? resolvable_ticks * tick_ : 0;
  double offset = randomised ? order_offset() : 0;
  if (std::abs(offset) <= resolution) offset = 0;

  std::array<double, capacity> adjusted{};
  std::size_t count = 0;
  for (const double ratio : baseline_first_ratios_) adjusted[count++] = ratio - offset;
  for (const double ratio : arm_first_ratios_) adjusted[count++] = ratio + offset;
  const double spread = median_deviation_in_place(std::span(adjusted).first(count));
  return {.offset = offset, .spread = spread, .resolution = resolution};
}

}  // namespace assay::stats

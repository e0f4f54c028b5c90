#pragma once

#include <span>
#include <vector>

// Descriptions of one set of finite numbers. Only `tick` takes an empty set.
namespace assay::stats {

double mean(std::span<const double> values);

/// With the divisor n - 1; zero for one value.
double standard_deviation(std::span<const double> values);

/// The mean of the middle two for an even count. It reorders `values`.
double median_in_place(std::span<double> values);
double median(std::vector<double> values);

/// The median distance from the median, unscaled. It overwrites `values`.
double median_deviation_in_place(std::span<double> values);

/// The timer's step, from the sorted logs of its readings: zero if none repeats, infinite if all
/// are the same, and otherwise the smallest gap.
double tick(std::span<const double> sorted_logs);

/// A spread under this many ticks says more about the timer than about the runs.
inline constexpr double resolvable_ticks = 1.5;

}  // namespace assay::stats

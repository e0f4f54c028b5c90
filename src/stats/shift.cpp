#include "stats/shift.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

namespace assay::stats {
namespace {

struct RankedSample {
  explicit RankedSample(std::vector<double> values)
      : size(values.size()),
        lowest(static_cast<std::uint64_t>(std::ranges::count(values, -infinity))),
        highest(static_cast<std::uint64_t>(std::ranges::count(values, infinity))),
        finite(std::move(values)) {
    std::erase_if(finite, [](double value) { return std::isinf(value); });
    std::ranges::sort(finite);
  }

  std::uint64_t size;
  std::uint64_t lowest;  // counts of the two infinities
  std::uint64_t highest;
  std::vector<double> finite;
};

std::vector<double> negated(std::vector<double> values) {
  for (double& value : values) value = -value;
  return values;
}

// Twice the count of the sums of one value from each sample that are at most `limit`.
std::uint64_t doubled_sums_up_to(const RankedSample& left, const RankedSample& right,
                                 double limit) {
  std::uint64_t count =
      left.lowest * (right.size - right.highest) + left.finite.size() * right.lowest;
  std::size_t end = right.finite.size();
  for (const double value : left.finite) {
    while (end > 0 && value + right.finite[end - 1] > limit) --end;
    count += end;
  }
  return 2 * count + left.lowest * right.highest + left.highest * right.lowest;
}

// The smallest limit that has more than `rank` combinations at or below it. Doubles of one sign
// are ordered as their bits are, so 64 halvings find it exactly.
template <typename Count>
double order_statistic(const Count& count_up_to, std::uint64_t rank) {
  const auto as_double = [](std::int64_t key) {
    return key < 0 ? -std::bit_cast<double>(-key) : std::bit_cast<double>(key);
  };
  auto high = std::bit_cast<std::int64_t>(infinity);
  auto low = -high;
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (count_up_to(as_double(middle)) > rank) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return as_double(low);
}

// `mirrored` counts the negated combinations, so that both ends round half a tie outwards.
template <typename Count>
Interval central_interval(const Count& count, const Count& mirrored, std::uint64_t total,
                          std::uint64_t critical) {
  Interval interval{.low = order_statistic(count, critical),
                    .high = -order_statistic(mirrored, critical)};
  const std::uint64_t middle = (total - 1) / 2;
  const double estimate = (order_statistic(count, middle) - order_statistic(mirrored, middle)) / 2;
  if (std::isfinite(estimate)) interval.estimate = estimate;
  return interval;
}

struct MeanCounter {
  RankedSample sample;

  std::uint64_t operator()(double limit) const {
    const auto finite = std::ranges::upper_bound(sample.finite, limit) - sample.finite.begin();
    const std::uint64_t with_itself = sample.lowest + static_cast<std::uint64_t>(finite);
    // Sums come in both orders, but for those of a value with itself.
    return (doubled_sums_up_to(sample, sample, 2 * limit) / 2 + with_itself + 1) / 2;
  }
};

struct SumCounter {
  RankedSample left;
  RankedSample right;

  std::uint64_t operator()(double limit) const {
    return (doubled_sums_up_to(left, right, limit) + 1) / 2;
  }
};

}  // namespace

Interval centre_interval(std::vector<double> values, std::uint64_t critical) {
  const std::uint64_t total = values.size() * (values.size() + 1) / 2;
  const MeanCounter mirrored{RankedSample(negated(values))};
  return central_interval(MeanCounter{RankedSample(std::move(values))}, mirrored, total, critical);
}

Interval shift_interval(std::vector<double> from, std::vector<double> to, std::uint64_t critical) {
  const std::uint64_t total = from.size() * to.size();
  RankedSample negated_from(negated(from));
  RankedSample negated_to(negated(to));
  return central_interval(SumCounter{RankedSample(std::move(to)), std::move(negated_from)},
                          SumCounter{RankedSample(std::move(from)), std::move(negated_to)}, total,
                          critical);
}

}  // namespace assay::stats

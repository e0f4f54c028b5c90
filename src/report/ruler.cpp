#include "report/ruler.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include <fmt/format.h>

#include "report/numbers.hpp"

namespace assay::report {
namespace {

// Keeps differences and powers of ten finite.
constexpr double largest_position = 1e300;
constexpr double largest_exponent = 300;

// Multiples of 1, 2 or 5 times a power of ten.
std::vector<double> even_ticks(double low, double high, double least_step) {
  const double rough = std::max((high - low) / 7, least_step);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double factor : {5, 2, 1}) {
    if (factor * decade >= rough) step = factor * decade;
  }
  std::vector<double> ticks;
  const double first = std::ceil(low / step);
  for (int i = 0; i < 9 && (first + i) * step <= high; ++i) ticks.push_back((first + i) * step);
  return ticks;
}

// Powers of ten, with 2 and 5 between them over a few decades.
std::vector<double> decade_ticks(double low, double high) {
  const int stride = static_cast<int>(std::ceil((high - low) / 6));
  std::vector<double> ticks;
  for (int exponent = static_cast<int>(std::floor(low / stride)) * stride; exponent <= high;
       exponent += stride) {
    for (const double factor : {1, 2, 5}) {
      const double position = exponent + std::log10(factor);
      if (position >= low && position <= high && (factor == 1 || high - low < 2.5)) {
        ticks.push_back(factor * std::pow(10, exponent));
      }
    }
  }
  return ticks;
}

// Even ticks share their number of decimals, so that they line up.
std::vector<Tick> labelled(const std::vector<double>& values, bool even) {
  std::vector<Tick> ticks;
  for (const double value : values) {
    const double step = even && values.size() > 1 ? values[1] - values[0] : 0;
    const bool plain = step >= 1e-7 && std::abs(values.back()) < 1e9;
    const int decimals = plain ? static_cast<int>(-std::floor(std::log10(step * 1.001))) : 0;
    ticks.push_back({value, plain ? fmt::format("{:.{}f}", value, std::max(decimals, 0))
                                  : fmt::format("{:.9g}", value)});
  }
  return ticks;
}

// At most six powers of two, between two powers of ten.
std::vector<Tick> byte_ticks(double low, double high) {
  const int first = static_cast<int>(std::clamp(std::ceil(low * std::log2(10)), 0.0, 64.0));
  const int last = static_cast<int>(std::clamp(std::floor(high * std::log2(10)), -1.0, 63.0));
  int stride = 20;
  for (const int finer : {10, 5, 2, 1}) {
    if (last - first < 6 * finer) stride = finer;
  }
  std::vector<Tick> ticks;
  for (int power = first; power <= last; ++power) {
    if (power % stride == 0)
      ticks.push_back({std::exp2(power), exact_bytes(std::uint64_t{1} << power)});
  }
  return ticks;
}

}  // namespace

Ruler::Ruler(const Axis& axis, const std::vector<double>& values)
    : log_(axis.log && axis.categories.empty()) {
  if (axis.categories.empty()) {
    fit(axis, values);
    if (axis.bytes && log_) ticks_ = byte_ticks(low_, high_);
    if (ticks_.size() > 1) return;
    ticks_ = labelled(tick_values(axis.whole_numbers), !log_ || high_ - low_ < 1);
    return;
  }
  low_ = -0.5;
  high_ = static_cast<double>(axis.categories.size()) - 0.5;
  const std::size_t stride = (axis.categories.size() + 11) / 12;
  for (std::size_t i = 0; i < axis.categories.size(); i += stride) {
    ticks_.push_back({static_cast<double>(i), axis.categories[i]});
  }
}

bool Ruler::holds(double value) const { return std::isfinite(value) && (!log_ || value > 0); }

double Ruler::fraction(double value) const { return (position(value) - low_) / (high_ - low_); }

double Ruler::position(double value) const {
  if (!log_) return std::clamp(value, -largest_position, largest_position);
  if (value <= 0 || std::isinf(value)) return std::copysign(largest_position, value - 1);
  return std::clamp(std::log10(value), -largest_exponent, largest_exponent);
}

void Ruler::fit(const Axis& axis, const std::vector<double>& values) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const double value : values) {
    if (!holds(value)) continue;
    least = std::min(least, position(value));
    most = std::max(most, position(value));
  }
  const bool fixed_low = axis.min && holds(*axis.min);
  const bool fixed_high = axis.max && holds(*axis.max);
  if (fixed_low) least = position(*axis.min);
  if (fixed_high) most = position(*axis.max);
  if (std::isinf(least)) least = std::isinf(most) ? 0 : most;
  most = std::max(most, least);
  const double size = log_ ? 1 : std::max(std::abs(least), std::abs(most));
  if (most - least <= std::max(size * 1e-7, 1e-300)) {
    const double reach =
        size < 1e-290 || (axis.whole_numbers && !log_) ? std::max(1.0, size / 20) : size / 20;
    low_ = least - reach;
    high_ = most + reach;
    return;
  }
  const double padding = (most - least) / 25;
  low_ = least - (fixed_low ? 0 : padding);
  high_ = most + (fixed_high ? 0 : padding);
}

std::vector<double> Ruler::tick_values(bool whole_numbers) const {
  const double least_step = whole_numbers ? 1 : 0;
  if (!log_) return even_ticks(low_, high_, least_step);
  if (high_ - low_ < 1) return even_ticks(std::pow(10, low_), std::pow(10, high_), least_step);
  std::vector<double> ticks = decade_ticks(low_, high_);
  std::erase_if(ticks, [&](double tick) { return !holds(tick) || tick < least_step; });
  return ticks;
}

}  // namespace assay::report

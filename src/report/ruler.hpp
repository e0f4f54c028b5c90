#pragma once

#include <string>
#include <vector>

#include "report/plot.hpp"

namespace assay::report {

struct Tick {
  double value = 0;
  std::string label;
};

/// An axis fitted to its values. Its range is never empty, even with one value or none.
class Ruler {
 public:
  Ruler(const Axis& axis, const std::vector<double>& values);

  /// Whether `value` has a place on an axis of this kind.
  bool holds(double value) const;
  /// From 0 at the low end to 1 at the high end, and outside that for a value out of range.
  double fraction(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  double position(double value) const;
  void fit(const Axis& axis, const std::vector<double>& values);
  std::vector<double> tick_values(bool whole_numbers) const;

  bool log_ = false;
  double low_ = 0;  ///< positions, so logarithms on a log axis
  double high_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace assay::report

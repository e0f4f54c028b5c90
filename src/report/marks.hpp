#pragma once

#include <string>

#include "report/plot.hpp"
#include "report/ruler.hpp"

namespace assay::report {

/// The rectangle that holds the data, in pixels, and its axes.
struct Frame {
  Ruler x;
  Ruler y;
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  /// A value out of range lands on the edge.
  double across(double value) const;
  double down(double value) const;
};

/// A series as SVG elements, whose size is bounded however many points it has.
std::string draw_series(const Series& series, const Frame& frame);

/// A sample of the series for a legend, centred on a pixel.
std::string draw_swatch(const Series& series, double x, double y);

}  // namespace assay::report

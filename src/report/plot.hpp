#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace assay::report {

/// What an axis cannot hold (an infinity, or zero on a log axis) is left out as a value, and runs
/// to the plot's edge as the end of an interval.
struct Point {
  double x = 0;
  std::optional<double> y;
  std::optional<double> low;  ///< `low` and `high` are for bands and error bars
  std::optional<double> high;
};

enum class Mark : std::uint8_t {
  points,
  line,        ///< in order of x
  band,        ///< from `low` to `high`, in order of x
  error_bars,  ///< from `low` to `high`, with a marker at `y`
};

struct Series {
  std::string name;  ///< for the legend, which leaves out a series with none
  Mark mark = Mark::points;
  /// Picks a colour, and with it a marker and a dash. Absent: the colour of text.
  std::optional<std::size_t> style;
  std::vector<Point> points;
};

struct Axis {
  std::string label;
  bool log = false;
  bool whole_numbers = false;           ///< no ticks between integers
  std::vector<std::string> categories;  ///< if any, the i-th sits at i
  std::optional<double> min;            ///< absent: fitted to the data
  std::optional<double> max;
  bool bytes = false;  ///< a log axis with ticks such as "64 KiB"
};

/// A level of y across the whole plot: a line, or a shaded range when it has `to`.
struct Reference {
  std::string name;  ///< for the legend
  double from = 0;
  std::optional<double> to;
};

struct Plot {
  std::string title;
  std::string caption;  ///< how to read it
  Axis x;
  Axis y;
  std::vector<Series> series;  ///< of any length: long ones are thinned when drawn
  std::vector<Reference> references;
};

}  // namespace assay::report

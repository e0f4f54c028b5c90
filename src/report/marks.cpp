#include "report/marks.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include <fmt/format.h>

namespace assay::report {
namespace {

constexpr std::size_t most_marks = 500;
constexpr std::size_t colours = 6;

struct Pixel {
  double x = 0;
  double y = 0;
};

struct Extent {
  double x = 0;
  double top = 0;
  double bottom = 0;
};

bool in_range(const Ruler& ruler, double value) {
  return ruler.holds(value) && std::abs(ruler.fraction(value) - 0.5) <= 0.5 + 1e-9;
}

// A line runs to the edge where it leaves the range, but a marker there would misstate its value.
std::vector<Pixel> pixels_of(const Series& series, const Frame& frame) {
  std::vector<Pixel> pixels;
  for (const Point& point : series.points) {
    if (!point.y || !in_range(frame.x, point.x) || !frame.y.holds(*point.y)) continue;
    if (series.mark != Mark::line && !in_range(frame.y, *point.y)) continue;
    pixels.push_back({frame.across(point.x), frame.down(*point.y)});
  }
  return pixels;
}

// One pixel for each cell of a grid, so that crowds thin out and outliers stay.
std::vector<Pixel> thinned(std::vector<Pixel> pixels) {
  for (int cell = 2; pixels.size() > most_marks; cell += (cell + 1) / 2) {
    std::unordered_set<long> taken;
    std::erase_if(pixels, [&](Pixel pixel) {
      return !taken.insert((std::lround(pixel.x / cell) * 4096) + std::lround(pixel.y / cell))
                  .second;
    });
  }
  return pixels;
}

// Neighbours within two pixels become their envelope, so nothing looks narrower than it is.
std::vector<Extent> merged(std::vector<Extent> extents) {
  if (extents.size() <= most_marks) return extents;
  std::ranges::sort(extents, {}, &Extent::x);
  std::vector<Extent> kept;
  for (const Extent& extent : extents) {
    if (kept.empty() || extent.x - kept.back().x >= 2) kept.push_back(extent);
    kept.back().top = std::min(kept.back().top, extent.top);
    kept.back().bottom = std::max(kept.back().bottom, extent.bottom);
  }
  return kept;
}

std::vector<Extent> extents_of(const Series& series, const Frame& frame) {
  std::vector<Extent> extents;
  for (const Point& point : series.points) {
    if (!point.low || !point.high || std::isnan(*point.low) || std::isnan(*point.high)) continue;
    if (!in_range(frame.x, point.x)) continue;
    extents.push_back({frame.across(point.x), frame.down(*point.high), frame.down(*point.low)});
  }
  return merged(std::move(extents));
}

std::string path_element(std::string_view kind, const Series& series, const std::string& data) {
  if (data.empty()) return "";
  const std::string style = series.style ? fmt::format(" s{}", *series.style % colours) : "";
  return fmt::format("<path class=\"{}{}\" d=\"{}\"/>\n", kind, style, data);
}

// A circle, a diamond, a square or a triangle, so that colour is never the only difference.
std::string marker_path(const Series& series, const std::vector<Pixel>& pixels) {
  const std::vector<std::string_view> shapes{"m-3 0a3 3 0 106 0a3 3 0 10-6 0", "m-4 0l4-4 4 4-4 4z",
                                             "m-2.7-2.7h5.4v5.4h-5.4z", "m0-4l3.8 6.6h-7.6z"};
  const std::string_view shape = shapes[series.style.value_or(2) % shapes.size()];
  std::string data;
  for (const Pixel& pixel : pixels)
    data += fmt::format("M{:.1f} {:.1f}{}", pixel.x, pixel.y, shape);
  return data;
}

void line_to(std::string& data, double x, double y) {
  data += fmt::format("{}{:.1f} {:.1f}", data.empty() ? 'M' : 'L', x, y);
}

std::string draw_line(const Series& series, const std::vector<Pixel>& pixels) {
  if (pixels.size() == 1) return path_element("marker", series, marker_path(series, pixels));
  std::vector<Extent> extents;
  extents.reserve(pixels.size());
  for (const Pixel& pixel : pixels) extents.push_back({pixel.x, pixel.y, pixel.y});
  std::string data;
  for (const Extent& extent : merged(std::move(extents))) {
    line_to(data, extent.x, extent.top);
    if (extent.bottom > extent.top) line_to(data, extent.x, extent.bottom);
  }
  return path_element("line", series, data);
}

std::string draw_band(const Series& series, std::vector<Extent> extents) {
  if (extents.size() == 1) {
    extents.push_back(extents[0]);
    extents[0].x -= 3;
    extents[1].x += 3;
  }
  std::string data;
  for (const Extent& extent : extents) line_to(data, extent.x, extent.top);
  std::ranges::reverse(extents);
  for (const Extent& extent : extents) line_to(data, extent.x, extent.bottom);
  return path_element("band", series, data);
}

// An end that runs off the plot has no cap.
std::string draw_bars(const Series& series, const Frame& frame) {
  std::string data;
  for (const Extent& extent : extents_of(series, frame)) {
    data += fmt::format("M{:.1f} {:.1f}V{:.1f}", extent.x, extent.top, extent.bottom);
    for (const double end : {extent.top, extent.bottom}) {
      if (end > frame.top && end < frame.top + frame.height) {
        data += fmt::format("M{:.1f} {:.1f}h10", extent.x - 5, end);
      }
    }
  }
  return path_element("bar", series, data) +
         path_element("marker", series, marker_path(series, thinned(pixels_of(series, frame))));
}

}  // namespace

double Frame::across(double value) const {
  return left + (width * std::clamp(x.fraction(value), 0.0, 1.0));
}

double Frame::down(double value) const {
  return top + (height * (1 - std::clamp(y.fraction(value), 0.0, 1.0)));
}

std::string draw_series(const Series& series, const Frame& frame) {
  if (series.mark == Mark::line) return draw_line(series, pixels_of(series, frame));
  if (series.mark == Mark::band) return draw_band(series, extents_of(series, frame));
  if (series.mark == Mark::error_bars) return draw_bars(series, frame);
  return path_element("dots", series, marker_path(series, thinned(pixels_of(series, frame))));
}

std::string draw_swatch(const Series& series, double x, double y) {
  if (series.mark == Mark::line) return draw_line(series, {{x - 7, y}, {x + 7, y}});
  if (series.mark == Mark::band) {
    return draw_band(series, {{x - 7, y - 5, y + 5}, {x + 7, y - 5, y + 5}});
  }
  return path_element("marker", series, marker_path(series, {{x, y}}));
}

}  // namespace assay::report

#include "report/svg.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "report/marks.hpp"
#include "report/render.hpp"
#include "report/strings.hpp"

namespace assay::report {
namespace {

// Narrow enough that its text is still legible when a phone shrinks it.
constexpr double image_width = 440;
constexpr double frame_height = 210;
constexpr double line_height = 19;
constexpr double letter_width = 7.4;

double text_width(std::string_view text) {
  return letter_width * static_cast<double>(display_width(text));
}

std::string fitted(std::string_view text, double width) {
  return shortened(text, static_cast<std::size_t>(std::max(width / letter_width, 2.0)));
}

std::string text_element(double x, double y, std::string_view kind, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" class=\"{}\">{}</text>\n", x, y, kind,
                     escape_markup(text));
}

Frame frame_for(const Plot& plot, double top) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : plot.series) {
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      for (const auto& value : {point.y, point.low, point.high}) {
        if (value) ys.push_back(*value);
      }
    }
  }
  for (const Reference& reference : plot.references) {
    ys.insert(ys.end(), {reference.from, reference.to.value_or(reference.from)});
  }
  Frame frame{.x = Ruler(plot.x, xs), .y = Ruler(plot.y, ys), .top = top, .height = frame_height};
  double widest = 28;
  for (const Tick& tick : frame.y.ticks()) {
    widest = std::max(widest, text_width(fitted(tick.label, 100)));
  }
  frame.left = widest + 28;
  frame.width = image_width - frame.left - 16;
  return frame;
}

std::string draw_axes(const Plot& plot, const Frame& frame) {
  const double bottom = frame.top + frame.height;
  std::string out;
  std::string grid;
  for (const Tick& tick : frame.y.ticks()) {
    grid += fmt::format("M{:.1f} {:.1f}h{:.1f}", frame.left, frame.down(tick.value), frame.width);
    out += text_element(frame.left - 6, frame.down(tick.value) + 4, "end", fitted(tick.label, 100));
  }
  std::string axis = fmt::format("M{:.1f} {:.1f}h{:.1f}", frame.left, bottom, frame.width);
  const double slot = frame.width / std::max(1.0, static_cast<double>(frame.x.ticks().size()));
  double free_from = 0;
  for (const Tick& tick : frame.x.ticks()) {
    const double x = frame.across(tick.value);
    const std::string label = plot.x.categories.empty() ? tick.label : fitted(tick.label, slot);
    const double half = text_width(label) / 2;
    axis += fmt::format("M{:.1f} {:.1f}v4", x, bottom);
    if (x - half < free_from || x + half > image_width) continue;
    out += text_element(x, bottom + 18, "middle", label);
    free_from = x + half + (plot.x.categories.empty() ? 6 : -1);
  }
  out += text_element(frame.left + (frame.width / 2), bottom + 37, "middle",
                      fitted(plot.x.label, frame.width));
  out +=
      "<g transform=\"rotate(-90)\">" + text_element(-frame.top - (frame.height / 2), 13, "middle",
                                                     fitted(plot.y.label, frame.height + 16));
  return out + fmt::format("</g><path class=\"grid\" d=\"{}\"/><path class=\"axis\" d=\"{}\"/>\n",
                           grid, axis);
}

std::string level_element(const Reference& reference, double left, double width, double from,
                          double to) {
  if (!reference.to) {
    return fmt::format("<path class=\"level\" d=\"M{:.1f} {:.1f}h{:.1f}\"/>\n", left,
                       (from + to) / 2, width);
  }
  return fmt::format("<path class=\"range\" d=\"M{0:.1f} {1:.1f}h{2:.1f}V{3:.1f}H{0:.1f}z\"/>\n",
                     left, from, width, to);
}

// Entries flow from left to right; `y` ends on the last row.
std::string draw_legend(const Plot& plot, double& y) {
  std::string out;
  double x = image_width;
  const auto add = [&](const std::string& name, const auto& swatch) {
    if (name.empty()) return;
    const std::string label = fitted(name, 200);
    if (x + 20 + text_width(label) > image_width) {
      x = 2;
      y += line_height;
    }
    out += swatch() + text_element(x + 20, y, "start", label);
    x += 32 + text_width(label);
  };
  for (const Series& series : plot.series) {
    add(series.name, [&] { return draw_swatch(series, x + 7, y - 4); });
  }
  for (const Reference& reference : plot.references) {
    add(reference.name, [&] { return level_element(reference, x, 14, y - 9, y + 1); });
  }
  return out;
}

std::string draw_plot(const Plot& plot, bool stand_alone) {
  double y = stand_alone ? 20 : 0;
  std::string body = draw_legend(plot, y);
  const Frame frame = frame_for(plot, y + 16);
  body += draw_axes(plot, frame);
  for (const Reference& reference : plot.references) {
    const double to = reference.to.value_or(reference.from);
    if (std::isnan(reference.from) || std::isnan(to)) continue;
    body += level_element(reference, frame.left, frame.width, frame.down(reference.from),
                          frame.down(to));
  }
  std::string marks;
  for (const Series& series : plot.series) marks += draw_series(series, frame);
  if (marks.empty()) {
    marks = text_element(frame.left + (frame.width / 2), frame.top + 90, "middle", "no data");
  }
  const double height = frame.top + frame.height + 44;
  std::string out = fmt::format(
      R"(<svg {0}class="plot" role="img" width="{1}" height="{2}" viewBox="0 0 {1} {2}">)"
      "<title>{3}</title><desc>{4}</desc>\n",
      stand_alone ? R"(xmlns="http://www.w3.org/2000/svg" )" : "", image_width, height,
      escape_markup(plot.title), escape_markup(plot.caption));
  if (stand_alone) {
    out += fmt::format("<style>{}</style><rect class=\"paper\" width=\"{}\" height=\"{}\"/>\n",
                       plot_style(), image_width, height);
    out += text_element(2, 16, "title", fitted(plot.title, image_width * 0.9));
  }
  return out + body + marks + "</svg>\n";
}

}  // namespace

// The colours are Okabe and Ito's, which stay distinct in the common kinds of colour blindness.
// The CSS uses no variables, since image tools often lack them.
std::string_view plot_style() {
  return R"(
.plot{font:13px system-ui,sans-serif;color:#1b1f24}.plot .paper{fill:#fff}
.plot text{fill:#59626d}.plot .title{fill:currentColor;font-weight:600}
.plot .middle{text-anchor:middle}.plot .end{text-anchor:end}
.plot path{fill:none}.plot .grid{stroke:#888;stroke-opacity:.2}.plot .axis{stroke:#888}
.plot .level{stroke:currentColor;stroke-opacity:.7;stroke-dasharray:4 3}
.plot .range{fill:#888;fill-opacity:.22}
.plot .line,.plot .bar{stroke:currentColor;stroke-width:1.8;stroke-linejoin:round}
.plot .marker,.plot .dots,.plot .band{fill:currentColor}
.plot .dots{fill-opacity:.7}.plot .band{fill-opacity:.22}
.s0{color:#0072b2}.s1{color:#d55e00}.s2{color:#009e73}.s3{color:#cc79a7}.s4{color:#e69f00}
.s5{color:#56b4e9}.line.s2,.line.s5{stroke-dasharray:7 2}.line.s3,.line.s4{stroke-dasharray:2 2}
@media(prefers-color-scheme:dark){.plot{color:#e6e9ed}.plot .paper{fill:#12161c}
.plot text{fill:#a0a9b4}.s0{color:#56b4e9}.s1{color:#f0853a}.s2{color:#1fbf92}.s5{color:#f0e442}}
)";
}

std::string inline_svg(const Plot& plot) { return draw_plot(plot, false); }

std::string render_svg(const Plot& plot) { return draw_plot(plot, true); }

}  // namespace assay::report

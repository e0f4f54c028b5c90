#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "experiment/view/cases.hpp"
#include "experiment/view/rows.hpp"
#include "experiment/view/view.hpp"
#include "experiment/view/wording.hpp"
#include "report/numbers.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t most_curve_plots = 12;
constexpr std::size_t most_error_bars = 48;  // any more would touch
constexpr std::size_t most_named_columns = 4;

report::Axis curve_axis(const Design& design, const Curve& curve) {
  if (curve.sized) return {.label = "size", .log = true, .bytes = true};
  if (curve.rows.size() > most_named_columns)
    return {.label = "case, in the table's order", .whole_numbers = true};
  report::Axis axis{.label = "case"};
  for (const std::size_t row : curve.rows) {
    axis.categories.push_back(design.metrics[row].row.value_or(readers::Case{}).name);
  }
  return axis;
}

// Several arms stand a little apart, so that their bars do not hide one another.
report::Series curve_bars(const Design& design, const Curve& curve, const RowResults& rows) {
  const std::size_t arm = rows.front()->arm;
  const double offset =
      0.5 * ((static_cast<double>(arm) / static_cast<double>(design.arms.size())) - 0.5);
  report::Series bars{design.arms[arm], report::Mark::error_bars, arm};
  double column = curve.rows.size() > most_named_columns ? 0 : -1;
  for (const std::size_t metric : curve.rows) {
    ++column;
    const auto found = std::ranges::lower_bound(rows, metric, {}, &Result::metric);
    if (found == rows.end() || !has_standing(**found) || (*found)->no_ratio) continue;
    const auto bytes =
        static_cast<double>(design.metrics[metric].row.value_or(readers::Case{}).bytes.value_or(0));
    if (curve.sized && bytes == 0) continue;
    bars.points.push_back(interval_point(curve.sized ? bytes * std::exp2(offset) : column + offset,
                                         (*found)->interval));
  }
  return bars;
}

report::Plot curve_plot(const History& history, const Curve& curve,
                        const std::vector<RowResults>& arms) {
  const Design& design = history.design;
  const Result& first = *arms.front().front();
  const auto higher = [&](std::size_t row) { return design.metrics[row].higher_is_better; };
  std::string caption = "Each estimate with its interval; all hold together at " +
                        report::percent(design.confidence) + ".";
  if (std::ranges::all_of(curve.rows, higher)) caption += " Above 1 is better.";
  if (std::ranges::none_of(curve.rows, higher)) caption += " Below 1 is better.";
  report::Plot plot = ratio_plot(design,
                                 scale_prefix(history, first.scale) +
                                     (curve.sized ? "Ratio against size" : "Ratio in each case") +
                                     (curve.name.empty() ? "" : ": " + curve.name),
                                 caption);
  plot.x = curve_axis(design, curve);
  for (const RowResults& rows : arms) {
    report::Series series = curve_bars(design, curve, rows);
    if (curve.sized && series.points.size() * arms.size() > most_error_bars) {
      plot.series.push_back({"", report::Mark::band, series.style, series.points});
      series.mark = report::Mark::line;
    }
    plot.series.push_back(std::move(series));
  }
  return plot;
}

}  // namespace

void add_row_plots(report::Document& document, const History& history,
                   const std::vector<Result>& results) {
  std::map<std::size_t, std::vector<RowResults>> by_scale;
  for (RowResults& rows : tables_of(history, results)) {
    const Result& first = *rows.front();
    if (first.primary && (first.unpaired || has_standing(first)))
      by_scale[first.scale].push_back(std::move(rows));
  }
  if (by_scale.empty()) return;
  document.blocks.emplace_back(report::Heading{"Evidence"});
  const std::vector<Curve> curves = curves_of(history.design, 0);
  std::size_t plots = 0;
  for (const auto& [scale, arms] : by_scale) {
    for (const Curve& curve : curves) {
      if (++plots <= most_curve_plots)
        document.blocks.emplace_back(curve_plot(history, curve, arms));
    }
  }
  if (plots > most_curve_plots) {
    document.blocks.emplace_back(report::Paragraph{fmt::format(
        "The first {} of {} curves are plotted; the tables hold all.", most_curve_plots, plots)});
  }
}

}  // namespace assay::experiment

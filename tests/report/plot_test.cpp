#include <cmath>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "report/render.hpp"
#include "report/ruler.hpp"

namespace assay::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr double endless = std::numeric_limits<double>::infinity();

Plot plot_of_every_mark(const std::vector<Point>& points, bool log = false) {
  Plot plot{.title = "T", .caption = "C", .x = {.log = log}, .y = {.log = log}};
  for (const Mark mark : {Mark::band, Mark::line, Mark::points, Mark::error_bars}) {
    plot.series.push_back({"", mark, 0, points});
  }
  return plot;
}

std::vector<std::string> tick_labels(const Axis& axis, const std::vector<double>& values) {
  const Ruler ruler(axis, values);
  std::vector<std::string> labels;
  for (const Tick& tick : ruler.ticks()) labels.push_back(tick.label);
  return labels;
}

TEST(Ruler, TicksAreRoundAndDistinct) {
  EXPECT_THAT(tick_labels({}, {0, 1}), ElementsAre("0.0", "0.2", "0.4", "0.6", "0.8", "1.0"));
  EXPECT_THAT(tick_labels({.whole_numbers = true}, {1, 3}), ElementsAre("1", "2", "3"));
  EXPECT_THAT(tick_labels({.log = true}, {1, 20}), ElementsAre("1", "2", "5", "10", "20"));
  EXPECT_THAT(tick_labels({.log = true}, {1, 1e3}), ElementsAre("1", "10", "100", "1000"));
  EXPECT_THAT(tick_labels({.log = true}, {0.998, 1.002}),
              ElementsAre("0.998", "0.999", "1.000", "1.001", "1.002"));
}

TEST(Ruler, LogAxisPutsInverseRatiosEquallyFarFromOne) {
  const Ruler ruler({.log = true, .min = 0.25, .max = 4}, {});
  EXPECT_DOUBLE_EQ(ruler.fraction(0.5), 0.25);
  EXPECT_DOUBLE_EQ(ruler.fraction(2), 0.75);
  EXPECT_LT(ruler.fraction(0), 0);
  EXPECT_GT(ruler.fraction(endless), 1);
}

TEST(Svg, StandsAloneWithATitleAndDescription) {
  const std::string image = render_svg(plot_of_every_mark({}));
  EXPECT_THAT(image, testing::StartsWith("<svg xmlns=\"http://www.w3.org/2000/svg\""));
  EXPECT_THAT(image, HasSubstr("<title>T</title><desc>C</desc>"));
  EXPECT_THAT(image, HasSubstr("<style>"));
  EXPECT_THAT(image, HasSubstr("no data"));
}

TEST(Svg, ExtremeAndIdenticalValuesGiveFiniteCoordinates) {
  const std::vector<double> values{0,       -1,       1,       1 + 1e-15, 5e-324,
                                   1.7e308, -1.7e308, endless, -endless,  NAN};
  for (const bool log : {false, true}) {
    for (const double first : values) {
      for (const double second : values) {
        const std::string image = render_svg(plot_of_every_mark(
            {{first, first, first, second}, {second, second, first, second}}, log));
        ASSERT_THAT(image, Not(HasSubstr("nan"))) << first << " " << second;
        ASSERT_THAT(image, Not(HasSubstr("inf"))) << first << " " << second;
      }
    }
  }
}

TEST(Svg, ASinglePointIsDrawnAtTheCentre) {
  EXPECT_THAT(render_svg({.series = {{"", Mark::line, 0, {{3, 7}}}}}),
              testing::ContainsRegex("class=\"marker s0\" d=\"M[0-9.]+ 141.0m"));
}

TEST(Svg, AnUnboundedBarRunsToTheEdgeWithoutACap) {
  const Plot plot{.y = {.min = 0, .max = 3},
                  .series = {{"", Mark::error_bars, 0, {{1, 2, 1, endless}}}}};
  EXPECT_THAT(render_svg(plot),
              testing::ContainsRegex("d=\"M[0-9.]+ 36.0V176.0M[0-9.]+ 176.0h10\""));
}

TEST(Svg, LongSeriesAreThinnedAndKeepTheirOutlier) {
  std::mt19937 random(1);
  std::vector<Point> points;
  for (int i = 0; i < 100'000; ++i) {
    const double y = std::uniform_real_distribution<>(0, 5)(random);
    points.push_back({static_cast<double>(i), y, y - 1, y + 1});
  }
  points[54'321].y = 10;
  Plot plot = plot_of_every_mark(points);
  plot.y = {.min = 0, .max = 10};
  const std::string image = render_svg(plot);
  EXPECT_LT(image.size(), 80'000);
  EXPECT_THAT(image, testing::ContainsRegex("class=\"dots s0\" d=\"[^\"]* 36.0m"));
  EXPECT_THAT(image, testing::ContainsRegex("class=\"line s0\" d=\"[^\"]* 36.0L"));
}

}  // namespace
}  // namespace assay::report

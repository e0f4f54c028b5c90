#include <algorithm>

#include <fmt/format.h>

#include "experiment/view/study.hpp"
#include "report/numbers.hpp"

namespace assay::experiment::study {
namespace {

struct Mark {
  int ranks = 1;
  Estimate estimate;
  std::optional<double> ideal;
};

// The axis counts in multiples of `unit`; the data stay as they were measured.
Figure figure_of(const Study& study, const std::string& name, const std::string& label,
                 const std::vector<Mark>& marks, double unit = 1) {
  const auto drawn = [&](std::optional<double> value) {
    return value ? std::optional(*value / unit) : std::nullopt;
  };
  const auto number = [](std::optional<double> value) {
    return value ? fmt::format("{}", *value) : "";
  };
  const Point& first = study.header.points[0];
  report::Series bars{"measured", report::Mark::error_bars, 0};
  report::Series line{"", report::Mark::line, 0};
  report::Series ideal{"ideal", report::Mark::line, 1};
  Figure figure{.name = name,
                .plot = {.title = fmt::format("{}: {}", study.header.app, label),
                         .caption = fmt::format("The bars are {} intervals.",
                                                report::percent(study.start.confidence)),
                         .x = {first.gpus == first.scale.ranks ? "GPUs" : "ranks", true, true},
                         .y = {label}},
                .data = {.columns = {{"ranks"}, {name}, {"low"}, {"high"}, {"ideal"}}}};
  for (const auto& [ranks, estimate, best] : marks) {
    const auto x = static_cast<double>(ranks);
    bars.points.push_back({x, estimate.value / unit, drawn(estimate.low), drawn(estimate.high)});
    line.points.push_back({x, estimate.value / unit});
    if (best) ideal.points.push_back({x, drawn(best)});
    figure.data.rows.push_back({std::to_string(ranks), number(estimate.value), number(estimate.low),
                                number(estimate.high), number(best)});
  }
  if (!ideal.points.empty()) figure.plot.series.push_back(ideal);
  figure.plot.series.insert(figure.plot.series.end(), {line, bars});
  return figure;
}

}  // namespace

std::vector<Figure> figures_of(const Study& study, const Analysis& analysis) {
  const Header& header = study.header;
  std::vector<Mark> merits;
  std::vector<Mark> speedups;
  std::vector<Mark> efficiencies;
  for (std::size_t index = 0; index < header.points.size(); ++index) {
    const PointResult& result = analysis.points[index];
    const int ranks = header.points[index].scale.ranks;
    if (result.merit)
      merits.push_back({ranks, result.throughput.value_or(*result.merit), result.ideal});
    if (!result.efficiency) continue;
    const double smallest = header.points[*analysis.baseline].scale.ranks;
    speedups.push_back({ranks, *result.speedup, ranks / smallest});
    efficiencies.push_back({ranks, *result.efficiency, 1});
  }
  if (merits.size() < 2 || header.mode == Mode::smoke) return {};

  const bool scales = is_scaling(header);
  const report::Multiple unit = short_unit(
      merits[0].estimate.value, scales ? header.merit.unit : throughput_unit(header.merit));
  const std::string merit = (scales ? header.merit.name : "throughput of replicas") +
                            (unit.name.empty() ? "" : " (" + unit.name + ")");
  if (!scales) return {figure_of(study, "throughput", merit, merits, unit.size)};
  const bool weak = header.mode == Mode::weak;
  std::vector figures{
      figure_of(study, "efficiency", weak ? "weak efficiency" : "strong efficiency", efficiencies),
      figure_of(study, "speedup", weak ? "scaled speed-up" : "speed-up", speedups),
      figure_of(study, "merit", merit, merits, unit.size)};
  figures[0].plot.y.min = 0;
  figures[0].plot.references.push_back(
      {"threshold, " + report::percent(study.start.threshold), study.start.threshold});
  figures[1].plot.y.log = figures[2].plot.y.log = true;
  return figures;
}

}  // namespace assay::experiment::study

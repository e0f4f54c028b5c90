#include <algorithm>

#include <fmt/format.h>

#include "workflow/view/view.hpp"

namespace assay::workflow {
namespace {

// Seconds or minutes, for all of a venue's plots alike.
struct TimeScale {
  double seconds = 1;
  const char* name = "s";
  double longest = 0;  ///< walltime, in that unit
};

TimeScale time_scale_for(const std::vector<BackendSummary>& summaries) {
  double longest = 0;
  for (const BackendSummary& summary : summaries)
    longest = std::max(longest, summary.spreads[0].max);
  return longest < 600 ? TimeScale{1, "s", longest} : TimeScale{60, "min", longest / 60};
}

report::Plot frontier_plot(const std::vector<BackendSummary>& summaries, std::size_t metric,
                           const TimeScale& scale) {
  const CostMetric& load = cost_metrics.at(metric);
  report::Plot plot{fmt::format("Walltime against the {}", load.title),
                    "A dot is a run, and a bar the median and range. No back end beats one on the "
                    "frontier in both.",
                    {.label = load.title, .log = true},
                    {.label = fmt::format("walltime ({})", scale.name), .min = 0}};
  report::Series frontier{"frontier", report::Mark::line};
  for (const BackendSummary& summary : summaries) {
    const auto style = static_cast<std::size_t>(summary.backend);
    const CostSpread& time = summary.spreads[0];
    const report::Point median{summary.spreads[metric].median, time.median / scale.seconds,
                               time.min / scale.seconds, time.max / scale.seconds};
    report::Series dots{"", report::Mark::points, style};
    for (const MeasuredRun* run : summary.runs) {
      dots.points.push_back({load.of(*run), run->walltime() / scale.seconds});
    }
    plot.series.push_back(std::move(dots));
    plot.series.push_back(
        {backend_text(summary.backend), report::Mark::error_bars, style, {median}});
    if (is_on_frontier(summary, summaries, metric)) frontier.points.push_back({median.x, median.y});
  }
  std::ranges::sort(frontier.points, {}, &report::Point::x);
  if (frontier.points.size() > 1) {
    plot.series.insert(plot.series.begin(), std::move(frontier));
  } else {
    const auto best = std::ranges::find_if(
        summaries, [&](const auto& one) { return is_on_frontier(one, summaries, metric); });
    plot.caption += fmt::format(" Here the frontier is {} alone.", backend_text(best->backend));
  }
  return plot;
}

report::Plot cumulative_plot(const std::vector<BackendSummary>& summaries, bool with_root,
                             const TimeScale& scale) {
  report::Plot plot{with_root ? "Total RPCs over time" : "The user's RPCs over time",
                    "A line is a run, drawn straight from one sdiag sample to the next.",
                    {.label = fmt::format("time after t0 ({})", scale.name), .min = 0},
                    {.label = "RPCs so far", .whole_numbers = true, .min = 0}};
  for (const BackendSummary& summary : summaries) {
    for (const MeasuredRun* run : summary.runs) {
      report::Series line{run == summary.runs[0] ? backend_text(summary.backend) : "",
                          report::Mark::line, static_cast<std::size_t>(summary.backend)};
      for (const LoadSample& sample : run->load.series) {
        line.points.push_back({std::max(sample.seconds, 0.0) / scale.seconds,
                               static_cast<double>(sample.user + (with_root ? sample.root : 0))});
      }
      plot.series.push_back(std::move(line));
    }
  }
  return plot;
}

report::Plot timeline_plot(const BackendSummary& summary, const TimeScale& scale) {
  std::vector<const MeasuredRun*> runs = summary.runs;
  std::ranges::sort(runs, {}, &MeasuredRun::walltime);
  const MeasuredRun& run = *runs[(runs.size() - 1) / 2];
  report::Plot plot{
      "Task timeline: " + backend_text(summary.backend),
      fmt::format("Block {}, its run of median walltime, as the workflow manager saw it.",
                  run.record.replicate),
      {.label = fmt::format("time after t0 ({})", scale.name), .min = 0, .max = scale.longest},
      {.label = "task attempts", .whole_numbers = true, .min = 0},
      {{"ended", report::Mark::band},
       {"running", report::Mark::band, 0},
       {"waiting", report::Mark::band, 1},
       {"submitted", report::Mark::line}}};
  for (const TaskTally& tally : run.work.timeline) {
    const double x = tally.seconds / scale.seconds;
    // An attempt that was cancelled in the queue ends without a start.
    const auto ended = static_cast<double>(tally.ended);
    const double started = std::max(ended, static_cast<double>(tally.started));
    const double submitted = std::max(started, static_cast<double>(tally.submitted));
    plot.series[0].points.push_back({x, {}, 0, ended});
    plot.series[1].points.push_back({x, {}, ended, started});
    plot.series[2].points.push_back({x, {}, started, submitted});
    plot.series[3].points.push_back({x, submitted});
  }
  if (!run.work.first_start) {
    plot.series[2].name = "waiting or running";
    plot.series.erase(plot.series.begin() + 1);
  }
  return plot;
}

}  // namespace

std::vector<report::Plot> venue_plots(const std::vector<BackendSummary>& summaries) {
  if (summaries.empty()) return {};
  constexpr std::size_t user_count = 1;
  constexpr std::size_t total_count = 3;
  const TimeScale scale = time_scale_for(summaries);
  std::vector<report::Plot> plots{
      frontier_plot(summaries, user_count, scale), frontier_plot(summaries, total_count, scale),
      cumulative_plot(summaries, false, scale), cumulative_plot(summaries, true, scale)};
  for (const BackendSummary& summary : summaries) plots.push_back(timeline_plot(summary, scale));
  return plots;
}

}  // namespace assay::workflow

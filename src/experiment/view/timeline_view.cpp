#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/view/pipeline.hpp"
#include "experiment/view/timeline.hpp"
#include "experiment/view/view.hpp"
#include "experiment/view/wording.hpp"
#include "report/numbers.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t most_plotted_series = 100;

std::string dash_if_empty(const std::string& text) { return text.empty() ? "-" : text; }

std::string short_commit(const PastFolder& folder) {
  const std::string commit = folder.recorded("Commit");
  const bool is_hash = commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return dash_if_empty(is_hash ? commit.substr(0, 12) : commit);
}

std::vector<report::Column> finding_columns(const std::string& ratio) {
  return {{"verdict"}, {ratio, report::Align::right}, {"interval"}};
}

std::vector<std::string> finding_cells(const PastFolder& folder, const PastResult& result) {
  const bool has_interval = result.interval.low || result.interval.high;
  return {result.finding + (result.finished ? "" : ", unfinished") +
              (result.trips_gate ? ", trips the gate" : ""),
          ratio_text(result.interval, folder.margin),
          (has_interval ? report::percent(folder.confidence) + ": " : "") + result.interval_text};
}

report::Table latest_table(const std::vector<PastSeries>& all) {
  report::Table table{"The latest of each", finding_columns("ratio")};
  table.columns.insert(table.columns.begin(), {{"series"}, {"started"}});
  for (const PastSeries& series : all) {
    const auto [folder, result] = series.points.back();
    base::append(table.rows.emplace_back(std::vector{series.key.name, folder->started}),
                 finding_cells(*folder, *result));
  }
  return table;
}

// Arms of one name may have run anything, so results that differ in their commands say so.
void add_series_table(report::Document& document, const PastSeries& series) {
  const SeriesKey& key = series.key;
  constexpr auto right = report::Align::right;
  report::Table table{.columns = finding_columns(key.baseline ? "ratio" : "efficiency")};
  table.columns.insert(table.columns.begin(), {{"started"}, {"commit"}, {"host"}});
  table.columns.insert(table.columns.end(), {{key.baseline ? "pairs" : "runs", right},
                                             {key.baseline ? key.arm : key.metric, right}});
  if (key.baseline) table.columns.push_back({*key.baseline, right});
  table.columns.push_back({"folder"});
  const auto shown = [&](const std::optional<double>& value) {
    return value ? report::quantity(*value, key.unit) : "-";
  };
  std::map<std::vector<std::string>, std::size_t> numbers;
  report::Facts commands;
  for (const auto& [folder, result] : series.points) {
    auto& row = table.rows.emplace_back(std::vector{
        dash_if_empty(folder->started), short_commit(*folder), dash_if_empty(folder->host())});
    base::append(row, finding_cells(*folder, *result));
    base::append(row, {std::to_string(result->count), shown(result->value)});
    if (key.baseline) row.push_back(shown(result->baseline_value));
    const auto [number, is_new] = numbers.emplace(result->commands, numbers.size() + 1);
    if (is_new) {
      commands.items.emplace_back(fmt::format("commands {}", number->second),
                                  base::join(result->commands, "  |  "));
    }
    base::append(row, {folder->folder, std::to_string(number->second)});
  }
  if (numbers.size() > 1) table.columns.push_back({"commands", right});
  document.blocks.emplace_back(std::move(table));
  if (numbers.size() == 1) return;
  document.blocks.emplace_back(report::Paragraph{
      "These results share their names, but not their commands. If they are different benchmarks, "
      "report them apart, or tell them apart with --names."});
  document.blocks.emplace_back(std::move(commands));
}

void add_series_warnings(report::Document& document, const PastSeries& series) {
  std::vector<std::string> folders;
  for (const auto& [folder, result] : series.points) {
    if (!result->warnings.empty()) folders.push_back(folder->folder);
  }
  if (folders.empty()) return;
  document.blocks.emplace_back(report::Paragraph{
      "Warnings qualify the results in " + base::join(folders, ", ") + "; see their own reports."});
}

// No line joins the points, and only ratios are drawn: nothing was controlled between them.
report::Plot series_plot(const PastSeries& series) {
  const SeriesKey& key = series.key;
  report::Plot plot{
      .title = key.name,
      .caption = "Each point is one experiment with its interval, in the order of the table.",
      .x = {.label = "experiment, in order of time",
            .whole_numbers = true,
            .min = 0.5,
            .max = static_cast<double>(series.points.size()) + 0.5},
      .y = {.label = key.baseline ? "ratio to " + *key.baseline : "efficiency", .log = true},
      .references = {{"", 1}}};
  std::map<std::string, report::Series> by_host;
  double number = 0;
  for (const auto& [folder, result] : series.points) {
    ++number;
    if (!result->interval.ratio) continue;
    const report::Series fresh{folder->host(), report::Mark::error_bars, by_host.size()};
    by_host.emplace(fresh.name, fresh)
        .first->second.points.push_back(interval_point(number, result->interval));
  }
  // A pipeline's runners may each have a name of their own.
  const bool few_hosts = by_host.size() <= 6;
  for (auto& [host, drawn] : by_host) {
    if (!few_hosts) drawn = {"", drawn.mark, 0, drawn.points};
    plot.series.push_back(std::move(drawn));
  }
  return plot;
}

report::Document timeline_document(const Timeline& timeline) {
  const std::vector<PastSeries> all = series_of(timeline);
  const auto folders = in_order_of_time(timeline);
  report::Document document{.title = "Assay: history"};
  auto& blocks = document.blocks;
  blocks.emplace_back(report::Headline{
      "History of " + base::counted(folders.size(), "experiment"),
      dash_if_empty(folders.at(0)->started) + " to " + dash_if_empty(folders.back()->started)});
  blocks.emplace_back(report::Paragraph{std::string(timeline_caveat)});
  for (const LeftOut& left : timeline.left_out)
    blocks.emplace_back(report::Warning{left.sentence()});
  if (all.size() > 1) blocks.emplace_back(latest_table(all));
  if (all.size() > most_plotted_series) {
    blocks.emplace_back(report::Paragraph{
        fmt::format("The HTML report plots the first {} series.", most_plotted_series)});
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    blocks.emplace_back(report::Heading{all[index].key.name, all.size() > 1});
    report::Plot plot = series_plot(all[index]);
    if (index < most_plotted_series && !plot.series.empty()) blocks.emplace_back(std::move(plot));
    add_series_table(document, all[index]);
    add_series_warnings(document, all[index]);
  }
  return document;
}

std::vector<report::TestSuite> timeline_suites(const Timeline& timeline) {
  std::vector<report::TestSuite> suites;
  for (const PastFolder* folder : in_order_of_time(timeline)) suites.push_back(folder->suite);
  for (const LeftOut& left : timeline.left_out) {
    const auto outcome = left.is_fault ? report::TestOutcome::error : report::TestOutcome::skipped;
    suites.push_back({suite_name(left.folder), {}, {{"the results", outcome, left.cause}}});
  }
  return suites;
}

}  // namespace

std::string present_timeline(const Timeline& timeline, const report::Presentation& how) {
  if (how.format == report::Format::json) return timeline_json(timeline);
  if (how.format == report::Format::csv) return timeline_csv(timeline);
  if (how.format == report::Format::junit) return report::render_junit(timeline_suites(timeline));
  return render_document(timeline_document(timeline), how);
}

}  // namespace assay::experiment

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "experiment/analysis/series.hpp"
#include "experiment/view/tuned.hpp"
#include "report/numbers.hpp"
#include "report/strings.hpp"

namespace assay::experiment {
namespace {

// A run against the baseline's median; of a table, the geometric mean over its rows.
std::optional<double> times_the_cost(const Trials& trials, const Costs& costs) {
  double sum = 0;
  double rows = 0;
  for (std::size_t row = 0; row < costs.size(); ++row) {
    const double of_baseline = trials.all()[0].median(row);
    if (!std::isfinite(of_baseline)) continue;
    sum += costs[row] - of_baseline;
    ++rows;
  }
  return rows > 0 && std::isfinite(sum) ? std::optional(std::exp(sum / rows)) : std::nullopt;
}

report::Plot search_plot(const Tuned& tuned) {
  report::Series runs{"each run", report::Mark::points, 0};
  report::Series best{"best so far", report::Mark::line, 1};
  double number = 0;
  double least = HUGE_VAL;
  for (const Pair& block : tuned.history.scales[0].pairs) {
    if (block.runs.size() > 1) continue;
    ++number;
    const Run& run = block.runs[0];
    if (run.failure || tuned.trials.all()[run.arm].failure) continue;
    const auto cost = times_the_cost(tuned.trials, tuned.trials.costs_of(run));
    if (!cost) continue;
    runs.points.push_back({number, cost});
    best.points.push_back({number, least = std::min(least, *cost)});
  }
  return {.title = "The best so far",
          .caption =
              "Lower is better. The best of many noisy readings overstates the gain, which "
              "is why fresh pairs follow.",
          .x = {.label = "run", .whole_numbers = true},
          .y = {.label = "cost ÷ the baseline's", .log = true},
          .series = {runs, best},
          .references = {{"", 1}}};
}

report::Plot effect_plot(const Tuned& tuned, const Effect& effect, double top) {
  const std::string& name = tuned.space.parameters[effect.parameter].name();
  report::Plot plot{
      .title = fmt::format("{}: {:.0f}% of the differences", name, 100 * effect.share),
      .caption = "Each value's average effect, with the other parameters held equal.",
      .x = {.label = name},
      .y = {.label = "cost ÷ the best value's", .log = true, .min = 0.97, .max = top},
      .series = {{.style = 0}}};
  for (const Effect::Bin& bin : effect.bins) {
    plot.series[0].points.push_back(
        {static_cast<double>(plot.x.categories.size()), std::exp(bin.cost)});
    plot.x.categories.push_back(bin.label);
  }
  return plot;
}

report::Table heat_map(const Tuned& tuned, const Effect& down, const Effect& across) {
  const std::string& row_name = tuned.space.parameters[down.parameter].name();
  const std::string& column_name = tuned.space.parameters[across.parameter].name();
  std::map<std::pair<std::size_t, std::size_t>, double> cells;
  for (std::size_t i = 0; i < tuned.measured.size(); ++i) {
    double& least =
        cells.try_emplace({down.bin_of[i], across.bin_of[i] + 1}, HUGE_VAL).first->second;
    least = std::min(least, tuned.measured[i].second);
  }
  const auto [best, worst] = std::ranges::minmax(cells | std::views::values);
  report::Table table{.caption = fmt::format(
                          "{} down, {} across: the best reading in each cell, as a multiple of the "
                          "cost of the best of all. An empty cell was not tried, or failed.",
                          row_name, column_name),
                      .columns = {{row_name + " \\ " + column_name}}};
  for (const Effect::Bin& bin : across.bins)
    table.columns.push_back({bin.label, report::Align::right});
  for (const Effect::Bin& bin : down.bins)
    table.rows.emplace_back(table.columns.size())[0] = bin.label;
  for (const auto& [place, cost] : cells) {
    table.rows[place.first][place.second] = report::significant(std::exp(cost - best)) + "×";
    table.heat[place] = (cost - best) / std::max(worst - best, 0.1);
  }
  return table;
}

}  // namespace

void add_plots(report::Document& document, const Tuned& tuned) {
  if (tuned.measured.empty()) return;
  auto& blocks = document.blocks;
  blocks.emplace_back(report::Heading{"The search"});
  blocks.emplace_back(search_plot(tuned));
  double largest = 0;
  for (const Effect& effect : tuned.effects)
    largest = std::max(largest, std::ranges::max(effect.bins, {}, &Effect::Bin::cost).cost);
  for (const Effect& effect : tuned.effects)
    blocks.emplace_back(effect_plot(tuned, effect, 1.05 * std::exp(1.05 * largest)));
  constexpr std::size_t most_cells = 2500;
  if (tuned.effects.size() > 1 &&
      tuned.effects[0].bins.size() * tuned.effects[1].bins.size() <= most_cells) {
    blocks.emplace_back(report::Heading{"Heat map of the two that matter most"});
    blocks.emplace_back(heat_map(tuned, tuned.effects[0], tuned.effects[1]));
  }
}

}  // namespace assay::experiment

#include "experiment/analysis/noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "experiment/analysis/caveats.hpp"
#include "experiment/analysis/series.hpp"
#include "stats/describe.hpp"
#include "stats/forecast.hpp"

namespace assay::experiment {
namespace {

constexpr std::array noise_effects{0.01, 0.02, 0.05, 0.10};

std::vector<std::string> noise_warnings(const History& history, const Noise& noise,
                                        const std::vector<double>& runs) {
  constexpr std::size_t steady_pairs = 20;
  const Metric& metric = history.design.metrics[noise.metric];
  std::vector<std::string> warnings = history.scales[noise.scale].caveats;
  if (noise.pairs < steady_pairs) {
    warnings.push_back(
        fmt::format("{} pairs give only a rough idea of the noise: take at least {} with --pairs",
                    noise.pairs, steady_pairs));
  }
  if (noise.failures > 0) {
    warnings.push_back(
        fmt::format("{} of {} runs failed: a failed run loses its pair, which adds to the pairs "
                    "needed, so fix the failures first",
                    noise.failures, noise.failures + runs.size()));
  }
  std::vector<double> logs = runs;
  for (double& value : logs) value = std::log(value);
  std::ranges::sort(logs);
  if (!metric.exact && stats::tick(logs) > std::log1p(noise_effects.front())) {
    warnings.emplace_back(
        "timer too coarse for small effects: the values repeat, in steps wider than 1%; print "
        "more digits or lengthen the run");
  }
  if (auto caveat = sample_count_caveat(history, noise.scale, 1, noise.metric)) {
    warnings.push_back(std::move(*caveat));
  }
  if (auto caveat = short_run_caveat(history.scales[noise.scale], metric, noise.median)) {
    warnings.push_back(std::move(*caveat));
  }
  return warnings;
}

std::vector<stats::Pair> noise_values(const History& history, std::size_t scale,
                                      std::size_t metric) {
  return values_in(history.scales[scale], main_series(history.design, 1, metric));
}

std::optional<Noise> noise_at(const History& history, std::size_t scale, std::size_t metric) {
  const std::vector<stats::Pair> values = noise_values(history, scale, metric);
  if (!std::ranges::all_of(values, is_measurable)) return std::nullopt;
  Noise noise{.scale = scale, .unit = unit_of(history.scales[scale], metric), .metric = metric};
  std::vector<double> runs;
  std::size_t complete = 0;
  for (const stats::Pair& pair : values) {
    if (pair.baseline) runs.push_back(*pair.baseline);
    if (pair.arm) runs.push_back(*pair.arm);
    if (pair.baseline || pair.arm) ++noise.pairs;
    if (pair.baseline && pair.arm) ++complete;
  }
  if (complete < fewest_noise_pairs) return std::nullopt;

  noise.failures = 2 * values.size() - runs.size();
  noise.median = stats::median(runs);
  noise.cv = stats::standard_deviation(runs) / stats::mean(runs);
  noise.warnings = noise_warnings(history, noise, runs);
  return noise;
}

void add_pairs_needed(Noise& noise, const History& history, std::size_t rows) {
  const auto needed =
      stats::pairs_to_detect(noise_values(history, noise.scale, noise.metric), noise_effects,
                             test_settings(history.design, noise.metric, rows));
  for (std::size_t i = 0; i < noise_effects.size(); ++i) {
    noise.pairs_needed.push_back({noise_effects[i], needed[i]});
  }
}

}  // namespace

std::vector<Noise> analyse_noise(const History& history) {
  const std::vector<std::size_t> rows = rows_of(history.design, 0);
  std::vector<Noise> all;
  for (std::size_t scale = 0; scale < history.scales.size(); ++scale) {
    std::vector<Noise> found;
    for (const std::size_t row : rows) {
      if (auto noise = noise_at(history, scale, row)) found.push_back(std::move(*noise));
    }
    if (found.empty()) continue;
    // A table goes on until its last row is decided, and the simulation is too dear for every row.
    const auto noisiest = std::ranges::max_element(found, {}, &Noise::cv);
    std::rotate(found.begin(), noisiest, noisiest + 1);
    add_pairs_needed(found.front(), history, rows.size());
    std::ranges::move(found, std::back_inserter(all));
  }
  return all;
}

std::vector<Noise> noisiest_rows(std::vector<Noise> noise) {
  noise.erase(std::ranges::unique(noise, {}, &Noise::scale).begin(), noise.end());
  return noise;
}

}  // namespace assay::experiment

#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "experiment/view/present.hpp"

namespace assay::experiment::samples {

/// Each arm takes its factor times 12 ms, with uniform noise of this relative width.
inline ScaleHistory timed_scale(int ranks, const std::vector<double>& factors, int pairs,
                                double noise) {
  std::mt19937 random(ranks);
  ScaleHistory scale{.scale = Scale{1, ranks}};
  for (int attempt = 1; attempt <= pairs; ++attempt) {
    Pair& pair = scale.pairs.emplace_back(Pair{static_cast<std::uint64_t>(attempt)});
    for (std::size_t arm = 0; arm < factors.size(); ++arm) {
      const double time = 0.012 * factors[arm] * (1 + (noise * ((random() * 0x1p-32) - 0.5)));
      pair.runs.push_back({.arm = arm, .metrics = {{1, time, time, time, time, "s"}}});
    }
    if (random() % 2 == 0) std::ranges::reverse(pair.runs);
  }
  return scale;
}

inline History timed_history(const std::vector<double>& factors, int pairs, double noise) {
  History history{.design = {.metrics = {{"wall"}}},
                  .scales = {timed_scale(2, factors, pairs, noise)},
                  .reproduce = "assay compare -f experiment.toml",
                  .context = {{"host", "node7"}}};
  for (std::size_t arm = 0; arm < factors.size(); ++arm) {
    history.design.arms.emplace_back(1, static_cast<char>('a' + arm));
    history.commands.push_back("./solver --mode " + history.design.arms.back());
  }
  return history;
}

inline void fail_run(Pair& pair, std::size_t arm, Failure failure) {
  *std::ranges::find(pair.runs, arm, &Run::arm) = {.arm = arm, .failure = std::move(failure)};
}

inline std::string shown(const History& history, report::Format format = report::Format::text) {
  return present(history, analyse(history), {.format = format, .folder = "results/x"});
}

}  // namespace assay::experiment::samples

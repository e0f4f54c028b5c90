#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "experiment/model/history.hpp"
#include "support/scenarios.hpp"

// Histories made from plain numbers.
namespace assay::test {

/// A run with one sample of one metric, in seconds. Without a value it failed.
inline experiment::Run run_of(std::size_t arm, std::optional<double> value) {
  if (!value) return {.arm = arm, .failure = experiment::Failure{.cause = "exited with status 1"}};
  return {.arm = arm, .metrics = {{1, *value, *value, *value, *value, "s"}}};
}

inline experiment::Pair pair_of(const stats::Pair& values) {
  experiment::Pair pair{.runs = {run_of(0, values.baseline), run_of(1, values.arm)}};
  if (!values.baseline_first) std::swap(pair.runs[0], pair.runs[1]);
  return pair;
}

/// Arms `a` and `b`, with the metric `time`, which the program prints.
inline experiment::Design two_arm_design() {
  return {.arms = {"a", "b"}, .metrics = {{.name = "time", .pattern = "time (.*)"}}};
}

inline experiment::History history_of(const std::vector<stats::Pair>& values) {
  experiment::History history{.design = two_arm_design(),
                              .scales = {{.scale = experiment::Scale{}}}};
  for (const stats::Pair& pair : values) history.scales[0].pairs.push_back(pair_of(pair));
  return history;
}

inline experiment::History history_of(Noise noise, double effect, std::size_t pairs) {
  return history_of(Scenario(noise, effect, 1).take(pairs));
}

}  // namespace assay::test

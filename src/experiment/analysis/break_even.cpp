#include "experiment/analysis/break_even.hpp"

#include <map>
#include <ranges>

#include "experiment/analysis/series.hpp"

namespace assay::experiment {

std::optional<BreakEven> break_even_of(const History& history, const std::vector<Result>& results) {
  const auto& arm = history.design.offload_arm;
  if (!arm) return std::nullopt;
  const Verdict gain = *arm == 0 ? Verdict::worse : Verdict::better;
  std::map<int, bool> proven;  // by nodes, at every number of ranks
  for (const Result& result : results) {
    const bool idle_row = result.no_ratio && result.stopped != Stopped::unmeasurable &&
                          in_table(history.design, result.metric);
    if (!result.primary || idle_row) continue;
    const int nodes = history.scales[result.scale].scale.value().nodes;
    proven.try_emplace(nodes, true).first->second &= result.verdict == gain;
  }
  if (proven.empty()) return std::nullopt;
  BreakEven found{.largest_nodes = proven.rbegin()->first};
  for (const auto& [nodes, gains] : std::views::reverse(proven)) {
    if (!gains) {
      found.unproven_nodes = nodes;
      break;
    }
    found.from_nodes = nodes;
  }
  return found;
}

}  // namespace assay::experiment

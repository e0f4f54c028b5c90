#include "cli/commands/gate.hpp"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "experiment/analysis/series.hpp"
#include "experiment/view/cases.hpp"

namespace assay::cli {
namespace {

// The first few of a table's many rows.
std::string results_named(const experiment::History& history,
                          const std::vector<const experiment::Result*>& results) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> names;
  for (const experiment::Result* result : results) {
    const auto& row = history.design.metrics[result->metric].row;
    names.push_back(experiment::subject_of(history, *result) +
                    (row ? " (" + experiment::case_label(*row) + ")" : ""));
    if (names.size() == most_named) break;
  }
  const std::size_t more = results.size() - names.size();
  return base::join(names, ", ") + (more > 0 ? " and " + std::to_string(more) + " more" : "");
}

// Such a row has nothing to decide, and trips no gate.
bool is_row_of_zeros(const experiment::History& history, const experiment::Result& result) {
  const auto zeros = [](const auto& spread) {
    return spread && spread->best == 0 && spread->worst == 0;
  };
  return experiment::in_table(history.design, result.metric) && zeros(result.baseline_spread) &&
         zeros(result.arm_spread) && result.stopped != experiment::Stopped::unmeasurable;
}

std::string way_on(const experiment::History& history, const experiment::Result& result) {
  using experiment::Hold;
  if (result.hold == Hold::reduction) return "say with --reduce how a run's samples count";
  if (result.hold == Hold::answers) return "say with --same REGEX which answers must agree";
  if (result.hides_work)
    return "judge the program's own timer with --metric NAME=REGEX, or do more work in each run";
  if (result.no_ratio) return "measure a quantity that is above zero in both arms";
  if (!history.scales[result.scale].scale) return "measure more runs, or let assay compare do so";
  if (history.design.fixed_pairs) return "start anew with more --pairs, or with --max-pairs";
  return fmt::format("run the same command with {} {}; every pair is kept",
                     history.rule.target ? "--target" : "--max-pairs", 2 * history.rule.max_pairs);
}

// For results with this verdict, none of which trips the gate.
void warn_if_gate_is_open(const experiment::History& history,
                          const std::vector<experiment::Result>& results,
                          experiment::Verdict verdict) {
  using experiment::Verdict;
  const experiment::Gate& gate = history.rule.gate;
  const auto name = [](Verdict named) {
    return std::string(experiment::verdict_names[static_cast<std::size_t>(named)]);
  };
  std::vector<std::string> stricter;
  if (gate.regression) stricter.emplace_back("regression");
  for (const Verdict listed : gate.verdicts) stricter.push_back(name(listed));
  if (stricter.empty() || std::ranges::count(gate.verdicts, verdict) > 0) return;
  stricter.push_back(name(verdict));
  std::vector<const experiment::Result*> open;
  for (const experiment::Result& result : results) {
    if (result.primary && result.verdict == verdict && !is_row_of_zeros(history, result))
      open.push_back(&result);
  }
  if (open.empty()) return;
  base::warn("the gate did not decide, and so passes: " + results_named(history, open) +
             (open.size() == 1 ? " is " : " are ") + name(verdict) +
             (verdict == Verdict::worse ? ", but not proved beyond the margin" : "") +
             "; --fail-if " + base::join(stricter, ",") + " would fail in this case");
}

}  // namespace

int gate_status(const experiment::History& history,
                const std::vector<experiment::Result>& results) {
  std::vector<const experiment::Result*> tripped;
  std::vector<const experiment::Result*> open;
  for (const experiment::Result& result : results) {
    if (result.trips_gate) tripped.push_back(&result);
    if (result.gate_undecided) open.push_back(&result);
  }
  if (!tripped.empty()) {
    base::note("--fail-if: the result of " + results_named(history, tripped) + " trips the gate");
    return static_cast<int>(base::Exit::gate);
  }
  if (!open.empty()) {
    base::note("--fail-if: the gate cannot pass, since the result of " +
               results_named(history, open) +
               " may hide a regression\n  to go on: " + way_on(history, *open.front()));
    return static_cast<int>(base::Exit::unfinished);
  }
  warn_if_gate_is_open(history, results, experiment::Verdict::undecided);
  if (history.rule.gate.regression)
    warn_if_gate_is_open(history, results, experiment::Verdict::worse);
  return 0;
}

}  // namespace assay::cli

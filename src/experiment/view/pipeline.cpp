#include "experiment/view/pipeline.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/view/cases.hpp"
#include "experiment/view/view.hpp"
#include "experiment/view/wording.hpp"
#include "report/numbers.hpp"

namespace assay::experiment {
namespace {

using report::TestOutcome;

constexpr std::size_t most_open_headlines = 6;

report::Headline tally_headline(const History& history, const std::vector<Result>& results) {
  std::map<std::string, std::size_t> counts;
  std::size_t all = 0;
  std::size_t tripped = 0;
  for (const Result& result : results) {
    if (!result.primary) continue;
    ++all;
    ++counts[verdict_word(history, result)];
    if (result.trips_gate || result.gate_undecided) ++tripped;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [word, count] : counts) parts.push_back(fmt::format("{} {}", count, word));
  return {tripped > 0 ? fmt::format("The gate fails on {} of {} results", tripped, all)
                      : base::counted(all, "result"),
          base::join(parts, ", ")};
}

// Many verdicts become their tally and the worst few, above a table of all.
void condense_headlines(report::Document& document, const report::Headline& tally) {
  auto& blocks = document.blocks;
  std::vector<report::Headline> headlines;
  for (const report::Block& block : blocks) {
    if (!std::holds_alternative<report::Headline>(block)) break;
    headlines.push_back(std::get<report::Headline>(block));
  }
  if (headlines.size() <= most_open_headlines) return;
  blocks.erase(blocks.begin(), blocks.begin() + std::ssize(headlines));
  std::vector<report::Block> condensed{tally};
  report::Table table{.caption = "Every verdict", .columns = {{"verdict"}, {"evidence"}}};
  for (const report::Headline& headline : headlines) {
    table.rows.push_back({headline.claim, headline.detail});
    if (headline.tone == report::Tone::bad && condensed.size() <= most_open_headlines / 2)
      condensed.emplace_back(headline);
  }
  condensed.emplace_back(std::move(table));
  blocks.insert(blocks.begin(), condensed.begin(), condensed.end());
}

const Failure* latest_failure(const ScaleHistory& scale, std::size_t arm) {
  const Failure* latest = nullptr;
  const auto see = [&](const Run& run) {
    if (run.failure && run.arm == arm) latest = &*run.failure;
  };
  std::ranges::for_each(scale.failed_warmups, see);
  for (const Pair& pair : scale.pairs) std::ranges::for_each(pair.runs, see);
  return latest;
}

// Why the work failed; empty if it did not. A run that fails now and then only loses its pair.
std::string breakdown_of(const History& history, const Result& result) {
  const ScaleHistory& scale = history.scales[result.scale];
  if (result.stopped == Stopped::failures || result.stopped == Stopped::error)
    return scale.halt_cause.empty() ? "stopped by failures" : scale.halt_cause;
  if (result.stopped == Stopped::unfinished) return "";
  const bool baseline_is_lost = result.baseline_failures > 0 && !result.baseline_spread;
  if (!baseline_is_lost && (result.arm_failures == 0 || result.arm_spread)) return "";
  return "every measured run of " + history.design.arms[baseline_is_lost ? 0 : result.arm] +
         " failed";
}

std::string case_detail(const History& history, const Result& result) {
  const ScaleHistory& scale = history.scales[result.scale];
  std::vector<std::string> lines;
  for (const std::size_t arm : {std::size_t{0}, result.arm}) {
    const std::string& name = history.design.arms[arm];
    const auto& spread = arm == 0 ? result.baseline_spread : result.arm_spread;
    lines.push_back(fmt::format(
        "{}: median {}, {}{}", name, spread ? report::quantity(spread->median, result.unit) : "-",
        base::counted(arm == 0 ? result.baseline_failures : result.arm_failures, "failed run"),
        arm < history.commands.size() ? "; " + history.commands[arm] : ""));
    if (const std::string setting = setting_text(history, arm); !setting.empty())
      lines.push_back(fmt::format("{} has: {}", name, setting));
    if (const Failure* failure = latest_failure(scale, arm)) {
      lines.push_back(fmt::format("the last failure of {}: {}{}", name, failure->cause,
                                  failure->log.empty() ? "" : " (" + failure->log + ")"));
    }
  }
  for (const std::string& warning : result.warnings) lines.push_back("warning: " + warning);
  return base::join(lines, "\n");
}

report::TestCase test_case_of(const History& history, const Result& result) {
  const report::Headline headline = verdict_headline(history, result);
  report::TestCase test{result_name(history, result), TestOutcome::passed,
                        headline.claim + ": " + headline.detail, case_detail(history, result)};

  if (const std::string breakdown = breakdown_of(history, result); !breakdown.empty()) {
    test.outcome = TestOutcome::error;
    test.message = breakdown;
  } else if (result.trips_gate) {
    test.outcome = TestOutcome::failure;
    test.message += "; this trips --fail-if";
  } else if (result.gate_undecided) {
    test.outcome = TestOutcome::failure;
    test.message += "; this may hide a regression, so --fail-if does not pass";
  } else if (!has_ended(result.stopped) || result.verdict == Verdict::undecided || result.hold) {
    test.outcome = TestOutcome::skipped;
  }
  return test;
}

}  // namespace

std::string suite_name(const std::string& folder) {
  std::string path = std::filesystem::path(folder).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path.empty() ? "assay" : "assay " + path;
}

std::string result_name(const History& history, const Result& result) {
  const Design& design = history.design;
  const Metric& metric = design.metrics[result.metric];
  const std::string scale = scale_label(history.scales[result.scale]);
  return fmt::format("{} against {}: {}{}{}", design.arms[result.arm], design.arms.front(),
                     metric.name, metric.row ? ", " + case_label(*metric.row) : "",
                     scale.empty() ? "" : ", " + scale);
}

report::Document pull_request_comment(const History& history, const std::vector<Result>& results,
                                      const report::Presentation& how) {
  report::Document document;
  add_summary(document, history, results);
  condense_headlines(document, tally_headline(history, results));
  report::Document record;
  add_record(record, history, how);
  report::Facts facts;
  for (std::size_t arm = 0; arm < history.commands.size(); ++arm)
    facts.items.emplace_back(history.design.arms[arm], history.commands[arm]);
  facts.items.insert(facts.items.end(), history.context.begin(), history.context.end());
  if (!facts.items.empty()) record.blocks.emplace_back(std::move(facts));
  if (record.blocks.empty()) return document;
  document.blocks.emplace_back(report::Heading{"How it ran, and how to repeat it", true});
  document.blocks.insert(document.blocks.end(), record.blocks.begin(), record.blocks.end());
  return document;
}

report::TestSuite test_suite(const History& history, const std::vector<Result>& results,
                             const std::string& folder) {
  report::TestSuite suite{.name = suite_name(folder), .properties = history.context};
  if (!history.reproduce.empty()) suite.properties.emplace_back("Reproduce", history.reproduce);
  for (const Result& result : results) {
    if (result.primary) suite.cases.push_back(test_case_of(history, result));
  }
  // A benchmark's rows are known only once it has run, and an empty suite would read as a success.
  if (!suite.cases.empty()) return suite;
  const ScaleHistory& scale = history.scales.at(0);
  const bool broke = scale.halt == Halt::failures || scale.halt == Halt::error;
  suite.cases.push_back({"the comparison", broke ? TestOutcome::error : TestOutcome::skipped,
                         scale.halt ? scale.halt_cause : "nothing has been measured"});
  return suite;
}

}  // namespace assay::experiment

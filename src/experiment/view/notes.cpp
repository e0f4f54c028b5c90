#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/view/view.hpp"
#include "experiment/view/wording.hpp"
#include "report/numbers.hpp"

namespace assay::experiment {
namespace {

// Sentences in the order first met, each with the results that it is about.
class Remarks {
 public:
  void add(const std::string& text, const std::string& place) {
    if (text.empty()) return;
    auto found = std::ranges::find(remarks_, text, &Remark::text);
    if (found == remarks_.end()) found = remarks_.insert(found, {text, {}});
    if (!place.empty() && std::ranges::count(found->places, place) == 0) {
      found->places.push_back(place);
    }
  }

  bool has(const std::string& text) const {
    return std::ranges::count(remarks_, text, &Remark::text) > 0;
  }

  /// A sentence names its results, unless it is about `all` of them.
  std::vector<std::string> sentences(const std::vector<std::string>& all) const {
    std::vector<std::string> said;
    for (const auto& [text, places] : remarks_) {
      const bool general = places.empty() || places == all;
      said.push_back(general ? text : "(" + base::join(places, "; ") + ") " + text);
    }
    return said;
  }

 private:
  struct Remark {
    std::string text;
    std::vector<std::string> places;
  };
  std::vector<Remark> remarks_;
};

std::string place_of_result(const History& history, const Result& result, bool with_metric = true) {
  std::vector<std::string> parts;
  if (history.scales.size() > 1) parts.push_back(scale_label(history.scales[result.scale]));
  if (history.design.arms.size() > 2) parts.push_back(history.design.arms[result.arm]);
  if (!result.primary && with_metric) parts.push_back(metric_label(history, result));
  return base::join(parts, ", ");
}

std::vector<std::string> primary_places(const History& history,
                                        const std::vector<Result>& results) {
  std::vector<std::string> places;
  for (const Result& result : results) {
    if (result.primary) places.push_back(place_of_result(history, result));
  }
  return places;
}

std::string ruled_out_note(const History& history, const Result& result) {
  std::vector<std::string> parts;
  for (const bool above : {false, true}) {
    const auto& end = above ? result.interval.high : result.interval.low;
    if (!end) continue;
    const double bound = above ? std::max(*end, 1.0) : std::min(*end, 1.0);
    const double percent = percent_from_one(bound, true);
    if (!above && percent >= 100) continue;
    parts.push_back(
        fmt::format("{} by more than {:g}%", direction_word(history, result, above), percent));
  }
  return parts.empty() ? "Nothing is ruled out." : "Ruled out: " + base::join(parts, ", or ") + ".";
}

std::string next_step_note(const History& history, const Result& result) {
  if (history.design.fixed_pairs) {
    if (result.stopped == Stopped::data) return "";
    return result.stopped == Stopped::fixed
               ? "A fixed number of pairs is judged once and never extended: start anew with more."
               : "A fixed number of pairs is judged only after the last.";
  }
  std::string forecast;
  if (result.forecast) {
    forecast = fmt::format("A verdict is likely at about {} pairs in all ({} if unlucky). ",
                           result.forecast->likely, result.forecast->pessimistic);
  }
  if (result.stopped == Stopped::data) return forecast + "Add pairs to the table to go on.";
  const auto cap = static_cast<std::uint64_t>(history.rule.max_pairs);
  if (result.stopped == Stopped::cap || (result.forecast && result.forecast->likely > cap)) {
    return forecast + fmt::format("Raise {} above {} to go on; every pair is kept.",
                                  history.rule.target ? "--target" : "--max-pairs", cap);
  }
  return std::string(base::trim(forecast));
}

void note_verdict(Remarks& notes, const History& history, const Result& result) {
  const std::string place = place_of_result(history, result);
  if (result.stopped == Stopped::unfinished) {
    notes.add("Unfinished: unless it is still running, the same command resumes it.", place);
  }
  if (!has_standing(result)) return;
  if (result.verdict == Verdict::undecided) {
    // The interval is narrower than the timer can see, and more pairs would not help.
    if (result.timer_too_coarse) return;
    const bool looked = !history.design.fixed_pairs || result.stopped == Stopped::fixed;
    if (looked) notes.add(ruled_out_note(history, result), place);
    notes.add(next_step_note(history, result), place);
    return;
  }
  if (result.verdict == Verdict::equivalent) {
    notes.add("Equivalent means that a typical pair differs by less than " +
                  report::percent(history.design.margin) + " (see --margin).",
              "");
  } else if (result.stopped == Stopped::decided && !history.rule.precision) {
    notes.add(history.scales[result.scale].scale
                  ? "An early stop proves direction, not size: --precision narrows the interval."
                  : "A verdict proves direction, not size: more pairs narrow the interval.",
              "");
  }
  if (result.stopped == Stopped::cap && (history.rule.precision || history.rule.gate.regression)) {
    notes.add(fmt::format("The interval is wider than was asked for: raise {} to go on.",
                          history.rule.target ? "--target" : "--max-pairs"),
              place);
  }
}

std::string halt_sentence(const ScaleHistory& scale) {
  const std::string cause = scale.halt_cause.empty() ? "" : " (" + scale.halt_cause + ")";
  const std::string resume = ". The same command resumes it.";
  switch (*scale.halt) {
    case Halt::failures:
      return "Stopped by repeated failures" + cause + ".";
    case Halt::disagreement:
      return "Stopped for good" + cause + ".";
    case Halt::error:
      return "Stopped by an error" + cause + ".";
    case Halt::interrupted:
      return "Interrupted" + cause + resume;
    case Halt::time:
      return "Out of time" + cause + resume;
    case Halt::budget:
      return "Out of budget" + cause + resume;
  }
  return "";
}

}  // namespace

void add_halts(report::Document& document, const History& history) {
  for (std::size_t scale = 0; scale < history.scales.size(); ++scale) {
    if (!history.scales[scale].halt) continue;
    document.blocks.emplace_back(
        report::Warning{scale_prefix(history, scale) + halt_sentence(history.scales[scale])});
  }
}

std::vector<std::string> warnings_of(const History& history, const std::vector<Result>& results) {
  Remarks warnings;
  for (const Result& result : results) {
    if (!result.primary) continue;
    for (const std::string& warning : result.warnings) {
      warnings.add(warning, place_of_result(history, result));
    }
  }
  const Remarks of_primaries = warnings;
  for (const Result* result : secondary_shown(results)) {
    const std::string& metric = history.design.metrics[result->metric].name;
    for (const std::string& warning : result->warnings) {
      if (of_primaries.has(warning)) continue;
      const bool names_its_metric = warning.starts_with(metric + " ");
      warnings.add(warning, place_of_result(history, *result, !names_its_metric));
    }
  }
  return warnings.sentences(primary_places(history, results));
}

void add_notes(report::Document& document, const History& history,
               const std::vector<Result>& results) {
  Remarks notes;
  Remarks gate;
  for (const Result& result : results) {
    if (!result.primary) continue;
    note_verdict(notes, history, result);
    if (result.trips_gate) {
      gate.add("This result trips the --fail-if gate.", place_of_result(history, result));
    }
  }
  const std::vector<std::string> all = primary_places(history, results);
  auto& blocks = document.blocks;
  for (const std::string& note : notes.sentences(all)) blocks.emplace_back(report::Paragraph{note});
  add_halts(document, history);
  std::vector<std::string> warnings = gate.sentences(all);
  base::append(warnings, warnings_of(history, results));
  for (const std::string& warning : warnings) blocks.emplace_back(report::Warning{warning});
}

}  // namespace assay::experiment

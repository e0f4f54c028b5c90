#include "cli/output.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <nlohmann/json.hpp>

#include "base/console.hpp"
#include "base/text.hpp"
#include "experiment/analysis/series.hpp"
#include "experiment/run/compare.hpp"
#include "experiment/view/cases.hpp"

namespace assay::cli {
namespace {

std::string json_text(const nlohmann::ordered_json& object) {
  return object.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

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

void print_with_warnings(const std::string& report, const std::vector<std::string>& warnings,
                         const experiment::Presentation& how) {
  print(report);
  if (how.format == experiment::Format::text && base::is_terminal(STDOUT_FILENO)) return;
  for (const std::string& warning : warnings) base::warn(warning);
}

void print(std::string_view text) {
  base::clear_live_line();
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
  // A reader that has seen enough, or a terminal that has gone, wants no more.
  if ((!written || std::fflush(stdout) != 0) && errno != EPIPE && errno != EIO) {
    throw base::system_error("cannot write the result to stdout");
  }
}

void print_report(const experiment::History& history,
                  const std::vector<experiment::Result>& results,
                  const experiment::Presentation& how) {
  print_with_warnings(present(history, results, how), warnings_of(history, results), how);
}

void print_report(const experiment::Stored& stored, const experiment::Presentation& how) {
  const experiment::History& history = stored.history;
  if (stored.purpose == experiment::Purpose::noise) {
    refuse_junit(how, "a measurement of noise");
    const auto noise = analyse_noise(history);
    print_with_warnings(present_noise(history, noise, how), warnings_of(history, noise), how);
  } else {
    print_report(history, analyse(history), how);
  }
}

void print_error(const base::Error& error, bool json) {
  base::note(std::string("error: ") + error.what() + "\n  fix: " + error.fix());
  if (!json) return;
  nlohmann::ordered_json object{{"schema", "assay.error/1"},
                                {"exit", error.exit_code()},
                                {"message", base::printable(error.what())},
                                {"fix", base::printable(error.fix())}};
  for (const auto& [name, text] : error.fields())
    object[name] = nlohmann::ordered_json::parse(text);
  std::fputs(json_text(object).c_str(), stdout);
}

void print_dry_run(const std::vector<std::string>& lines, bool json) {
  print(json ? json_text({{"schema", "assay.dry-run/1"}, {"commands", lines}})
             : base::join(lines, "\n") + "\n");
}

base::OptionGroup format_options() {
  return {
      "Output",
      {{"format", base::Arity::one, "FORMAT", "text, json, csv, markdown, html or junit", "text"}}};
}

experiment::Presentation presentation_for(const Arguments& arguments, const std::string& folder) {
  using experiment::Format;
  const base::Settings settings{{arguments.flags, base::variable_layer({format_options()}),
                                 base::default_layer({format_options()})}};
  const auto format = settings.at("format").choice<Format>(experiment::format_names);
  if (arguments.json && format != Format::json && arguments.flags.contains("format")) {
    throw settings.at("format").wrong("cannot go with --json", "leave out one of the two");
  }
  return {arguments.json ? Format::json : format, base::wants_colour(STDOUT_FILENO), folder};
}

void refuse_junit(const experiment::Presentation& how, std::string_view subject) {
  if (how.format != experiment::Format::junit) return;
  throw base::usage_error(
      "--format junit lists results that pass or fail, and " + std::string(subject) + " has none",
      "use text, json, csv, markdown or html; junit is for compare, analyze and scale");
}

int gate_status(const experiment::History& history,
                const std::vector<experiment::Result>& results) {
  std::vector<const experiment::Result*> tripped;
  for (const experiment::Result& result : results) {
    if (result.trips_gate) tripped.push_back(&result);
  }
  if (!tripped.empty()) {
    base::note("--fail-if: the result of " + results_named(history, tripped) + " trips the gate");
    return static_cast<int>(base::Exit::gate);
  }
  if (!gate_applies(history)) return 0;
  warn_if_gate_is_open(history, results, experiment::Verdict::undecided);
  if (history.rule.gate.regression)
    warn_if_gate_is_open(history, results, experiment::Verdict::worse);
  return 0;
}

}  // namespace assay::cli

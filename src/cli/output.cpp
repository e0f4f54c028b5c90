#include "cli/output.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <nlohmann/json.hpp>

#include "base/console.hpp"
#include "base/text.hpp"
#include "experiment/run/compare.hpp"

namespace assay::cli {
namespace {

std::string json_text(const nlohmann::ordered_json& object) {
  return object.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

// For a result that does not trip the gate.
void warn_if_gate_is_open(const experiment::History& history, const experiment::Result& result) {
  using experiment::Verdict;
  const experiment::Gate& gate = history.rule.gate;
  const bool undecided = result.verdict == Verdict::undecided;
  const bool may_regress = gate.regression && result.verdict == Verdict::worse;
  const auto name = [](Verdict verdict) {
    return std::string(experiment::verdict_names[static_cast<std::size_t>(verdict)]);
  };
  std::vector<std::string> stricter;
  if (gate.regression) stricter.emplace_back("regression");
  for (const Verdict verdict : gate.verdicts) stricter.push_back(name(verdict));
  if (stricter.empty() || !(undecided || may_regress)) return;
  if (std::ranges::count(gate.verdicts, result.verdict) > 0) return;
  stricter.push_back(name(result.verdict));
  base::warn("the gate did not decide, and so passes: " + experiment::subject_of(history, result) +
             (undecided ? " is undecided" : " is worse, but not proved beyond the margin") +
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
  return {"Output",
          {{"format", base::Arity::one, "FORMAT", "text, json, csv, markdown or html", "text"}}};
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

int gate_status(const experiment::History& history,
                const std::vector<experiment::Result>& results) {
  for (const experiment::Result& result : results) {
    if (!result.trips_gate) continue;
    base::note("--fail-if: the result of " + history.design.arms[result.arm] + " trips the gate");
    return static_cast<int>(base::Exit::gate);
  }
  for (const experiment::Result& result : results) {
    if (result.primary) warn_if_gate_is_open(history, result);
  }
  return 0;
}

}  // namespace assay::cli

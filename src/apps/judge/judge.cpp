#include "apps/judge/judge.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "apps/judge/reading.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "readers/number.hpp"

namespace assay::apps {
namespace {

/// What one check says of one run.
struct Finding {
  enum class Kind : std::uint8_t {
    holds,
    left_out,     ///< its `unless` matched
    collected,    ///< the numbers of an `agrees` check
    condemned,    ///< wrong, even if the run did not finish: NaN, or a forbidden line
    incomplete,   ///< what it needs is missing, repeated or cut short
    off,          ///< a number is out of its bounds
    unconfirmed,  ///< the program or a script did not approve
  };
  Kind kind = Kind::holds;
  std::string why;  ///< without the check's name
  std::vector<double> numbers;
};

constexpr base::Seconds check_script_timeout{600};

Finding unless_amiss(std::optional<std::string> amiss) {
  return amiss ? Finding{.kind = Finding::Kind::off, .why = std::move(*amiss)} : Finding{};
}

Finding examine_says(const Check& check, const Evidence& evidence) {
  const Reading reading = read_matches(check.source, evidence);
  if (reading.flaw == Reading::Flaw::none) return {};
  const bool verdict = reading.flaw == Reading::Flaw::missing && check.proves;
  return {.kind = verdict ? Finding::Kind::unconfirmed : Finding::Kind::incomplete,
          .why = reading.why};
}

Finding examine_never(const Check& check, const Evidence& evidence) {
  const Reading reading =
      read_matches({check.source.pattern, check.source.file, Pick::first}, evidence);
  if (reading.flaw == Reading::Flaw::missing) return {};
  const bool found = reading.flaw == Reading::Flaw::none;
  return {.kind = found ? Finding::Kind::condemned : Finding::Kind::incomplete, .why = reading.why};
}

Finding examine_script(const Check& check, const Evidence& evidence) {
  const base::Command command{
      .argv = check.command,
      .variables = {{"ASSAY_RUN_OUTPUT", std::filesystem::absolute(evidence.output).string()}},
      .folder = evidence.folder};
  const std::string shown = base::printable(base::quote_all(check.command));
  if (check.command.empty() || !base::find_program(check.command.front(), command)) {
    return {.kind = Finding::Kind::incomplete, .why = "there is no program to run for " + shown};
  }
  const auto [ending, out, err] = base::capture(command, {.timeout = check_script_timeout});
  if (ending.succeeded()) return {};
  std::string why = shown + " " + base::describe(ending);
  const std::string_view said = base::trim(base::trim(err).empty() ? out : err);
  if (!said.empty()) why += ": " + readers::excerpt(said.substr(said.rfind('\n') + 1), 200);
  // From 126 up, a shell reports that something could not be run, or was killed.
  const bool verdict = !ending.timed_out && ending.status() < 126;
  return {.kind = verdict ? Finding::Kind::unconfirmed : Finding::Kind::incomplete, .why = why};
}

// How `numbers` differ from `expected` by more than the check's tolerance, if they do.
std::optional<std::string> difference(const Check& check, const std::vector<double>& numbers,
                                      const std::vector<double>& expected) {
  if (numbers.size() != expected.size()) {
    return fmt::format("{} in place of the {}", base::counted(numbers.size(), "number"),
                       expected.size());
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double allowed = std::max(check.absolute, check.relative * std::abs(expected[i]));
    if (std::isfinite(expected[i]) && std::abs(numbers[i] - expected[i]) <= allowed) continue;
    return fmt::format("{}{} is more than {:.3g} from the {}",
                       numbers.size() > 1 ? fmt::format("number {}: ", i + 1) : "", numbers[i],
                       allowed, expected[i]);
  }
  return std::nullopt;
}

std::optional<std::string> out_of_bounds(const Check& check, const std::vector<double>& numbers) {
  for (const double number : numbers) {
    if (check.least && !(number >= *check.least)) {
      return fmt::format("{} is under {}", number, *check.least);
    }
    if (check.most && !(number <= *check.most)) {
      return fmt::format("{} is over {}", number, *check.most);
    }
  }
  return std::nullopt;
}

// Each group is a quantity of its own.
Finding examine_conserved(const Check& check, const Reading& reading) {
  const std::vector<double>& all = reading.numbers;
  if (reading.matches < 2 || all.size() % reading.matches != 0) {
    return {.kind = Finding::Kind::incomplete,
            .why = reading.why + " has no later match of the same shape to compare with"};
  }
  const auto width = static_cast<std::ptrdiff_t>(all.size() / reading.matches);
  const auto drift =
      difference(check, {all.end() - width, all.end()}, {all.begin(), all.begin() + width});
  return drift ? unless_amiss(*drift + " at the start") : Finding{};
}

Finding examine_numbers(const Check& check, const Evidence& evidence) {
  Source source = check.source;
  if (check.kind == CheckKind::conserved) source.pick = Pick::all;
  const Reading reading = read_numbers(source, evidence);
  if (reading.flaw != Reading::Flaw::none) {
    const bool nan = reading.flaw == Reading::Flaw::not_finite;
    return {.kind = nan ? Finding::Kind::condemned : Finding::Kind::incomplete, .why = reading.why};
  }
  if (check.kind == CheckKind::bound) return unless_amiss(out_of_bounds(check, reading.numbers));
  if (check.kind == CheckKind::conserved) return examine_conserved(check, reading);
  if (check.kind == CheckKind::agrees) {
    return {.kind = Finding::Kind::collected, .numbers = reading.numbers};
  }
  return unless_amiss(difference(check, reading.numbers, check.values));
}

Finding examine(const Check& check, const Evidence& evidence) {
  if (!check.unless.empty()) {
    const Reading reason = read_matches({check.unless, check.source.file, Pick::first}, evidence);
    if (reason.flaw == Reading::Flaw::none) {
      return {.kind = Finding::Kind::left_out, .why = reason.why};
    }
  }
  if (check.kind == CheckKind::says) return examine_says(check, evidence);
  if (check.kind == CheckKind::never) return examine_never(check, evidence);
  if (check.kind == CheckKind::script) return examine_script(check, evidence);
  Finding finding = examine_numbers(check, evidence);
  if (check.kind == CheckKind::reference && finding.kind == Finding::Kind::off) {
    finding.why += " of the reference";
  }
  return finding;
}

// An empty output lacks every forbidden line, and any number keeps a bound that has no ends.
bool can_prove(const Check& check) {
  const bool boundless = check.kind == CheckKind::bound && !check.least && !check.most;
  return check.proves && check.kind != CheckKind::never && !boundless;
}

bool ended_well(const JudgeRules& rules, const Evidence& evidence) {
  return evidence.status == 0 || std::ranges::any_of(rules.excuses, [&](const Excuse& excuse) {
           return excuse.status == evidence.status &&
                  read_matches({excuse.pattern, "", Pick::first}, evidence).flaw ==
                      Reading::Flaw::none;
         });
}

// The figure of merit alone: a failed run, or an unchecked one with its value.
Judgement judge_merit(const JudgeRules& rules, const Evidence& evidence) {
  const auto refused = [&](const std::string& cause) {
    return Judgement{.why = (rules.merit ? "figure of merit: " : "elapsed time: ") + cause};
  };
  double value = evidence.seconds;
  if (rules.merit) {
    const Reading reading = read_numbers(*rules.merit, evidence);
    if (reading.flaw != Reading::Flaw::none) return refused(reading.why);
    if (reading.numbers.size() != 1) {
      return refused(fmt::format("the pattern gives {} numbers, not one", reading.numbers.size()));
    }
    value = reading.numbers.front();
  }
  if (const auto fault = readers::check_sample(value, fmt::format("{}", value))) {
    return refused(fault->cause + "; " + fault->fix);
  }
  return {.state = CheckState::unchecked, .value = value};
}

// What the checks found, by kind, each under its name.
struct Findings {
  std::map<Finding::Kind, std::vector<std::string>> notes;
  std::vector<std::string> proofs;
  Answers answers;

  std::string of(Finding::Kind kind) const {
    const auto found = notes.find(kind);
    return found == notes.end() ? "" : base::join(found->second, "; ");
  }
};

Findings examine_all(const JudgeRules& rules, const Evidence& evidence) {
  Findings all;
  for (const Check& check : rules.checks) {
    Finding finding = examine(check, evidence);
    all.notes[finding.kind].push_back(check.name + ": " + finding.why);
    if (finding.kind == Finding::Kind::holds && can_prove(check)) all.proofs.push_back(check.name);
    if (finding.kind == Finding::Kind::collected) {
      all.answers[check.name] = std::move(finding.numbers);
    }
  }
  return all;
}

}  // namespace

Judgement judge(const JudgeRules& rules, const Evidence& evidence) {
  using Kind = Finding::Kind;
  Findings found = examine_all(rules, evidence);
  Judgement run = judge_merit(rules, evidence);
  const std::string status =
      ended_well(rules, evidence) ? "" : fmt::format("it exited with status {}", evidence.status);
  const std::string lacking = run.value ? found.of(Kind::incomplete) : run.why;

  // The first that applies. The numbers of a run that broke off are no answer, right or wrong.
  const std::array<std::pair<CheckState, std::string>, 5> faults{{
      {CheckState::wrong, found.of(Kind::condemned)},
      {CheckState::failed, lacking.empty() || status.empty() ? lacking : status + "; " + lacking},
      {CheckState::wrong, found.of(Kind::off)},
      {CheckState::failed, status},
      {CheckState::wrong, found.of(Kind::unconfirmed)},
  }};
  for (const auto& [state, why] : faults) {
    if (!why.empty()) return {.state = state, .why = why};
  }
  run.answers = std::move(found.answers);
  if (!found.proofs.empty()) {
    run.state = CheckState::passed;
    run.why = base::join(found.proofs, "; ");
    return run;
  }
  run.why = "nothing proved its answer";
  if (const std::string left = found.of(Kind::left_out); !left.empty()) {
    run.why += " (left out " + left + ")";
  }
  return run;
}

Judgement against(Judgement run, const JudgeRules& rules, const Answers& other,
                  const std::string& other_name) {
  if (!run.is_good()) return run;
  for (const Check& check : rules.checks) {
    const auto own = run.answers.find(check.name);
    const auto theirs = other.find(check.name);
    if (check.kind != CheckKind::agrees || own == run.answers.end() || theirs == other.end()) {
      continue;
    }
    if (const auto amiss = difference(check, own->second, theirs->second)) {
      return {.state = CheckState::wrong,
              .why = fmt::format("{}: {} of {}", check.name, *amiss, other_name)};
    }
    if (!check.proves || own->second.empty()) continue;
    run.why = fmt::format("{}{} as in {}", run.state == CheckState::passed ? run.why + "; " : "",
                          check.name, other_name);
    run.state = CheckState::passed;
  }
  return run;
}

}  // namespace assay::apps

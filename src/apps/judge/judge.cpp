#include "apps/judge/judge.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "apps/judge/finding.hpp"
#include "apps/judge/reading.hpp"
#include "base/text.hpp"
#include "readers/number.hpp"

namespace assay::apps {
namespace {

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

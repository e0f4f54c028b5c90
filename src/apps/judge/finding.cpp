#include "apps/judge/finding.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include <fmt/format.h>

#include "apps/judge/reading.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "readers/number.hpp"

namespace assay::apps {
namespace {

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

}  // namespace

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

}  // namespace assay::apps

#include "apps/judge/line_numbers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/number.hpp"

namespace assay::apps {
namespace {

// Any other unit may scale the number, as in 950ms and 1.2s, so the pattern must spell it.
constexpr std::array<std::string_view, 6> plain_units{"seconds", "secs", "sec", "(s)", "s", "%"};

std::string_view without_plain_unit(std::string_view text) {
  for (const std::string_view unit : plain_units) {
    if (text.ends_with(unit)) return text.substr(0, text.size() - unit.size());
  }
  return text;
}

std::string_view number_text(const readers::Pattern& pattern, std::string_view line,
                             const readers::Match& match, readers::Span capture,
                             std::size_t group) {
  readers::Span span = readers::whole_number(
      line, capture, [&](std::size_t place) { return pattern.spells(line, match, place, group); });
  if (span.end >= match.whole.end) {
    while (span.end < line.size() && readers::is_letter(line[span.end])) ++span.end;
  }
  return span.of(line);
}

}  // namespace

const readers::Pattern& non_finite_pattern() {
  static const readers::Pattern pattern(R"([-+]?\b(?i:nan|inf|infinity)\b|\*{4,})", "NaN");
  return pattern;
}

Reading numbers_in(const readers::Pattern& pattern, std::string_view line,
                   const readers::Match& match) {
  Reading reading;
  std::size_t group = 0;
  std::size_t taken = 0;
  for (const auto& capture : pattern.captures(line, match.whole.begin)) {
    ++group;
    // A group within a number, as in `(\d+(\.\d+)?)`, is no number of its own.
    if (!capture || capture->begin < taken) continue;
    taken = capture->end;
    const std::string_view text = number_text(pattern, line, match, *capture, group);
    if (const auto number = readers::read_number(without_plain_unit(text))) {
      reading.numbers.push_back(*number);
    } else if (non_finite_pattern().find(text, 0)) {
      return {.flaw = Reading::Flaw::not_finite,
              .why = fmt::format("'{}' is not a finite number", readers::excerpt(text))};
    } else {
      return {.flaw = Reading::Flaw::unusable,
              .why = fmt::format("'{}' is not a number (a unit belongs in the pattern, after the "
                                 "group)",
                                 readers::excerpt(text))};
    }
  }
  if (!reading.numbers.empty()) return reading;
  return {.flaw = Reading::Flaw::unusable, .why = "no group of the pattern holds a number"};
}

bool hides_non_finite(const readers::Pattern& pattern, std::string_view line) {
  for (const std::string_view digits : {"1", "1.0", "1.0e+00", "1.0E+00"}) {
    std::string mended;
    std::vector<std::size_t> places;
    std::size_t from = 0;
    while (const auto found = non_finite_pattern().find(line, from)) {
      mended += line.substr(from, found->whole.begin - from);
      places.push_back(mended.size());
      mended += digits;
      from = found->whole.end;
    }
    mended += line.substr(from);
    for (const auto& capture : pattern.captures(mended, 0)) {
      const auto inside = [&](std::size_t at) { return at >= capture->begin && at < capture->end; };
      if (capture && std::ranges::any_of(places, inside)) return true;
    }
  }
  return false;
}

}  // namespace assay::apps

#include "apps/judge/reading.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "readers/number.hpp"
#include "readers/pattern.hpp"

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

// Finds NaN, infinity and Fortran's row of stars.
const readers::Pattern& non_finite_pattern() {
  static const readers::Pattern pattern(R"([-+]?\b(?i:nan|inf|infinity)\b|\*{4,})", "NaN");
  return pattern;
}

// The numbers of one match. A flaw's `why` does not name the place.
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

// Whether `line` fails to match only because it has one of those where a group wants digits.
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

// One search through one file.
class SourceSearch {
 public:
  SourceSearch(const Source& source, bool wants_numbers)
      : source_(source),
        pattern_(source.pattern, "'" + source.pattern + "'"),
        wants_numbers_(wants_numbers),
        name_(source.file.empty() ? "the output" : base::printable(source.file)) {}

  Reading run(const Evidence& evidence) {
    const auto path = source_.file.empty() ? evidence.output : evidence.folder / source_.file;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) {
      return {.flaw = Flaw::unusable, .why = name_ + " was not written"};
    }
    try {
      read(base::File(path, O_RDONLY));
    } catch (const base::Error& error) {
      return {.flaw = Flaw::unusable, .why = error.what()};
    }
    if (picked_.flaw == Flaw::none && picked_.matches == 0) {
      return {.flaw = Flaw::missing,
              .why = fmt::format("no line of {} matches '{}'", name_,
                                 base::printable(source_.pattern))};
    }
    return std::move(picked_);
  }

 private:
  using Flaw = Reading::Flaw;

  void read(const base::File& file) {
    constexpr std::size_t piece_size = std::size_t{1} << 20;
    std::string rest;
    for (std::uint64_t offset = 0; !done_; offset += piece_size) {
      const std::string piece = file.read_at(offset, piece_size);
      rest += piece;
      const bool last = piece.size() < piece_size;
      const std::size_t whole = last ? rest.size() : rest.find_last_of("\r\n") + 1;
      take_lines(base::strip_escapes(std::string_view(rest).substr(0, whole)));
      if (last) return;
      rest.erase(0, whole);
      if (!done_ && rest.size() > output_line_limit) {
        give_up(fmt::format("the line is longer than {} MiB", output_line_limit >> 20));
      }
    }
  }

  void take_lines(const std::string& text) {
    std::string lines = text;
    std::ranges::replace(lines, '\r', '\n');
    std::size_t counted = 0;
    const auto count_to = [&](std::size_t end) {
      line_ += std::ranges::count(readers::Span{counted, end}.of(text), '\n');
      counted = end;
    };
    auto matching = pattern_.next_line(lines, 0);
    std::optional<readers::Span> suspect;
    if (wants_numbers_) suspect = non_finite_pattern().next_line(lines, 0);
    while (!done_ && (matching || suspect)) {
      const readers::Span span =
          !suspect || (matching && matching->begin < suspect->begin) ? *matching : *suspect;
      count_to(span.begin);
      take_line(span.of(lines), span.end < lines.size());
      if (matching == span) matching = pattern_.next_line(lines, span.end + 1);
      if (suspect == span) suspect = non_finite_pattern().next_line(lines, span.end + 1);
    }
    count_to(text.size());
  }

  void take_line(std::string_view line, bool ended) {
    std::size_t from = 0;
    while (const auto match = done_ ? std::nullopt : pattern_.find(line, from)) {
      Reading one = wants_numbers_ ? numbers_in(pattern_, line, *match) : Reading{};
      if (wants_numbers_ && !ended && one.flaw == Flaw::none) {
        one = {.flaw = Flaw::unusable, .why = "the line has no end, so it may be cut short"};
      }
      pick(std::move(one), line);
      if (!wants_numbers_) return;
      from = std::max(match->whole.end, match->whole.begin + 1);
    }
    if (from == 0 && wants_numbers_ && hides_non_finite(pattern_, line)) {
      pick({.flaw = Flaw::not_finite,
            .why = fmt::format("'{}' has no finite number", readers::excerpt(line, 80))},
           line);
    }
  }

  void pick(Reading one, std::string_view line) {
    if (source_.pick == Pick::only && picked_.matches > 0) {
      give_up(fmt::format("'{}' matches a second time, and only one match is expected",
                          base::printable(source_.pattern)));
      return;
    }
    const bool flawed = one.flaw != Flaw::none;
    if (source_.pick == Pick::all && picked_.matches > 0 && !flawed) {
      ++picked_.matches;
      picked_.numbers.insert(picked_.numbers.end(), one.numbers.begin(), one.numbers.end());
      if (picked_.numbers.size() > picked_number_limit) {
        give_up(fmt::format("more than {} numbers match", picked_number_limit));
      }
      return;
    }
    one.why = placed(flawed ? one.why : "'" + readers::excerpt(base::trim(line), 80) + "'");
    one.matches = 1;
    picked_ = std::move(one);
    done_ = source_.pick == Pick::first || (flawed && source_.pick != Pick::last);
  }

  std::string placed(const std::string& what) const {
    return fmt::format("line {} of {}: {}", line_, name_, what);
  }

  void give_up(const std::string& cause) {
    picked_ = {.flaw = Flaw::unusable, .why = placed(cause)};
    done_ = true;
  }

  const Source& source_;
  readers::Pattern pattern_;
  bool wants_numbers_;
  std::string name_;
  std::int64_t line_ = 1;
  Reading picked_;
  bool done_ = false;
};

}  // namespace

Reading read_numbers(const Source& source, const Evidence& evidence) {
  return SourceSearch(source, true).run(evidence);
}

Reading read_matches(const Source& source, const Evidence& evidence) {
  return SourceSearch(source, false).run(evidence);
}

}  // namespace assay::apps

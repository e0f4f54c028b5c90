#include "readers/token.hpp"

#include <algorithm>
#include <array>

#include "readers/number.hpp"

namespace assay::readers {
namespace {

// What may stand between the digits of one value: 1,234 and 1'234, 1:23.4 and 1m23.4s, 0x1f,
// and Fortran's 0.15-103.
constexpr std::array<std::string_view, 13> joiners{
    ",", "'", "_", ":", "h", "m", "x", "-", "+", "\u00a0", "\u2009", "\u202f", "\u2019"};

bool is_one_of(char byte, std::string_view set) { return set.find(byte) != std::string_view::npos; }

Span without_blanks(std::string_view line, Span span) {
  while (span.begin < span.end && is_one_of(line[span.begin], " \t")) ++span.begin;
  while (span.begin < span.end && is_one_of(line[span.end - 1], " \t")) --span.end;
  return span;
}

// Grows a number from one of its digits. A place before the line's start wraps around, and so
// reads as beyond its end.
class NumberBounds {
 public:
  NumberBounds(std::string_view line, std::size_t digit, const Spelled& spelled)
      : line_(line), spelled_(spelled), span_{digit, digit + 1} {}

  Span grow() {
    while (const std::size_t step = step_left()) span_.begin -= step;
    span_.begin -= lead_length();
    span_.begin -= sign_length();
    while (const std::size_t step = step_right()) span_.end += step;
    // `(\d+),ok` on `7,250,ok` may mean 250 or 7250: with the comma after it, neither converts.
    if (joined_left_ && at(span_.end) == ',' && !is_one_of(at(span_.end + 1), " \t") &&
        spelled_(span_.end)) {
      ++span_.end;
    }
    return span_;
  }

 private:
  char at(std::size_t place) const { return place < line_.size() ? line_[place] : ' '; }

  // The length of `e`, `e-`, `.e` or `.D+` at `place`, if it has digits on both sides.
  std::size_t exponent_length(std::size_t place) const {
    std::size_t next = place + (at(place) == '.' ? 1 : 0);
    if (!is_digit(at(place - 1)) || !is_one_of(at(next), "eEdD")) return 0;
    next += is_one_of(at(next + 1), "+-") ? 2 : 1;
    return is_digit(at(next)) ? next - place : 0;
  }

  // Whether the digits that end before `place` are a fraction or an exponent.
  bool follows_fraction(std::size_t place) const {
    while (is_digit(at(place - 1))) --place;
    return at(place - 1) == '.' || exponent_before(place) > 0;
  }

  std::size_t exponent_before(std::size_t place) const {
    for (std::size_t length = 1; length <= 3; ++length) {
      if (exponent_length(place - length) == length) return length;
    }
    return 0;
  }

  bool joins(std::size_t place, std::string_view joiner) const {
    return is_digit(at(place - 1)) && is_digit(at(place + joiner.size())) &&
           line_.substr(place).starts_with(joiner) && !spelled_(place);
  }

  // The 56 of `1.234,56`, which is one number in much of Europe.
  bool is_european_fraction(std::size_t comma) const {
    std::size_t end = comma + 1;
    while (is_digit(at(end))) ++end;
    return at(comma - 4) == '.' && (at(end) != '.' || !is_digit(at(end + 1)));
  }

  // Whether the `1.234` before a comma could be thousands, as `0.234` and `1234.567` could not.
  bool follows_dotted_thousands(std::size_t comma) const {
    const auto digits_before = [&](std::size_t end) {
      std::size_t count = 0;
      while (is_digit(at(end - count - 1))) ++count;
      return count;
    };
    const std::size_t lead = digits_before(comma - 4);
    return digits_before(comma) == 3 && lead >= 1 && lead <= 3 && at(comma - 4 - lead) != '0';
  }

  std::size_t step_left() {
    const std::size_t place = span_.begin - 1;
    if (is_digit(at(place)) || (at(place) == '.' && is_digit(at(place - 1)))) return 1;
    if (const std::size_t length = exponent_before(span_.begin)) return length;
    if (at(place) == ',' && follows_fraction(place) && !is_european_fraction(place)) return 0;
    for (const std::string_view joiner : joiners) {
      if (!joins(span_.begin - joiner.size(), joiner)) continue;
      joined_left_ = joined_left_ || joiner == ",";
      return joiner.size();
    }
    return 0;
  }

  // The point of `.5`, but not the last of a row of dots.
  std::size_t lead_length() const {
    const std::size_t place = span_.begin - 1;
    if (at(place) != '.' || at(place - 1) == '.') return 0;
    return is_letter(at(place - 1)) && spelled_(place) ? 0 : 1;
  }

  std::size_t sign_length() const {
    constexpr std::string_view minus = "\u2212";
    if (line_.substr(0, span_.begin).ends_with(minus)) return minus.size();
    const std::size_t place = span_.begin - 1;
    if (!is_one_of(at(place), "+-")) return 0;
    const bool hyphen = is_letter(at(place - 1)) || is_digit(at(place - 1));
    return hyphen && spelled_(place) ? 0 : 1;
  }

  // A number that the pattern finds after a comma is a field, which the next comma ends.
  bool is_field() const { return at(span_.begin - 1) == ',' && spelled_(span_.begin - 1); }

  std::size_t step_right() const {
    const std::size_t place = span_.end;
    if (is_digit(at(place)) || (at(place) == '.' && is_digit(at(place + 1)))) return 1;
    if (const std::size_t length = exponent_length(place)) return length;
    const bool european =
        at(place) == ',' && follows_dotted_thousands(place) && is_european_fraction(place);
    if (is_one_of(at(place), ",:") && follows_fraction(place) && !european) return 0;
    if (at(place) == ',' && is_field()) return 0;
    for (const std::string_view joiner : joiners) {
      if (joins(place, joiner)) return joiner.size();
    }
    return 0;
  }

  std::string_view line_;
  const Spelled& spelled_;
  Span span_;
  bool joined_left_ = false;
};

bool is_unit_byte(char byte) {
  return is_letter(byte) || byte == '/' || static_cast<unsigned char>(byte) >= 0x80;
}

}  // namespace

Span whole_number(std::string_view line, Span capture, const Spelled& spelled) {
  capture = without_blanks(line, capture);
  const std::size_t digit = capture.of(line).find_first_of("0123456789");
  if (digit == std::string_view::npos) return capture;
  while (is_one_of(line[capture.end - 1], ".,;")) --capture.end;
  // What the pattern captured, it meant as a part of the number.
  const Spelled separates = [&](std::size_t place) {
    return (place < capture.begin || place >= capture.end) && spelled(place);
  };
  const Span number = NumberBounds(line, capture.begin + digit, separates).grow();
  return {std::min(number.begin, capture.begin), std::max(number.end, capture.end)};
}

Span whole_unit(std::string_view line, Span capture, Span number) {
  Span unit = without_blanks(line, capture);
  // In `7e-5 s`, `([\d.]+)\s*(\w+)` takes the exponent's letter for the unit.
  if (unit.begin >= number.begin && unit.begin < number.end) {
    unit.begin = std::min(line.find_first_not_of(" \t", number.end), line.size());
    unit.end = unit.begin;
  }
  while (unit.begin > 0 && unit.begin != number.end && is_unit_byte(line[unit.begin - 1])) {
    --unit.begin;
  }
  while (unit.end < line.size() && is_unit_byte(line[unit.end])) ++unit.end;
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    if (unit.of(line).starts_with(space)) unit.begin += space.size();
  }
  while (unit.begin < unit.end && is_one_of(line[unit.begin], "([")) ++unit.begin;
  while (unit.begin < unit.end && is_one_of(line[unit.end - 1], ".,;:)]")) --unit.end;
  return unit;
}

}  // namespace assay::readers

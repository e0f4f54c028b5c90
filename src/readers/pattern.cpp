#include "readers/pattern.hpp"

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::readers {

Pattern::Pattern(const std::string& regex, const std::string& owner) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_never_nl(true);
  regex_ = std::make_shared<const RE2>("(?m)" + regex, options);
  // Alone too, since `*x` compiles after the flag, and an error should quote the user's text.
  const RE2 alone(regex, options);
  if (!alone.ok() || !regex_->ok()) {
    throw base::usage_error(
        base::printable(
            owner + " is not a valid pattern: " + (alone.ok() ? regex_->error() : alone.error())),
        R"(use RE2's syntax, which has no look-around or back-references; write \( for a bracket)");
  }
  // These would mean the ends of many lines in a search through many.
  can_skip_ = !RE2::PartialMatch(regex, RE2(R"(\\[Az]|\(\?\w*-)", options));
}

int Pattern::groups() const { return regex_->NumberOfCapturingGroups(); }

std::optional<Match> Pattern::find(std::string_view line, std::size_t from) const {
  std::array<re2::StringPiece, 3> found;
  if (from > line.size() || !regex_->Match({line.data(), line.size()}, from, line.size(),
                                           RE2::UNANCHORED, found.data(), found.size())) {
    return std::nullopt;
  }
  const auto span_of = [&](re2::StringPiece piece) {
    const auto begin = static_cast<std::size_t>(piece.data() - line.data());
    return Span{begin, begin + piece.size()};
  };
  Match match{span_of(found[0])};
  if (found[1].data() != nullptr) match.number = span_of(found[1]);
  if (found[2].data() != nullptr) match.unit = span_of(found[2]);
  // A group within the number, as in `(\d+(\.\d+)?)`, is no unit.
  if (match.number && match.unit && match.unit->begin < match.number->end) match.unit.reset();
  return match;
}

std::vector<std::optional<Span>> Pattern::captures(std::string_view line, std::size_t from) const {
  std::vector<re2::StringPiece> found(static_cast<std::size_t>(groups()) + 1);
  std::vector<std::optional<Span>> spans(found.size() - 1);
  if (from > line.size() ||
      !regex_->Match({line.data(), line.size()}, from, line.size(), RE2::UNANCHORED, found.data(),
                     static_cast<int>(found.size()))) {
    return spans;
  }
  for (std::size_t i = 1; i < found.size(); ++i) {
    if (found[i].data() == nullptr) continue;
    const auto begin = static_cast<std::size_t>(found[i].data() - line.data());
    spans[i - 1] = Span{begin, begin + found[i].size()};
  }
  return spans;
}

std::optional<Span> Pattern::next_line(std::string_view lines, std::size_t from) const {
  while (from < lines.size()) {
    if (can_skip_) {
      re2::StringPiece found;
      if (!regex_->Match({lines.data(), lines.size()}, from, lines.size(), RE2::UNANCHORED, &found,
                         1)) {
        break;
      }
      const auto start = static_cast<std::size_t>(found.data() - lines.data());
      from = lines.substr(0, start).rfind('\n') + 1;
    }
    const std::size_t end = std::min(lines.find('\n', from), lines.size());
    if (end > from) return Span{from, end};
    ++from;
  }
  return std::nullopt;
}

// Asks the pattern itself: a byte is spelled if both a digit and a byte that no pattern names, put
// in its place, change what is captured. That holds for `,` and `[^,]+`, not for `.*` or `[\d,]*`.
bool Pattern::spells(std::string_view line, const Match& match, std::size_t place,
                     std::size_t group) const {
  if (place + 1 < match.whole.begin || place > match.whole.end) return false;
  const std::size_t from = std::min(place, match.whole.begin);
  const std::size_t context = from > 0 ? 1 : 0;
  const std::size_t start = from - context;
  std::string probe(line.substr(start, match.whole.end + 2 - start));
  const auto captured_with = [&](char byte) {
    probe[place - start] = byte;
    if (group > 1) return captures(probe, context)[group - 1];
    const auto found = find(probe, context);
    return found ? found->number : std::nullopt;
  };
  const auto original = captured_with(line[place]);
  return captured_with('\x01') != original && captured_with('0') != original;
}

}  // namespace assay::readers

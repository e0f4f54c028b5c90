#include "readers/unit_beside.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "readers/heading.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

constexpr std::size_t most_remembered = 256;
constexpr std::size_t reach = 64;

// A word starts with no digit, and ends at white space or at punctuation that no unit has.
constexpr std::string_view unit_word = R"([A-Za-z%\x80-\xff][^\s,;:=|()\[\]{}"']*)";

std::string without_full_stop(std::string word) {
  while (word.ends_with('.')) word.pop_back();
  return word;
}

}  // namespace

bool continues_a_duration(std::string_view rest) {
  static const re2::RE2 parts(
      R"(\s*(?:d|days?|h|hrs?|hours?|m|mins?|minutes?),? *\d+(?:\.\d+)? *)"
      R"((?:h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)(?:$|[^A-Za-z/=]))",
      re2::RE2::Latin1);
  const std::size_t first = rest.find_first_not_of(' ');
  if (first == std::string_view::npos ||
      std::string_view("dhm").find(rest[first]) == std::string_view::npos)
    return false;
  re2::StringPiece text(rest.data(), std::min(rest.size(), reach));
  return re2::RE2::Consume(&text, parts);
}

std::string UnitFinder::beside(std::string_view line, Span number) {
  const std::size_t from = number.begin - std::min(number.begin, reach);
  const std::string_view label = heading_before(line.substr(from), number.begin - from);
  std::string unit = after(line.substr(number.end, reach), label);
  return unit.empty() ? before(label) : unit;
}

const Unit& UnitFinder::read(std::string_view printed) {
  if (const auto known = units_.find(printed); known != units_.end()) return known->second;
  if (units_.size() == most_remembered) units_.clear();
  return units_.emplace(printed, read_unit(printed)).first->second;
}

bool UnitFinder::is_unit(std::string_view word) {
  if (const auto known = words_.find(word); known != words_.end()) return known->second;
  if (words_.size() == most_remembered) words_.clear();
  return words_.emplace(word, looks_like_unit(word)).first->second;
}

// For a unit between two numbers: in `Time = 10 GFLOPS = 50` it is the second one's label, and in
// `10 ms = 0.01 s` and `10 ms 1000` it is not. `next` ends with the second, and `rest` follows it.
bool UnitFinder::names_the_next(const std::string& unit, std::string_view next,
                                std::string_view rest, std::string_view label) {
  const std::string kind = read(unit).base;
  if (const std::string stated = before(label); !stated.empty()) return read(stated).base != kind;
  if (is_rate(kind) && heads_a_time(label)) return true;
  if (next.find_first_of("=:") == std::string_view::npos) return false;
  const auto words = base::words(rest);
  const bool is_converted =
      !words.empty() && read(without_full_stop(std::string(words[0]))).base == kind;
  return !is_converted && !(kind == "s" && heads_a_time(label));
}

std::string UnitFinder::after(std::string_view rest, std::string_view label) {
  static const std::string word(unit_word);
  static const re2::RE2 phrase(R"(((?:\s|\xc2\xa0|\xe2\x80\xaf)*[(\[]?)((?:[kKMGT] )?)()" + word +
                                   ")((?: (?:per|/) " + word +
                                   R"()?)((?:=|: *[-+.\d]| +(?:[=:] *)?[-+.\d][\d.eE+-]*)?))",
                               re2::RE2::Latin1);
  if (rest.empty()) return "";
  re2::StringPiece text(rest.data(), rest.size());
  std::string gap;
  std::string prefix;
  std::string name;
  std::string divisor;
  std::string next;
  if (!re2::RE2::Consume(&text, phrase, &gap, &prefix, &name, &divisor, &next)) return "";
  // In `5 s=3` and `5.2 min 4.1`, the word names the next number.
  if (!gap.empty() && !next.empty() && (next[0] != ' ' || name == "min"))
    return prefix.substr(0, 1);
  if (name == "per") {
    static const re2::RE2 second(R"( (?:s|sec|second)\b)");
    return re2::RE2::Consume(&text, second) ? "/s" : "";
  }
  if (!gap.empty() && !next.empty() && is_unit(name + divisor) &&
      names_the_next(name + divisor, next, {text.data(), text.size()}, label))
    return "";
  for (const std::string& whole : {prefix + name + divisor, prefix + name, prefix.substr(0, 1)}) {
    if (std::string unit = without_full_stop(whole); is_unit(unit)) return unit;
  }
  // Whatever `3m` or `2x` means, it does not mean what `3` does.
  return gap.empty() && name.size() <= 2 ? without_full_stop(name) : "";
}

std::string UnitFinder::before(std::string_view label) {
  if (const auto known = labels_.find(label); known != labels_.end()) return known->second;
  if (labels_.size() == most_remembered) labels_.clear();
  const Heading heading = split_heading(label);
  return labels_.emplace(label, heading.trust >= Heading::Trust::likely ? heading.unit : "")
      .first->second;
}

}  // namespace assay::readers

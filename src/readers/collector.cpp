#include "readers/collector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/unit.hpp"

namespace assay::readers {
namespace {

Fault why_not_a_number(std::string_view text) {
  const std::string quoted = "'" + excerpt(text) + "'";
  const std::string lower = base::lower_case(text);
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  if (text.empty()) {
    return {"group 1 captured nothing", R"(make the group take the number, as (\S+) does)"};
  }
  if (has("**")) {
    return {quoted + " is a number that overflowed its Fortran format",
            "widen the format, or use an E format"};
  }
  if (has("nan") || has("inf")) {
    return {quoted + " is not a finite number", "find out why the program computed it"};
  }
  if (has(",") && lower.find_first_not_of("0123456789.,+-ed") == std::string::npos) {
    return {quoted + " has a decimal comma, or is several numbers",
            "run the program with LC_ALL=C, or write in the pattern the commas that part fields"};
  }
  return {quoted + " is not one number",
          "capture one number in group 1 and any unit in group 2, and write in the pattern what "
          "parts it from its neighbours"};
}

}  // namespace

std::size_t Collector::take(const Segment& segment, Span starts) {
  const std::string_view text = segment.text;
  std::size_t from = starts.begin;
  while (const auto match = pattern_->find(text, from)) {
    if (match->whole.begin >= starts.end) break;
    enter(segment);
    if (latest_.refusal) break;
    const Span number = whole_number(text, match->number.value_or(Span{}), [&](std::size_t place) {
      return pattern_->spells(text, *match, place);
    });
    from = std::max({match->whole.end, number.end, match->whole.begin + 1});
    std::optional<Fault> fault;
    if (segment.windowed && from - match->whole.begin > long_line_match_limit) {
      fault = {fmt::format("a match spans over {} KiB of a line of over {} MiB",
                           long_line_match_limit >> 10U, long_line >> 20U),
               "take .* out of the pattern, or print the value on a line of its own"};
    } else {
      fault = add(text, *match, number);
    }
    if (fault) {
      const std::size_t shown = number.begin > 120 ? number.begin - 80 : 0;
      latest_.refusal = {*metric_, segment.line,
                         (shown > 0 ? "..." : "") + excerpt(text.substr(shown), 160), fault->cause,
                         fault->fix};
    }
  }
  return std::max(from, starts.end);
}

void Collector::enter(const Segment& segment) {
  if (segment.line != line_) {
    kept_ = latest_;
  } else if (segment.id != segment_) {
    latest_ = kept_;
    values_.resize(kept_.count);
    ranks_.resize(std::min(ranks_.size(), kept_.count));
  }
  line_ = segment.line;
  segment_ = segment.id;
}

std::optional<Fault> Collector::add(std::string_view text, const Match& match, Span number) {
  const bool finds_unit = !match.unit && !setting_.only_captured_units;
  auto printed = read_number(number.of(text));
  if (!printed && finds_unit) {
    // `(\S+)` takes `900ms` whole.
    const Span digits{number.begin, number.begin + number.of(text).find_last_of("0123456789") + 1};
    if (looks_like_unit(Span{digits.end, number.end}.of(text)) && read_number(digits.of(text)))
      number = digits;
    printed = read_number(number.of(text));
  }
  // Two columns, such as `8 125`, look like groups of digits.
  if (!printed || number.of(text).find(' ') != std::string_view::npos) {
    return why_not_a_number(number.of(text));
  }
  if (!setting_.only_captured_units && continues_a_duration(text.substr(number.end))) {
    return Fault{"'" + excerpt(text.substr(number.begin)) + "' is a time in several parts",
                 "make the program print it as one number"};
  }
  std::string name;
  if (match.unit) name = whole_unit(text, *match.unit, number).of(text);
  if (finds_unit) name = units_.beside(text, number);
  if (!name.empty() && is_digit(name.front())) {
    return Fault{"group 2 captured '" + excerpt(name) + "', which is no unit",
                 "write (?:...) for a group that is neither the number nor its unit"};
  }
  const Unit& unit = units_.read(name);
  if (latest_.count > 0 && unit.base != latest_.unit) {
    return Fault{
        fmt::format("this sample is {}, but an earlier one is {}",
                    describe_unit(excerpt(unit.base)), describe_unit(excerpt(latest_.unit))),
        "narrow the pattern, so that it matches one quantity"};
  }
  const double value = unit.to_base(*printed);
  if (!any_sign_ || value != 0) {
    if (auto fault = check_sample(any_sign_ ? std::abs(value) : value, number.of(text)))
      return fault;
  }
  if (values_.size() == sample_limit) {
    return Fault{fmt::format("the run printed over {} samples", sample_limit),
                 "narrow the pattern, or print a total"};
  }
  values_.push_back(value);
  if (!setting_.ranks.empty()) ranks_.push_back(base::rank_at(setting_.ranks, line_));
  latest_.count = values_.size();
  latest_.unit = unit.base;
  return std::nullopt;
}

Summary Collector::finish() {
  kept_ = latest_;
  return values_.empty() ? Summary{} : summarise(std::move(values_), kept_.unit, ranks_);
}

}  // namespace assay::readers

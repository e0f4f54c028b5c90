#include "apps/judge/reading.hpp"

#include <fcntl.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "apps/judge/line_numbers.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "readers/number.hpp"

namespace assay::apps {
namespace {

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

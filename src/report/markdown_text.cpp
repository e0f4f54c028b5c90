#include "report/markdown_text.hpp"

#include "base/text.hpp"
#include "report/strings.hpp"

namespace assay::report {
namespace {

bool starts_with_digit(std::string_view text) { return text.find_first_of("0123456789") == 0; }

// "https://" and ":smile:", but not the colons of a time of day.
bool colon_opens_something(std::string_view after) {
  if (after.starts_with("//")) return true;
  const std::size_t end = after.find_first_of(": ");
  if (end == std::string_view::npos || after[end] != ':' || end == 0) return false;
  return end != 2 || !starts_with_digit(after);
}

// Whether a forge could read the letter at `at`, with what follows, as more than text.
bool opens_reference(std::string_view text, std::size_t at) {
  const std::string_view after = text.substr(at + 1, 100);
  const auto follows = [&](std::string_view word) {
    return at >= word.size() &&
           base::lower_case(text.substr(at - word.size(), word.size())) == word;
  };
  switch (text[at]) {
    case '@':
      return true;
    case '#':
    case '!':
      return starts_with_digit(after);
    case '-':
      return follows("gh") && starts_with_digit(after);
    case ':':
      return colon_opens_something(after);
    default:
      return false;
  }
}

// A forge looks for references once the Markdown is rendered, so only a break in the text stops it.
std::string escaped_and_broken(std::string_view bytes, std::string_view special) {
  const std::string text = escape_markup(one_line(bytes));
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool in_address = text[at] == '.' && result.ends_with("www");
    if (in_address) result += "<!-- -->";
    if (special.find(text[at]) != std::string_view::npos) result += '\\';
    result += text[at];
    if (opens_reference(text, at)) result += "<!-- -->";
  }
  return result;
}

std::string escape_markdown(std::string_view text) {
  return escaped_and_broken(text, "\\`*_[]|~$#");
}

}  // namespace

std::string markdown_span(std::string_view text) {
  return mark_flags(base::trim(text), escape_markdown, "`", "`");
}

// "- ", "---" or "1. " would begin another kind of block.
std::string markdown_line(std::string_view text) {
  std::string line = markdown_span(text);
  const std::size_t at = line.find_first_not_of("0123456789");
  const std::string_view openers = at == 0 ? "-+=" : ".)";
  if (at != std::string::npos && openers.find(line[at]) != std::string_view::npos) {
    line.insert(at, "\\");
  }
  return line;
}

std::string markdown_element_text(std::string_view text) { return escaped_and_broken(text, ""); }

}  // namespace assay::report

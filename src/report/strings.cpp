#include "report/strings.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "base/text.hpp"

namespace assay::report {
namespace {

// Removes the first character and gives its width. wcwidth would depend on the locale.
std::size_t take_character(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 1 ? utf8proc_charwidth(code) : 1;
}

}  // namespace

std::string one_line(std::string_view bytes) {
  std::string result;
  for (const char letter : base::printable(bytes)) {
    switch (letter) {
      case '\n':
        result += "\\n";
        break;
      case '\t':
        result += "\\t";
        break;
      default:
        result += letter;
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::string shortened(std::string_view bytes, std::size_t columns) {
  std::string text = one_line(bytes);
  if (display_width(text) <= columns) return text;
  std::string_view rest = text;
  std::size_t kept = 0;
  for (std::size_t width = take_character(rest); width < columns; width += take_character(rest)) {
    kept = text.size() - rest.size();
  }
  return columns == 0 ? "" : text.substr(0, kept) + "…";
}

std::string folded(std::string_view name) {
  if (name.size() > 1 && name.ends_with('.')) name.remove_suffix(1);
  const std::string text = base::printable(name);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> result(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), &std::free);
  return result ? reinterpret_cast<const char*>(result.get()) : text;
}

std::string escape_markup(std::string_view bytes) {
  std::string result;
  for (const char letter : base::printable(bytes)) {
    switch (letter) {
      case '&':
        result += "&amp;";
        break;
      case '<':
        result += "&lt;";
        break;
      case '>':
        result += "&gt;";
        break;
      case '"':
        result += "&quot;";
        break;
      default:
        result += letter;
    }
    // XML forbids U+FFFE and U+FFFF.
    if (result.ends_with("\xef\xbf\xbe") || result.ends_with("\xef\xbf\xbf"))
      result.back() = '\xbd';
  }
  return result;
}

std::string mark_flags(std::string_view text, std::string (*escape)(std::string_view),
                       std::string_view open, std::string_view close) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(" --", at)) != std::string_view::npos;) {
    const std::size_t end =
        std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at + 1), text.size());
    const std::string_view flag = text.substr(at + 1, end - at - 1);
    if (flag.ends_with('-')) {
      at = end;
      continue;
    }
    result.append(escape(text.substr(0, at + 1))).append(open).append(flag).append(close);
    text.remove_prefix(end);
    at = 0;
  }
  return result + escape(text);
}

}  // namespace assay::report

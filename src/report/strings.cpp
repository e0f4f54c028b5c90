#include "report/strings.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace assay::report {
namespace {

// wcwidth would depend on the locale, so these are Unicode's main blocks of each kind.
using CodeRange = std::pair<char32_t, char32_t>;
constexpr auto zero_width = std::to_array<CodeRange>({{0x0300, 0x036f},
                                                      {0x0483, 0x0489},
                                                      {0x0591, 0x05bd},
                                                      {0x064b, 0x065f},
                                                      {0x1ab0, 0x1aff},
                                                      {0x1dc0, 0x1dff},
                                                      {0x200b, 0x200f},
                                                      {0x202a, 0x202e},
                                                      {0x2060, 0x2069},
                                                      {0x20d0, 0x20ff},
                                                      {0x3099, 0x309a},
                                                      {0xfe00, 0xfe0f},
                                                      {0xfe20, 0xfe2f},
                                                      {0xfeff, 0xfeff}});
constexpr auto double_width = std::to_array<CodeRange>({{0x1100, 0x115f},
                                                        {0x26a1, 0x26a1},
                                                        {0x2705, 0x2705},
                                                        {0x274c, 0x274c},
                                                        {0x2e80, 0x303e},
                                                        {0x3041, 0xa4cf},
                                                        {0xac00, 0xd7a3},
                                                        {0xf900, 0xfaff},
                                                        {0xfe30, 0xfe6f},
                                                        {0xff00, 0xff60},
                                                        {0xffe0, 0xffe6},
                                                        {0x1f300, 0x1f64f},
                                                        {0x1f680, 0x1f6ff},
                                                        {0x1f900, 0x1faff},
                                                        {0x20000, 0x3fffd}});

// Removes the first character of valid UTF-8 and gives its width.
std::size_t take_character(std::string_view& text) {
  const unsigned lead = static_cast<unsigned char>(text[0]);
  char32_t code = lead;
  std::size_t length = 1;
  if (lead >= 0xc0) {
    length =
        std::min<std::size_t>(2U + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0), text.size());
    code = lead & (0xffU >> (length + 1));
    for (const char byte : text.substr(1, length - 1)) {
      code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
    }
  }
  text.remove_prefix(length);
  const auto holds = [&](CodeRange range) { return code >= range.first && code <= range.second; };
  if (std::ranges::any_of(zero_width, holds)) return 0;
  return std::ranges::any_of(double_width, holds) ? 2 : 1;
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

#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::base {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// Every field, the empty ones too. The views point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
/// The runs of characters between white space.
std::vector<std::string_view> words(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

inline void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// All of `text` as a number in the C locale, or nothing.
template <typename Number>
std::optional<Number> to_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

/// "1 pair", "2 pairs".
std::string counted(std::size_t count, std::string_view noun);

/// Without terminal escape sequences (colours, cursor moves, titles).
std::string strip_escapes(std::string_view bytes);

/// The length of the valid, printable UTF-8 character that starts `bytes`; 0 if there is none.
std::size_t character_length(std::string_view bytes);

/// Valid UTF-8 that is safe on a terminal: invalid bytes and control characters, but for tab and
/// newline, become `\xNN`.
std::string printable(std::string_view bytes);

/// The candidate that `word` most likely misspells, if any is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

/// A program's lines set off below an error's message.
std::string quoted_lines(std::string_view lines);

}  // namespace assay::base

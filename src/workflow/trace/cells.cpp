#include "workflow/trace/cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstring>

#include "base/text.hpp"

namespace assay::workflow::cells {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// The value of eight digits, with three multiplications: a raw row has three dates of thirteen.
[[gnu::always_inline]] inline bool read_eight_digits(std::string_view text, std::uint64_t& value) {
  if (std::endian::native != std::endian::little || text.size() < 8) return false;
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, text.data(), 8);
  word ^= each_byte * '0';
  if (((word | (word + each_byte * 6)) & each_byte * 0xf0) != 0) return false;
  word = (word * 10 + (word >> 8U)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16U)) & 0x0000ffff0000ffff;
  value = (word * 10000 + (word >> 32U)) & 0xffffffff;
  return true;
}

// At most 19, which fit. Inlining the numbers matters: a row has a dozen.
[[gnu::always_inline]] inline std::size_t take_digits(std::string_view& text,
                                                      std::uint64_t& value) {
  const std::size_t most = std::min<std::size_t>(text.size(), 19);
  std::size_t count = read_eight_digits(text, value) ? 8 : 0;
  for (; count < most && is_digit(text[count]); ++count) {
    value = value * 10 + static_cast<unsigned>(text[count] - '0');
  }
  text.remove_prefix(count);
  return count;
}

// A JVM in some locales writes its one decimal after a comma. More digits there may be thousands.
[[gnu::always_inline]] inline std::optional<double> take_number(std::string_view& text) {
  std::uint64_t whole = 0;
  if (take_digits(text, whole) == 0) return std::nullopt;
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !is_digit(text[1])) {
    return static_cast<double>(whole);
  }
  const bool comma = text[0] == ',';
  text.remove_prefix(1);
  std::uint64_t fraction = 0;
  const std::size_t places = take_digits(text, fraction);
  if (comma && places != 1) return std::nullopt;
  double scale = 1;
  for (std::size_t place = 0; place < places; ++place) scale *= 10;
  return static_cast<double>(whole) + static_cast<double>(fraction) / scale;
}

// Negative unless both are digits.
int two_digits(std::string_view text, std::size_t at) {
  if (!is_digit(text[at]) || !is_digit(text[at + 1])) return -1;
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

std::optional<int> offset_seconds(std::string_view text) {
  if (text == "Z") return 0;
  const bool shaped = text.size() == 5 || (text.size() == 6 && text[3] == ':');
  if (!shaped || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const int hours = two_digits(text, 1);
  const int minutes = two_digits(text, text.size() - 2);
  if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59) return std::nullopt;
  return (text[0] == '-' ? -60 : 60) * (hours * 60 + minutes);
}

std::optional<Date> written_date(std::string_view text) {
  if (text.size() < 19 || text[7] != '-' || (text[10] != ' ' && text[10] != 'T') ||
      text[13] != ':' || text[16] != ':') {
    return std::nullopt;
  }
  const auto at = [text](std::size_t place) { return two_digits(text, place); };
  const std::array parts{at(0), at(2), at(5), at(8), at(11), at(14), at(17)};
  const auto [century, year, month, day, hour, minute, second] = parts;
  const auto civil = std::chrono::year(century * 100 + year) / month / day;
  if (std::ranges::min(parts) < 0 || !civil.ok() || hour > 23 || minute > 59 || second > 59) {
    return std::nullopt;
  }
  text.remove_prefix(17);
  const double fine_second = take_number(text).value_or(60);
  const auto offset = text.empty() ? 0 : offset_seconds(text);
  if (fine_second >= 60 || !offset) return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(civil).time_since_epoch().count());
  return Date{days * 86400 + hour * 3600 + minute * 60 - *offset + fine_second, text.empty()};
}

}  // namespace

bool is_impossible(std::string_view text) {
  const bool negative = take(text, "-");
  if (text.ends_with('%')) text.remove_suffix(1);
  return text == "NaN" || text == "Infinity" || (negative && (seconds(text) || bytes(text)));
}

std::optional<TaskStatus> status(std::string_view text) {
  if (text == "COMPLETED") return TaskStatus::completed;
  if (text == "FAILED") return TaskStatus::failed;
  if (text == "ABORTED") return TaskStatus::aborted;
  if (text == "CACHED") return TaskStatus::cached;
  if (text == "NEW" || text == "SUBMITTED" || text == "RUNNING") return TaskStatus::open;
  return std::nullopt;
}

std::optional<int> exit_code(std::string_view text) {
  if (const auto code = base::to_number<int>(text)) return code;
  // A spreadsheet may have made it 137.0 or 1.37E+02.
  const double code = base::to_number<double>(text).value_or(0.5);
  if (code != std::floor(code) || std::abs(code) > INT_MAX) return std::nullopt;
  return static_cast<int>(code);
}

// These return a value, not an optional that was just written: copying one stalls the processor.
// NOLINTBEGIN(bugprone-optional-value-conversion)
std::optional<double> number(std::string_view text) {
  const auto value = take_number(text);
  if (!value || !text.empty()) return std::nullopt;
  return *value;
}

[[gnu::flatten]] std::optional<double> percent(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  return number(text);
}

[[gnu::flatten]] std::optional<double> seconds(std::string_view text) {
  if (const auto milliseconds = number(text)) return *milliseconds / 1000;
  double milliseconds = 0;
  do {
    const auto count = take_number(text);
    const double unit = take(text, "ms")  ? 1
                        : take(text, "s") ? 1e3
                        : take(text, "m") ? 60e3
                        : take(text, "h") ? 3600e3
                        : take(text, "d") ? 86400e3
                                          : 0;
    if (!count || unit == 0) return std::nullopt;
    milliseconds += *count * unit;
  } while (take(text, " "));
  if (!text.empty()) return std::nullopt;
  return milliseconds / 1000;
}

std::optional<double> bytes(std::string_view text) {
  const auto count = take_number(text);
  if (!count) return std::nullopt;
  if (text.empty()) return *count;
  take(text, " ");
  if (text == "B") return *count;
  if (text.size() != 2 || text[1] != 'B') return std::nullopt;
  double unit = 1;
  for (const char prefix : std::string_view("KMGTPE")) {
    unit *= 1024;
    if (prefix == text[0]) return *count * unit;
  }
  return std::nullopt;
}
// NOLINTEND(bugprone-optional-value-conversion)

[[gnu::flatten]] std::optional<Date> date(std::string_view text) {
  if (text.size() > 4 && text[4] == '-') return written_date(text);
  const auto count = number(text);
  // A smaller one is no time since 1973: it may be a spreadsheet's count of days.
  if (!count || (*count != 0 && *count < 1e8)) return std::nullopt;
  return Date{*count / (*count >= 1e17 ? 1e9 : *count >= 1e14 ? 1e6 : *count >= 1e11 ? 1e3 : 1)};
}

}  // namespace assay::workflow::cells

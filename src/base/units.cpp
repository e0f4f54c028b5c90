#include "base/units.hpp"

#include <array>
#include <cmath>
#include <ctime>
#include <map>

#include <fmt/format.h>

#include "base/text.hpp"

namespace assay::base {
namespace {

// Beyond that a deadline would overflow the clock.
std::optional<Seconds> within_a_century(double seconds) {
  return seconds > 3.2e9 ? std::nullopt : std::optional(Seconds(seconds));
}

std::optional<Seconds> parse_clock_time(std::string_view text) {
  const auto fields = split(text, ':');
  if (fields.size() != 3) return std::nullopt;
  double seconds = 0;
  for (const std::string_view field : fields) {
    const auto value = to_number<unsigned>(field);
    if (!value) return std::nullopt;
    seconds = seconds * 60 + *value;
  }
  return within_a_century(seconds);
}

}  // namespace

std::optional<Seconds> parse_duration(std::string_view text) {
  text = trim(text);
  if (text.empty()) return std::nullopt;
  if (text.find(':') != std::string_view::npos) return parse_clock_time(text);
  const std::map<std::string_view, double> units{{"ms", 1e-3}, {"s", 1},    {"m", 60},
                                                 {"min", 60},  {"h", 3600}, {"d", 86400}};
  constexpr std::string_view numerals = "0123456789.";
  double seconds = 0;
  while (!text.empty()) {
    const std::size_t unit_at = text.find_first_not_of(numerals);
    if (unit_at == std::string_view::npos) return std::nullopt;
    const std::size_t next = std::min(text.find_first_of(numerals, unit_at), text.size());
    const auto value = to_number<double>(text.substr(0, unit_at));
    const auto unit = units.find(trim(text.substr(unit_at, next - unit_at)));
    if (!value || unit == units.end()) return std::nullopt;
    seconds += *value * unit->second;
    text.remove_prefix(next);
  }
  return within_a_century(seconds);
}

std::optional<double> parse_percentage(std::string_view text) {
  text = trim(text);
  if (!text.ends_with('%')) return std::nullopt;
  const auto value = to_number<double>(trim(text.substr(0, text.size() - 1)));
  if (!value || !std::isfinite(*value)) return std::nullopt;
  return *value / 100;
}

std::string describe_duration(Seconds duration) {
  const double seconds = duration.count();
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds < 99.5) return fmt::format("{:.2g} s", seconds);
  if (seconds < 99.5 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace assay::base

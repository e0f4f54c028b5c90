#include "report/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

namespace assay::report {
namespace {

std::vector<Multiple> multiples_of(std::string_view unit) {
  const auto with = [&](const char* prefix) { return prefix + std::string(unit); };
  if (unit == "s" || unit.starts_with("s/")) {
    return {{1e-9, with("n")}, {1e-6, with("µ")}, {1e-3, with("m")}, {1, with("")}};
  }
  if (unit == "B") {
    return {{1, "B"}, {0x1p10, "KiB"}, {0x1p20, "MiB"}, {0x1p30, "GiB"}, {0x1p40, "TiB"}};
  }
  if (unit == "B/s" || unit == "flop/s") {
    return {{1, with("")}, {1e3, with("k")}, {1e6, with("M")}, {1e9, with("G")}, {1e12, with("T")}};
  }
  return {{1, std::string(unit)}};
}

}  // namespace

Multiple multiple_for(double value, std::string_view unit) {
  if (value == 0) return {1, std::string(unit)};
  const std::vector<Multiple> multiples = multiples_of(unit);
  Multiple chosen = multiples.front();
  for (const Multiple& multiple : multiples) {
    // What would round to 1000 ms is 1.00 s.
    if (std::abs(value) >= 0.9995 * multiple.size) chosen = multiple;
  }
  return chosen;
}

std::string significant(double value, int digits) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (std::isnan(size) || size < 1e-5 || size >= 1e9) return fmt::format("{:.{}g}", value, digits);
  const double rounding = 1 - (0.5 * std::pow(10, -digits));
  const int exponent = static_cast<int>(std::floor(std::log10(size / rounding)));
  return fmt::format("{:.{}f}", value, std::max(0, digits - 1 - exponent));
}

std::string quantity(double value, std::string_view unit) {
  const Multiple multiple = multiple_for(value, unit);
  const std::string number = significant(value / multiple.size);
  return multiple.name.empty() ? number : number + " " + multiple.name;
}

std::string exact_bytes(std::uint64_t bytes) {
  const std::vector<Multiple> multiples = multiples_of("B");
  std::size_t chosen = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && chosen + 1 < multiples.size(); ++chosen) bytes /= 1024;
  return fmt::format("{} {}", bytes, multiples[chosen].name);
}

std::string percent(double fraction) { return fmt::format("{:.10g}%", fraction * 100); }

}  // namespace assay::report

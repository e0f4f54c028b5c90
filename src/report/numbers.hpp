#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay::report {

/// A multiple of a base unit, such as {1e-3, "ms"}.
struct Multiple {
  double size = 1;
  std::string name;
};

/// The multiple of "s", "B" or "B/s" that suits `value`. Any other unit stays as it is.
Multiple multiple_for(double value, std::string_view unit);

/// To at least `digits` significant digits, with no exponent unless it is huge or tiny.
std::string significant(double value, int digits = 3);

/// "12.3 µs", "4.10 MiB", "103075".
std::string quantity(double value, std::string_view unit);

/// Never rounded: "64 KiB", "65533 B".
std::string exact_bytes(std::uint64_t bytes);

/// A fraction without needless zeros: "2%", "99.9%".
std::string percent(double fraction);

}  // namespace assay::report

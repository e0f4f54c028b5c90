#pragma once

#include <string>
#include <string_view>

namespace assay::readers {

/// A printed unit, as `times / per` of a base unit.
struct Unit {
  std::string base;
  double times = 1;
  double per = 1;  ///< apart from `times`, since 12 / 1000 is 0.012 and 12 * 0.001 may not be

  double to_base(double value) const { return value * times / per; }
};

/// Times are based on "s", sizes on "B", and simulated time on "ns/day". Any other unit is based on
/// itself without its prefixes, and by the second: `Matom-step/min` on "atom-step/s". Where a
/// letter may not be a prefix it is left, so at worst two spellings of one unit have different
/// bases.
Unit read_unit(std::string_view printed);

/// Whether this is something per time, such as B/s, ns/day, Hz or IOPS. s/op and hour/ns are costs.
bool is_rate(std::string_view base_unit);

/// Whether a word that nothing marks as a unit is one: `ms`, `%` or `it/s`, but not `retries` or a
/// path. Brackets around it and a sentence's punctuation are for the caller to take off.
bool looks_like_unit(std::string_view word);

/// "in s", or "without a unit".
std::string describe_unit(std::string_view base);

}  // namespace assay::readers

#pragma once

#include <optional>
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

/// Times are based on "s", sizes on "B", and their rates on "B/s", "flop/s", "s/step" and so on.
std::optional<Unit> known_unit(std::string_view printed);

/// A unit that is not known is its own base.
Unit read_unit(std::string_view printed);

/// "in s", or "without a unit".
std::string describe_unit(std::string_view base);

}  // namespace assay::readers

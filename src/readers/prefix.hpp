#pragma once

#include <optional>
#include <string_view>

namespace assay::readers {

struct Prefixed {
  std::string_view stem;
  double times = 1;
};

/// Takes the SI or binary prefix off the name of a thing that is counted: `Matom-step`, `k tokens`,
/// `megacells`. A word that only starts like one, such as `Messages` or `kernels`, stays whole.
Prefixed split_prefix(std::string_view name);

/// What a value in the base unit `from` is multiplied by to be in `to`, if only letter case or a
/// prefix that `split_prefix` left sets them apart: beside `apples/s`, `Mapples/s` has one.
std::optional<double> factor_between(std::string_view from, std::string_view to);

}  // namespace assay::readers

#pragma once

#include <string_view>

namespace assay::readers {

struct Prefixed {
  std::string_view stem;
  double times = 1;
};

/// Takes the SI or binary prefix off the name of a thing that is counted: `Matom-step`, `k tokens`,
/// `megacells`. A word that only starts like one, such as `Messages` or `kernels`, stays whole.
Prefixed split_prefix(std::string_view name);

}  // namespace assay::readers

#pragma once

#include <string_view>

namespace assay::node {

/// Open MPI's daemons start through ssh without our environment, but with its parameters as
/// arguments. This parameter, which Open MPI does not know, takes the mark to them.
inline constexpr std::string_view mark_parameter = "assay_mark";

}  // namespace assay::node

#pragma once

#include "node/stacks/symbols.hpp"

namespace assay::stacks {

/// Outermost first, and 256 at most. A frame named `...` stands for those that were left out of a
/// deeper stack, or that could not be followed.
std::vector<node::Frame> unwind(const rank::Capture& capture, Symbols& symbols);

}  // namespace assay::stacks

#pragma once

#include <vector>

#include "node/probe/stack_sample.hpp"

namespace assay::stacks {

/// Captures all targets at once, then unwinds them. A target's wrapper does the tracing, and we do
/// only if it has none that answers.
std::vector<node::RankStack> sample(const std::vector<node::StackTarget>& targets);

}  // namespace assay::stacks

#pragma once

#include <string_view>
#include <vector>

#include "base/supervise.hpp"
#include "node/probe/stack_sample.hpp"

namespace assay::launch {

/// From the body of a stack record.
node::RankStack stack_of(int rank, std::string_view body);

/// Supervises a plain command, and answers `assay-stacks` for it. At a time-out, `stacks` gets its
/// program's, as rank 0, or where the command is a launcher, those of its ranks on this machine.
base::Ending supervise_with_stacks(const base::Command& command, base::Supervision how,
                                   std::vector<node::RankStack>& stacks);

}  // namespace assay::launch

#pragma once

#include <string>
#include <vector>

#include "debug/stacks.hpp"

namespace assay::debug {

/// A group, and the `calls` and `in_mpi` of its stack.
struct Whereabouts {
  const StackGroup* group;
  const StackPath* path;
};

/// One line that says who is where, the rare ones first.
std::string finding_of(const std::vector<Whereabouts>& groups);

/// "it is in uninterruptible sleep (state D, wait channel nfs_wait)".
std::string why_no_stack(const StackGroup& group);

}  // namespace assay::debug

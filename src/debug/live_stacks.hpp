#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "debug/live_job.hpp"
#include "debug/stacks.hpp"

namespace assay::debug {

struct StackQuestion {
  std::optional<base::IdSet> ranks;  ///< all, if absent
  StackDetail detail;
  base::Seconds wait{};  ///< for the slowest node
};

/// Samples the ranks, all nodes at once. Every rank that was asked for is in some group. Throws if
/// no node answers.
MergedStacks live_stacks(const LiveJob& job, const StackQuestion& question);

/// Shell lines that take the same samples, and print them unmerged.
std::vector<std::string> live_stack_commands(const LiveJob& job, const StackQuestion& question);

}  // namespace assay::debug

#pragma once

#include "node/probe/stack_sample.hpp"

// The side of stack_sample.hpp that `assay-stacks` uses.
namespace assay::node {

/// Those in `folder` that are on this host, which its scheduler calls `node`.
std::vector<StackTarget> own_targets(const std::filesystem::path& folder, const std::string& node);

/// For `parse_stacks`, a write for each string. Equal frames and stacks are given once.
std::vector<std::string> stack_lines(const std::string& host, const std::vector<RankStack>& stacks);

}  // namespace assay::node

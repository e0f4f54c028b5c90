#pragma once

#include <memory>

#include "launch/node_group.hpp"

// Node groups that keep out of the way of this machine's other Assays. The first `make_ready` takes
// what the runs need, waiting for it if need be, and it is held for as long as the group lives.
namespace assay::launch {

/// Its shape is `here` without what others hold. With `oversubscribe` it never waits.
std::unique_ptr<NodeGroup> claim_local_group(NodeSetting& setting, const placement::NodeShape& here,
                                             placement::Request request);

/// For a plain command, which is not bound but needs a core that is free.
std::unique_ptr<NodeGroup> claim_plain_group(NodeSetting& setting, bool may_share);

/// Every Assay takes the first nodes and cores of a borrowed job, so they take turns.
std::unique_ptr<NodeGroup> claim_borrowed_group(NodeSetting& setting, int nodes);

}  // namespace assay::launch

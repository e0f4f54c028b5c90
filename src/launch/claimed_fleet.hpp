#pragma once

#include <memory>

#include "launch/fleet.hpp"

// Fleets that keep out of the way of this machine's other Assays. The first `make_ready` takes what
// the runs need, waiting for it if need be, and it is held for as long as the fleet lives.
namespace assay::launch {

/// Its shape is `here` without what others hold. With `oversubscribe` it never waits.
std::unique_ptr<Fleet> claim_local_fleet(FleetSetting& setting, const placement::NodeShape& here,
                                         placement::Request request);

/// For a plain command, which is not bound but needs a core that is free.
std::unique_ptr<Fleet> claim_plain_fleet(FleetSetting& setting, bool may_share);

/// Every Assay takes the first nodes and cores of a borrowed job, so they take turns.
std::unique_ptr<Fleet> claim_borrowed_fleet(FleetSetting& setting, int nodes);

}  // namespace assay::launch

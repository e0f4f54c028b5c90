#pragma once

#include <optional>
#include <string>

#include "workflow/store/run.hpp"

// One treatment at a time on a cluster. The lock belongs to a run, not to a process: it lasts from
// `open` to that run's `close` or `abort`, and never goes stale by itself.
namespace assay::workflow::store {

/// The folder of the run that holds the lock of the campaign's cluster.
std::optional<std::string> lock_holder(const Campaign& campaign);
bool holds_lock(const Run& run);

/// Refuses if another run holds it.
void require_no_other_holder(const Run& run);
/// Refuses likewise. A run may take its own lock again.
void take_lock(const Run& run);
/// Does nothing unless this run holds it.
void release_lock(const Run& run);

base::Error lock_is_held(const Campaign& campaign, const std::string& holder);

}  // namespace assay::workflow::store

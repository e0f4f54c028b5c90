#pragma once

#include <optional>

#include "node/rank/capture.hpp"

// Under Yama only an ancestor may trace, so `assay-stacks` has each rank's wrapper do it. The asker
// listens on an abstract socket that is named after the wrapper, and nudges it. Until then the
// wrapper holds no socket. Each side checks who the other is.
namespace assay::rank {

/// Asks the nearest `assay-rank` above `program`, or the `assay` that runs a plain command. Nothing
/// if there is none, or if it does not answer within a few seconds.
std::optional<Capture> request_capture(const base::ProcessInfo& program);

/// Tells the same process that a debugger may stop `program`, so that its time is not to be
/// trusted. False if there is one, and it did not answer.
bool announce_debugger(const base::ProcessInfo& program);

/// Does nothing unless someone of the same user, or root, is asking for a process below this one.
/// Returns whether a process was disturbed.
bool answer_request();

}  // namespace assay::rank

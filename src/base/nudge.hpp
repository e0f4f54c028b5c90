#pragma once

#include <csignal>

namespace assay::base {

/// Asks a supervisor for attention. By default it is ignored, so it can harm no process.
inline constexpr int nudge_signal = SIGURG;

/// Whether one was among the signals read since the last call. It makes no system call.
bool take_nudge();

}  // namespace assay::base

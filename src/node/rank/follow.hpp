#pragma once

#include <sys/types.h>

#include <string>

namespace assay::rank {

/// Continues the stopped process `root`, and traces it and its descendants until one executes a
/// binary with the file name `program`, or with no name any. That one is left stopping, untraced
/// and open to this user's debuggers; the others stay traced until the caller exits.
/// Returns its pid, 0 if all ended first, or a negated errno.
pid_t follow_until_exec(pid_t root, const std::string& program);

}  // namespace assay::rank

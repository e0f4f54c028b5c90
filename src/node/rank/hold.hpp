#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "node/rank/instructions.hpp"

// Keeps a rank stopped before its program's first instruction, with no tracer, so that a debugger
// can attach. The wrapper of each rank watches the run's folder for one of two files.

namespace assay::rank {

inline constexpr const char* release_name = ".release";  ///< the held ranks go on
inline constexpr const char* abandon_name = ".abandon";  ///< they end without having run

/// What the wrapper starts in place of `instructions.command`.
std::vector<std::string> held_command(const Instructions& instructions);

/// The other side of `held_command`: lets any process of this user trace this one, waits for
/// `catch_program`, and becomes `argv`.
[[noreturn]] void become_held(const std::vector<std::string>& argv);

/// Follows `child`, which runs `held_command`, until it or a descendant executes the program to
/// hold, and returns that process, stopped. Throws if `child` ends first.
pid_t catch_program(const Instructions& instructions, int rank, pid_t child);

/// Waits for one of the two files, a stop signal or `instructions.hold`, and lets `held` go
/// accordingly. Returns the time that this took.
base::Seconds keep_held(const Instructions& instructions, pid_t child, pid_t held);

/// Tells an Assay that is timing this process that the time will not be the program's own.
/// Warns, and returns false, if that Assay does not answer.
bool expect_debugger(const std::string& pid, const std::string& start_ticks);

/// `arguments` are PID START_TICKS RECORDS GDB [ARGUMENT...]. Becomes that gdb, attached to the
/// process, unless the pid is another's by now. Unless RECORDS is `-`, the ranks of that run are
/// held, and go on once gdb has attached.
[[noreturn]] void become_debugger(const std::vector<std::string>& arguments);

}  // namespace assay::rank

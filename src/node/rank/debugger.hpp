#pragma once

#include <string>
#include <vector>

namespace assay::rank {

/// Tells an Assay that is timing this process that the time will not be the program's own.
/// Warns, and returns false, if that Assay does not answer.
bool expect_debugger(const std::string& pid, const std::string& start_ticks);

/// `arguments` are PID START_TICKS RECORDS GDB [ARGUMENT...]. Becomes that gdb, attached to the
/// process, unless the pid is another's by now. Unless RECORDS is `-`, the ranks of that run are
/// held, and go on once gdb has attached.
[[noreturn]] void become_debugger(const std::vector<std::string>& arguments);

}  // namespace assay::rank

#pragma once

#include <string>
#include <vector>

namespace assay::rank {

/// `arguments` are PID START_TICKS RECORDS GDB [ARGUMENT...]. Becomes that gdb, attached to the
/// process, unless the pid is another's by now. Unless RECORDS is `-`, the ranks of that run are
/// held, and go on once gdb has attached.
[[noreturn]] void become_debugger(const std::vector<std::string>& arguments);

}  // namespace assay::rank

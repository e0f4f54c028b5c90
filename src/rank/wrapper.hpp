#pragma once

#include <string>

#include "rank/instructions.hpp"

namespace assay::rank {

/// Sets the variables of `instructions.environment` in this process.
void take_environment(const Instructions& instructions);

/// Binds one rank, runs it to its end and records it. Returns its status, as a shell would.
int run_rank(const Instructions& instructions, Identity identity);

/// Acts as the launcher of `instructions.start`: the first rank to fail ends the others.
int start_ranks(const Instructions& instructions);

/// Leaves a process behind that waits for the end of stdin. Unless a byte came first, the driver
/// has died, and it ends every process that carries `mark`.
int stand_guard(const std::string& mark);

/// Prints a fault of `assay-rank`'s own, records it if it can, and returns the status for it.
int report_fault(const std::exception& fault, const std::filesystem::path& records);

}  // namespace assay::rank

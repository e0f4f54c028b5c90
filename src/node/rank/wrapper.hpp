#pragma once

#include "node/rank/instructions.hpp"

namespace assay::rank {

/// Sets the variables of `instructions.environment` in this process.
void take_environment(const Instructions& instructions);

/// Binds one rank, runs it to its end and records it. Returns its status, as a shell would.
int run_rank(const Instructions& instructions, Identity identity);

/// Acts as the launcher of `instructions.start`: the first rank to fail ends the others.
int start_ranks(const Instructions& instructions);

}  // namespace assay::rank

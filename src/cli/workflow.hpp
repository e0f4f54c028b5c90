#pragma once

#include "cli/command.hpp"

// The subcommands of `assay workflow`. Each is named in full, as "workflow trace".
namespace assay::cli {

Command workflow_trace_command();
Command workflow_rpc_command();

}  // namespace assay::cli

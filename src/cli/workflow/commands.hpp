#pragma once

#include "cli/frame/command.hpp"

// The subcommands of `assay workflow`. Each is named in full, as "workflow trace".
namespace assay::cli {

/// The group, with its members.
Command workflow_command();

/// `run`, and the steps of one run.
std::vector<Command> workflow_step_commands();

Command workflow_trace_command();
Command workflow_rpc_command();
Command workflow_audit_command();
Command workflow_report_command();
Command workflow_convert_command();

}  // namespace assay::cli

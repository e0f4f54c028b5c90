#pragma once

#include "cli/frame/command.hpp"

// The subcommands of `assay workflow`. Each is named in full, as "workflow trace".
namespace assay::cli {

/// The group, with its members.
Command workflow_command();

/// `run`, and the steps of one run.
std::vector<Command> workflow_step_commands();

/// `audit` and `report`.
std::vector<Command> workflow_campaign_commands();
/// Those that read one kind of file: `trace`, `rpc` and `convert`.
std::vector<Command> workflow_reader_commands();

}  // namespace assay::cli

#include "cli/workflow/commands.hpp"

#include "cli/frame/dispatch.hpp"

namespace assay::cli {
namespace {

std::vector<Command> workflow_subcommands() {
  std::vector<Command> commands = workflow_step_commands();
  const std::vector<Command> readers{
      workflow_audit_command(), workflow_report_command(),  workflow_trace_command(),
      workflow_rpc_command(),   workflow_convert_command(),
  };
  commands.insert(commands.end(), readers.begin(), readers.end());
  return commands;
}

}  // namespace

Command workflow_command() {
  Command group = workflow_group();
  group.subcommands = workflow_subcommands;
  return group;
}

}  // namespace assay::cli

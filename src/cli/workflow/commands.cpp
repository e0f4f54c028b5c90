#include "cli/workflow/commands.hpp"

#include "cli/frame/dispatch.hpp"

namespace assay::cli {

Command workflow_command() {
  Command group = workflow_group();
  group.subcommands = [] {
    std::vector<Command> commands = workflow_step_commands();
    for (const auto& more : {workflow_campaign_commands(), workflow_reader_commands()}) {
      commands.insert(commands.end(), more.begin(), more.end());
    }
    return commands;
  };
  return group;
}

}  // namespace assay::cli

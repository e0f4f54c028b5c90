#include "cli/workflow.hpp"

namespace assay::cli {
namespace {

std::vector<Command> workflow_subcommands() {
  return {
      workflow_trace_command(),
      workflow_rpc_command(),
  };
}

}  // namespace

Command workflow_command() {
  return {.name = "workflow",
          .summary = "Measure what a pipeline costs in time and in load on the scheduler",
          .subcommands = workflow_subcommands};
}

}  // namespace assay::cli

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/settings.hpp"

namespace assay::cli {

struct Arguments {
  base::Layer flags;
  std::vector<std::string> operands;
  std::size_t before_dashes = 0;  ///< how many of the operands no `--` precedes
  bool json = false;
};

/// One of Assay's commands. Each has a file of its own.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view operands;  ///< for the usage line
  std::string_view examples;
  std::vector<base::OptionGroup> options;
  int (*run)(const Arguments&);
  bool takes_the_rest = false;  ///< all from its first operand on belongs to another program
  /// For a group, which has no `run`: its members, each named "GROUP MEMBER".
  std::vector<Command> (*subcommands)() = nullptr;
};

Command compare_command();
Command noise_command();
Command run_command();
Command scale_command();
Command debug_command();
Command analyze_command();
Command report_command();
Command init_command();
Command grid_command();
Command apps_command();
Command ps_command();
Command stacks_command();
Command status_command();
Command stop_command();
Command doctor_command();
Command deps_command();
Command fabric_command();
Command workflow_command();

/// Runs the command that `words` name, and returns its exit code.
int dispatch(const std::vector<std::string>& words);

/// Whether `words` ask for JSON, as far as can be told without parsing them.
bool asks_for_json(const std::vector<std::string>& words);

}  // namespace assay::cli

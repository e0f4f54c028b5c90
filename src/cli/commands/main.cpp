#include "cli/commands/commands.hpp"
#include "experiment/spec/arm_variables.hpp"
#include "experiment/spec/spec_secrets.hpp"

int main(int argc, char** argv) {
  using namespace assay;
  const auto check = [](const cli::Command& command, const cli::Arguments& arguments) {
    experiment::learn_secrets_of(arguments.flags);
    if (command.name != "compare" && command.name != "init")
      experiment::refuse_repeated_variables(arguments.flags);
  };
  return cli::run_main({argv + 1, argv + argc}, cli::all_commands, check);
}

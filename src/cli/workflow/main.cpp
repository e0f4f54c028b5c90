// assay-workflow: what `assay workflow` becomes. It takes the same words.

#include "cli/workflow/commands.hpp"

int main(int argc, char** argv) {
  using namespace assay::cli;
  return run_main({argv + 1, argv + argc}, [] { return std::vector{workflow_command()}; });
}

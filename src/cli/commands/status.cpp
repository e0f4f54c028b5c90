#include "cli/overnight/status.hpp"

#include <unistd.h>

#include "base/console.hpp"
#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"

namespace assay::cli {
namespace {

const std::string& folder_operand(const Arguments& arguments, const std::string& command) {
  if (arguments.operands.size() == 1) return arguments.operands[0];
  throw base::usage_error(command + " takes one results folder",
                          "write: assay " + command + " DIR");
}

int print_status(const overnight::Status& status, const Arguments& arguments) {
  print(overnight::present(status, arguments.json, base::wants_colour(STDOUT_FILENO)));
  return 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "Say whether an experiment runs, and how far it has come",
          "DIR",
          "It works on any host that sees the folder, and changes nothing.",
          {},
          [](const Arguments& arguments) {
            return print_status(overnight::status_of(folder_operand(arguments, "status")),
                                arguments);
          }};
}

Command stop_command() {
  return {
      "stop",
      "Stop an experiment, keep its results and release its nodes",
      "DIR",
      "It works on any host that sees the folder. It also cancels a job that a killed Assay left.",
      {},
      [](const Arguments& arguments) {
        return print_status(overnight::stop(folder_operand(arguments, "stop")), arguments);
      }};
}

}  // namespace assay::cli

#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"
#include "debug/listing.hpp"

namespace assay::cli {
namespace {

int run_ps(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  if (operands.size() > 1 || (operands.size() == 1 && operands[0].empty())) {
    throw base::usage_error("ps takes one folder or file, or none", "write: assay ps [DIR|FILE|-]");
  }
  debug::list_processes({{arguments.flags}}, operands.empty() ? "" : operands[0], arguments.json,
                        print);
  return 0;
}

}  // namespace

Command ps_command() {
  return {"ps",
          "List each rank's host, pid and program, for a live or finished run",
          "[DIR|FILE|-]",
          "Examples:\n"
          "  assay ps                      your live launch\n"
          "  assay ps --job 4412 --rank 5\n"
          "  assay ps results --format compact >table.txt",
          debug::listing_options(),
          run_ps};
}

}  // namespace assay::cli

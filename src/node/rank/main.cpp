#include <exception>

#include "node/rank/collectives.hpp"
#include "node/rank/finder.hpp"
#include "node/rank/hold.hpp"
#include "node/rank/marked.hpp"
#include "node/rank/records.hpp"
#include "node/rank/wrapper.hpp"

int main(int argc, char** argv) {
  using namespace assay::rank;
  Instructions instructions;
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() == 2 && arguments[0] == "--guard") return stand_guard(arguments[1]);
    if (arguments.size() >= 3 && arguments[0] == "--signal") {
      relay_signal(arguments[2], std::stoi(arguments[1]));
      return 0;
    }
    if (arguments.size() >= 3 && arguments[0] == "--find") {
      print_ranks(arguments);
      return 0;
    }
    if (arguments.size() >= 3 && arguments[0] == "--held") {
      instructions.records = arguments[1];
      become_held({arguments.begin() + 2, arguments.end()});
    }
    if (arguments.size() >= 3 && arguments[0] == "--expect-debugger")
      return expect_debugger(arguments[1], arguments[2]) ? 0 : 1;
    if (arguments.size() >= 5 && arguments[0] == "--debugger")
      become_debugger({arguments.begin() + 1, arguments.end()});
    instructions = parse_arguments(arguments);
    take_layouts(instructions);
    const assay::base::Variables launchers = collectives_of({});
    take_environment(instructions);
    take_collectives(instructions, launchers);
    if (!instructions.start.empty()) return start_ranks(instructions);
    return run_rank(instructions, identify(instructions.launcher));
  } catch (const std::exception& fault) {
    return report_fault(fault, instructions.records);
  }
}

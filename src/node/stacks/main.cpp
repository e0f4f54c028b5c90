#include <cstdio>
#include <exception>

#include "base/file.hpp"
#include "node/probe/stack_exchange.hpp"
#include "node/rank/finder.hpp"
#include "node/stacks/sample.hpp"
#include "node/stacks/unwind.hpp"

namespace assay::stacks {
namespace {

void print_at_once(const std::string& line) {
  if (std::fputs(line.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw base::system_error("cannot write the answer");
  }
}

// Prints the frames of a stack record.
void unwind_input() {
  const auto capture = rank::decode_capture(base::read_file("/dev/stdin", std::size_t{64} << 20));
  if (!capture) throw base::usage_error("stdin holds no whole capture", "use `assay stacks`");
  Symbols symbols;
  for (const node::Frame& frame : unwind(*capture, symbols)) {
    print_at_once("frame=" + frame.function + "\t" + frame.module + "\t" + frame.place + "\n");
  }
}

void serve(const std::vector<std::string>& arguments) {
  if (arguments == std::vector<std::string>{"--unwind"}) {
    unwind_input();
    return;
  }
  if (arguments.size() < 2 || arguments[0] != "--sample") {
    throw base::usage_error("expected --sample FOLDER or --unwind",
                            "use `assay stacks`, which starts this program");
  }
  const auto targets = node::own_targets(arguments[1], rank::node_name(arguments));
  if (targets.empty()) return;
  const auto stacks = sample(targets);
  for (const std::string& line : node::stack_lines(targets[0].host, stacks)) print_at_once(line);
}

}  // namespace
}  // namespace assay::stacks

int main(int count, char** arguments) {
  using namespace assay;
  try {
    stacks::serve({arguments + 1, arguments + count});
    return 0;
  } catch (const base::Error& error) {
    std::fprintf(stderr, "assay-stacks: %s\n  fix: %s\n", error.what(), error.fix().c_str());
    return error.exit_code();
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "assay-stacks: %s\n", fault.what());
    return 1;
  }
}

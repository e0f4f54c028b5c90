#include "deps/command/deps.hpp"

#include <unistd.h>

#include "base/console.hpp"
#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"

namespace assay::cli {
namespace {

int run_deps(const Arguments& arguments) {
  try {
    const deps::Answer answer =
        deps::act({arguments.flags, arguments.operands, arguments.before_dashes, arguments.json});
    print(answer.out);
    return static_cast<int>(answer.exit);
  } catch (const base::Error&) {
    // `eval` of nothing would succeed, and a script would go on with the wrong prefixes.
    const bool is_env = !arguments.operands.empty() && arguments.operands[0] == "env";
    if (is_env && !arguments.json && !base::is_terminal(STDOUT_FILENO)) print("false\n");
    throw;
  }
}

}  // namespace

Command deps_command() {
  return {"deps",
          "Keep builds of your dependencies apart by profile, and refuse stale ones",
          "ACTION [NAME...] [CMD...]",
          "Actions:\n"
          "  status [NAME...]   compare each install with the tools that are here now\n"
          "  build NAME CMD...  run your commands, which install to $DEP_PREFIX\n"
          "  record NAME        fingerprint a build that you have just made by hand\n"
          "  stamp [NAME...]    fingerprint older installs, after the fact\n"
          "  migrate [NAME...]  take over .hpcperf-fingerprint files\n"
          "  env                print CMAKE_PREFIX_PATH for one profile\n\n"
          "Example:\n"
          "  assay deps build hypre --tag v3.2.0 ./build-hypre.sh\n"
          "  eval \"$(assay deps env)\"",
          deps::options(),
          run_deps};
}

}  // namespace assay::cli

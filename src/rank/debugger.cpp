#include "rank/debugger.hpp"

#include "base/error.hpp"
#include "base/exec.hpp"
#include "base/process_list.hpp"
#include "base/text.hpp"
#include "rank/hold.hpp"

namespace assay::rank {

void become_debugger(const std::vector<std::string>& arguments) {
  const std::string& pid = arguments.at(0);
  const std::filesystem::path records = arguments.at(2);
  const std::string& gdb = arguments.at(3);
  if (!base::find_program(gdb)) {
    throw base::usage_error("there is no '" + gdb + "' on " + base::host_name(),
                            "name it with --gdb");
  }
  base::Command command{.argv = {gdb, "-q", "-p", pid}};
  if (records != "-") {
    // Until it gets a SIGCONT the rank counts as stopped, and gdb would report each new thread so.
    // gdb runs its commands even if it could not attach.
    const std::string release = "shell grep -q '^TracerPid:.[1-9]' /proc/" + pid +
                                "/status && kill -CONT " + pid + " && touch " +
                                base::quote((records / release_name).string());
    base::append(command.argv, {"-ex", "handle SIGCONT nostop noprint", "-ex", release});
  }
  command.argv.insert(command.argv.end(), arguments.begin() + 4, arguments.end());
  const auto process = base::process_info(base::to_number<pid_t>(pid).value_or(0));
  if (!process || !process->alive() || std::to_string(process->start_ticks) != arguments.at(1)) {
    throw base::Error(
        base::Exit::failed,
        "the rank that was process " + pid + " on " + base::host_name() + " has ended",
        "see `assay ps`");
  }
  base::replace_process(command);
}

}  // namespace assay::rank

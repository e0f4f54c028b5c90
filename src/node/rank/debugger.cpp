#include "node/rank/debugger.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process_list.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "node/rank/hold.hpp"
#include "node/rank/stack_request.hpp"

namespace assay::rank {
namespace {

base::ProcessInfo living_rank(const std::string& pid, const std::string& start_ticks) {
  const auto process = base::process_info(base::to_number<pid_t>(pid).value_or(0));
  if (!process || !process->alive() || std::to_string(process->start_ticks) != start_ticks) {
    throw base::Error(
        base::Exit::failed,
        "the rank that was process " + pid + " on " + base::host_name() + " has ended",
        "see `assay ps`");
  }
  return *process;
}

// Opening a process's memory takes the same right as tracing it, and does nothing to it. A gdb with
// privileges of its own may still get in, so this is no refusal.
void warn_if_protected(const std::string& pid) {
  const base::Descriptor memory(::open(("/proc/" + pid + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
  if (memory || (errno != EACCES && errno != EPERM)) return;
  const std::string scope(base::trim(base::read_if_present("/proc/sys/kernel/yama/ptrace_scope")));
  const std::string cause = scope.empty() || scope == "0"
                                ? "it may be set-uid, unreadable or in a container"
                                : "kernel.yama.ptrace_scope is " + scope;
  std::fprintf(stderr,
               "warning: %s does not let gdb attach to process %s: %s\n"
               "  fix: try `assay stacks`; under Yama's default, only ranks that were launched by "
               "`assay debug FLAGS -- PROGRAM` admit a debugger\n",
               base::host_name().c_str(), pid.c_str(), cause.c_str());
}

}  // namespace

bool expect_debugger(const std::string& pid, const std::string& start_ticks) {
  if (announce_debugger(living_rank(pid, start_ticks))) return true;
  std::fputs("warning: the Assay above this rank is silent, and may count a debugger's time\n",
             stderr);
  return false;
}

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
  if (records == "-") expect_debugger(pid, arguments.at(1));
  warn_if_protected(pid);
  living_rank(pid, arguments.at(1));
  base::replace_process(command);
}

}  // namespace assay::rank

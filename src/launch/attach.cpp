#include "launch/attach.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "node/rank/marked.hpp"

namespace assay::launch {
namespace {

// Launchers disagree on which signals they pass on, and srun turns SIGTERM into SIGKILL. So each
// node is asked to signal its own ranks.
void signal_ranks(const Request& request, int signal) {
  const Target& target = request.target;
  if (target.scheduler == nullptr) {
    rank::relay_signal(request.mark, signal);
    return;
  }
  const cluster::Step step{.job = target.job,
                           .name = request.mark + "-signal",
                           .hosts = target.hosts,
                           .nodes = request.plan->nodes};
  base::capture(
      target.scheduler->probe_command(step, {base::helper_program("assay-rank"), "--signal",
                                             std::to_string(signal), request.mark}),
      {.timeout = base::Seconds(20), .input = base::Input::idle_pipe, .interruptible = false});
}

}  // namespace

Attachment attachment(bool stdout_to_stderr) {
  struct stat input{};
  struct stat null{};
  const bool is_null = fstat(STDIN_FILENO, &input) == 0 && stat("/dev/null", &null) == 0 &&
                       S_ISCHR(input.st_mode) && input.st_rdev == null.st_rdev;
  return {!is_null, stdout_to_stderr};
}

void attach(const Request& request, base::Supervision& how) {
  how.output = {request.attached->stdout_to_stderr ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO};
  // With nothing to read, the launcher keeps its idle pipe, and the ranks get an empty stdin.
  if (request.attached->has_input) how.input = base::Input::ours;
  // Only the terminal's foreground group may read from it.
  const bool shares_terminal =
      isatty(STDIN_FILENO) == 1 && !(request.hold && request.hold->keeps_terminal);
  if (shares_terminal) how.group = base::Group::ours;
  how.on_signal = [&request, shares_terminal](const base::Signal& signal) {
    const bool has_arrived =
        signal.from_terminal && shares_terminal && request.target.scheduler == nullptr;
    if (!has_arrived) signal_ranks(request, signal.number);
  };
  if (!request.hold) return;
  how.on_start = [&request, &how, also = how.on_start](pid_t launcher) {
    if (also) also(launcher);
    const auto begin = base::Clock::now();
    request.hold->while_held(request, launcher);
    if (how.timeout) *how.timeout += base::Clock::now() - begin;
  };
}

}  // namespace assay::launch

#include "launch/launch.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "launch/fold.hpp"
#include "rank/instructions.hpp"

namespace assay::launch {
namespace {

// The ranks enforce the time-out themselves. This much more, and the launcher is what hangs.
constexpr base::Seconds launcher_allowance{30};

std::vector<std::string> mpirun_words(const Mpi& mpi, const placement::Plan& plan) {
  const std::string ranks = std::to_string(plan.ranks());
  // The launcher binds nothing, so that binding is the same under every MPI.
  if (mpi.family == MpiFamily::mpich) {
    return {mpi.mpirun.value(), "-n",   ranks,      "-hosts", "localhost",
            "-launcher",        "fork", "-bind-to", "none"};
  }
  std::vector<std::string> words{mpi.mpirun.value(),   "-n",        ranks, "--host",
                                 "localhost:" + ranks, "--bind-to", "none"};
  if (geteuid() == 0) words.emplace_back("--allow-run-as-root");
  return words;
}

Outcome launch_plain(const base::Command& command, const Request& request, Log& log) {
  std::array<LineJoiner, 2> streams;
  base::Supervision how{.timeout = request.timeout, .end_strays = true};
  how.on_output = [&](base::Stream stream, std::string_view bytes) {
    streams.at(static_cast<std::size_t>(stream)).add(bytes, log);
  };
  Outcome outcome{.log_begin = log.size(), .log_line = log.next_line()};
  const base::Ending ending = base::supervise(command, how);
  for (LineJoiner& stream : streams) {
    stream.finish(log);
    outcome.last_lines += stream.last_lines("");
  }
  outcome.ranks = {{.started = true, .end = ending}};
  outcome.elapsed = ending.elapsed;
  outcome.log_end = log.size();
  return outcome;
}

// A wrapper that cannot bind or write has met an outside cause, for which no arm is to blame.
void throw_wrapper_fault(const std::string& launcher_output) {
  const std::size_t at = launcher_output.find(rank::fault_prefix);
  if (at == std::string::npos) return;
  throw base::Error(base::Exit::failed,
                    launcher_output.substr(at, launcher_output.find('\n', at) - at),
                    "remove the cause, then run the same command again");
}

Outcome launch_ranks(const base::Command& command, const Request& request, Log& log) {
  base::Supervision how{
      .grace = base::Seconds(5), .input = base::Input::idle_pipe, .end_strays = true};
  if (request.timeout) how.timeout = *request.timeout + launcher_allowance;
  how.before_kill = [] {};
  std::array<LineJoiner, 2> said;
  std::string complaints;
  how.on_output = [&](base::Stream stream, std::string_view bytes) {
    said.at(static_cast<std::size_t>(stream)).add(bytes, log);
    if (stream == base::Stream::err && complaints.size() < (1U << 20)) complaints += bytes;
  };
  base::make_folder(request.records);
  Outcome outcome{
      .ranks = std::vector<RankOutcome>(static_cast<std::size_t>(request.plan->ranks())),
      .launcher = base::supervise(command, how)};
  outcome.elapsed = outcome.launcher->elapsed;
  std::string launcher_lines;
  for (LineJoiner& stream : said) {
    stream.finish(log);
    launcher_lines += stream.last_lines("[launcher] ");
  }

  // What the launcher said lies before this point, so it is never taken for a sample.
  outcome.log_begin = log.size();
  outcome.log_line = log.next_line();
  Fold fold(request.records, log, outcome);
  fold.take_new();
  outcome.last_lines = launcher_lines + fold.finish();
  outcome.log_end = log.size();
  std::error_code ignored;
  std::filesystem::remove_all(request.records, ignored);
  if (failure_of(outcome)) throw_wrapper_fault(complaints);
  return outcome;
}

}  // namespace

base::Command launch_command(const Program& program, const Request& request) {
  base::Command command = program.command;
  if (!request.mark.empty()) command.inherited[base::mark_variable] = request.mark;
  if (!request.plan) return command;

  rank::Instructions instructions{.records = request.records,
                                  .size = request.plan->ranks(),
                                  .cpus = request.plan->cpus,
                                  .timeout = request.timeout,
                                  .inspect = request.inspect,
                                  .command = program.command.argv};
  command.argv.clear();
  if (program.launcher == Launcher::mpirun) {
    instructions.launcher = rank::name_of(program.mpi.value().family);
    command.argv = mpirun_words(*program.mpi, *request.plan);
    base::append(command.argv, program.launcher_arguments);
  } else {
    instructions.start.add(0, instructions.size - 1);
  }
  command.argv.push_back(base::helper_program("assay-rank"));
  base::append(command.argv, rank::to_arguments(instructions));
  return command;
}

Outcome launch(const Program& program, const Request& request, Log& log) {
  const base::Command command = launch_command(program, request);
  return request.plan ? launch_ranks(command, request, log) : launch_plain(command, request, log);
}

}  // namespace assay::launch

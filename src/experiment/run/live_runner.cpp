#include "experiment/run/live_runner.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace assay::experiment {

std::string folder_name(const Scale& scale) {
  return fmt::format("{}n-{}r", scale.nodes, scale.ranks);
}

std::optional<placement::Plan> plan_for(const Spec& spec, const Scale& scale, std::size_t arm,
                                        const std::vector<placement::NodeShape>& nodes) {
  if (spec.has_ranks) {
    return placement::plan(nodes,
                           {scale.ranks / scale.nodes, spec.cpus_per_rank, spec.arms[arm].bind});
  }
  // A child of Assay's own would start with Assay's peak memory.
  const bool needs_wrapper = std::ranges::count(spec.design.metrics, "memory", &Metric::name) > 0;
  return needs_wrapper ? std::optional(placement::Plan{{base::host_name()}}) : std::nullopt;
}

LiveRunner::LiveRunner(const Workbench& bench, std::size_t scale,
                       std::vector<placement::NodeShape> nodes)
    : bench_(bench), scale_(scale), nodes_(std::move(nodes)) {
  const auto folder = bench.folder / folder_name(bench.spec.scales[scale]);
  base::make_folder(folder);
  for (std::size_t arm = 0; arm < bench.spec.arms.size(); ++arm) {
    launch::Log& log = logs_.emplace_back(folder / (bench.spec.arms[arm].name + ".log"));
    const std::string& setup = bench.arms.setup_output[arm];
    if (!setup.empty()) log.write("=== setup ===\n" + setup + (setup.ends_with('\n') ? "" : "\n"));
  }
}

void LiveRunner::make_ready() { base::throw_if_stopped(); }

RunResult LiveRunner::run(const Turn& turn) {
  const ArmSpec& arm = bench_.spec.arms[turn.arm];
  launch::Log& log = logs_[turn.arm];
  const std::string when = turn.attempt ? fmt::format("pair {}", *turn.attempt) : "warm-up";
  run_hook(turn.arm, "prepare", arm.prepare);
  const std::uint64_t first_line = log.next_line();
  log.write("=== " + when + " ===\n");
  const launch::Outcome outcome = launch_arm(turn);
  run_hook(turn.arm, "cleanup", arm.cleanup);
  // A scheduler that ends our job signals the program too, and a moment may lie between the two.
  if (const auto& end = outcome.ranks[0].end; !end || end->signal)
    base::pause_for(base::Seconds(0.1));
  base::throw_if_stopped();
  check_outcome(turn.arm, outcome);

  RunResult result{.outside_cause = "the run was suspended for a while"};
  if (!launch::was_suspended(outcome)) {
    result = bench_.meter.measure(outcome, log,
                                  arm.name + ", in " + (turn.attempt ? "" : "the ") + when);
  }
  result.run.arm = turn.arm;
  result.run.elapsed = outcome.elapsed;
  if (auto& failure = result.run.failure) {
    failure->last_lines = outcome.last_lines;
    failure->log =
        fmt::format("{}/{}.log:{}", folder_name(bench_.spec.scales[scale_]), arm.name, first_line);
    log.write("=== failed: " + failure->cause + " ===\n");
  }
  if (!turn.attempt) check_inputs();
  return result;
}

void LiveRunner::confirm_pair() {
  bench_.lock.check();
  check_inputs();
  learning_outputs_ = false;
}

launch::Outcome LiveRunner::launch_arm(const Turn& turn) {
  const launch::Program& program = bench_.arms.programs[turn.arm];
  launch::Request request{
      .plan = plan_for(bench_.spec, bench_.spec.scales[scale_], turn.arm, nodes_),
      .timeout = bench_.spec.timeout,
      .mark = bench_.mark,
      .inspect = !turn.attempt};
  if (request.plan) {
    request.records = std::filesystem::absolute(bench_.folder) / "live" /
                      fmt::format("{}-{}-{}", bench_.mark.substr(0, 6), scale_, ++runs_);
  }
  echo_once(launch::launch_command(program, request), fmt::format("run {}", turn.arm));
  return launch::launch(program, request, logs_[turn.arm]);
}

void LiveRunner::run_hook(std::size_t arm, const char* kind, const std::string& line) {
  if (line.empty()) return;
  const base::Command command = hook_command(bench_.arms.programs[arm], line);
  echo_once(command, base::to_shell(command));
  // After a stop signal the clean-up still runs, but not for ever.
  const bool stopping = base::stop_signal().has_value();
  if (stopping && std::string_view(kind) == "prepare") base::throw_if_stopped();
  base::Supervision how{.interruptible = !stopping};
  if (stopping) how.timeout = base::Seconds(30);
  const base::Captured hook = base::capture(command, how);
  const std::string output = hook.out + hook.err;
  if (!output.empty()) {
    logs_[arm].write(
        fmt::format("=== {} ===\n{}{}", kind, output, output.ends_with('\n') ? "" : "\n"));
  }
  if (hook.ending.succeeded() || stopping) return;
  throw base::Error(
      base::Exit::failed,
      fmt::format("{}: --{} {} {}{}", bench_.spec.arms[arm].name, kind, base::quote(line),
                  base::describe(hook.ending), launch::quoted_lines(launch::last_lines_of(output))),
      "mend it, or end it with `|| true` if its failure does not matter");
}

void LiveRunner::echo_once(const base::Command& command, const std::string& kind) {
  if (said_.insert(kind).second || bench_.spec.verbose) base::echo(command);
}

void LiveRunner::check_outcome(std::size_t arm, const launch::Outcome& outcome) {
  const std::string& name = bench_.spec.arms[arm].name;
  const launch::Program& program = bench_.arms.programs[arm];
  const auto check_ending = [&](const base::Ending& end) {
    if (end.survivors.empty()) return;
    throw base::Error(
        base::Exit::failed,
        fmt::format("{}: process {} survives SIGKILL, and would disturb every later run", name,
                    end.survivors[0]),
        "it is stuck in the kernel: once it has gone, run the same command");
  };
  if (outcome.launcher) check_ending(*outcome.launcher);
  for (const launch::RankOutcome& rank : outcome.ranks) {
    const auto launched_as = program.mpi ? std::optional(program.mpi->family) : std::nullopt;
    if (rank.loaded_mpi && rank.loaded_mpi != launched_as && outcome.ranks.size() > 1) {
      throw base::usage_error(
          fmt::format("{}: the program loaded {}, but its ranks were started {}, so they form no "
                      "common world",
                      name, rank::name_of(*rank.loaded_mpi),
                      program.mpi ? "for " + program.mpi->version : "with no launcher"),
          fmt::format("pass --mpi {}", rank::name_of(*rank.loaded_mpi)));
    }
    if (!rank.end) continue;
    check_ending(*rank.end);
    if (rank.end->strays > 0 && rank.end->succeeded() && said_.insert("strays " + name).second) {
      const std::string text =
          name + " leaves processes running when it exits; they are ended, and not timed";
      base::warn(text);
      bench_.recorder.event(scale_, text);
    }
  }
}

void LiveRunner::check_inputs() {
  for (const std::string& path : bench_.inputs.check(learning_outputs_)) {
    bench_.recorder.output(path);
    base::note(path + " changed in the first runs, so it is taken for an output and not watched");
  }
}

}  // namespace assay::experiment

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/live_gate.hpp"
#include "workflow/steps/observer.hpp"

namespace assay::workflow::steps {
namespace {

// Returns what went wrong, if anything. With ids and no filter, scancel makes no query.
std::string cancel_by_id(const Run& run, const std::vector<std::string>& arguments) {
  std::vector<std::string> argv{"scancel"};
  base::append(argv, arguments);
  const base::Command scancel =
      in_plain_environment(argv, run.user, run.observed(store::opened_name).list("environment"));
  base::echo(scancel);
  const base::Captured reply = base::capture(
      scancel, {.timeout = run.campaign.timing.command_timeout, .interruptible = false});
  if (reply.ending.succeeded()) return "";
  return fmt::format("scancel {}: {}", base::describe(reply.ending),
                     base::printable(base::trim(reply.err)));
}

void request_stop(const Run& run, bool abandon) {
  if (abandon) {
    run.mark(store::stop_request_name, {{"mode", "abandon"}});
    return;
  }
  LiveGate gate(run);
  if (!gate.look().reached) {
    throw refusal("the endpoint is not reached: " + gate.progress(),
                  fmt::format("wait with {} --follow; --abandon ends a broken run, and censors it",
                              run.command("watch")));
  }
  run.mark(store::stop_request_name, {{"mode", "endpoint"}});
}

void cancel_main_job(const Run& run, const std::string& job) {
  // A plain scancel would kill the job after Slurm's KillWait, in the middle of its teardown.
  const bool started = run.has(store::started_name);
  const std::string fault = cancel_by_id(
      run, started ? std::vector<std::string>{"--batch", "--signal=TERM", job} : std::vector{job});
  if (fault.empty()) {
    run.mark(store::cancelled_name, {{"job", job}});
  } else if (!run.has(store::finished_name)) {
    throw refusal(fault, "run the same command again; if the job is gone, " + abort_command(run));
  }
}

bool finishes_within(const Run& run, base::Seconds wait) {
  const auto end = base::Clock::now() + wait;
  while (!run.has(store::finished_name)) {
    if (base::Clock::now() >= end) return false;
    base::pause_for(std::min(run.campaign.timing.poll, base::Seconds(0.5)));
  }
  return true;
}

}  // namespace

Outcome stop(const Run& run, const StopOrders& orders) {
  require_benchmark_user(run, "stop");
  require_phase(run, {Phase::open}, "stop");
  const auto job = main_job(run);
  if (!job) {
    throw base::usage_error(run.folder.string() + " has no job to stop",
                            "run: " + run.command("launch"));
  }
  if (run.has(store::finished_name)) return standing(run);
  if (!run.has(store::stop_request_name)) request_stop(run, orders.abandon);
  if (!run.has(store::cancelled_name)) cancel_main_job(run, *job);

  const base::Seconds wait = orders.wait.value_or(run.campaign.timing.stop_wait);
  // A job that was cancelled in the queue writes no marker; one that had just begun soon does.
  if (!run.has(store::started_name)) finishes_within(run, std::min(wait, base::Seconds(5)));
  if (!run.has(store::started_name)) {
    return {"job " + *job + " was cancelled before it started",
            run.command("abort") + " --reason TEXT", store::name_of_user(run.observer())};
  }
  if (finishes_within(run, wait)) return standing(run);
  throw refusal(
      fmt::format("job {} has not finished after {}; its back end may still be ending", *job,
                  base::describe_duration(wait)),
      "stop again with a longer --wait-seconds; if the job was killed, " + abort_command(run));
}

}  // namespace assay::workflow::steps

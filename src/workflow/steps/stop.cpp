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

// Returns what went wrong, if anything. With an id and no option, scancel makes no query.
std::string cancel_by_id(const Run& run, const std::string& job) {
  const base::Command scancel = in_plain_environment(
      {"scancel", job}, run.user, run.observed(store::opened_name).list("environment"));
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

bool appears_within(const Run& run, std::initializer_list<const char*> markers,
                    base::Seconds wait) {
  const auto end = base::Clock::now() + wait;
  while (std::ranges::none_of(markers, [&](const char* name) { return run.has_now(name); })) {
    if (base::Clock::now() >= end) return false;
    base::pause_for(std::min(run.campaign.timing.poll, base::Seconds(0.5)));
  }
  return true;
}

// A running job takes the request from its file. scancel is the fall-back: a plain one has Slurm
// kill the job after KillWait, even in its teardown, and one with --signal loads the whole queue.
void cancel_main_job(const Run& run, const std::string& job) {
  const base::Seconds patience(run.has_now(store::started_name) ? 15 : 0);
  if (appears_within(run, {store::cancelled_name, store::finished_name}, patience)) return;
  const std::string fault = cancel_by_id(run, job);
  if (fault.empty()) {
    run.mark(store::cancelled_name, {{"by", "scancel"}});
  } else if (!run.has_now(store::finished_name)) {
    throw refusal(fault, "run the same command again; if the job is gone, " + abort_command(run));
  }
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
  if (run.has(store::finished_name)) return run_status(run);
  if (!run.has(store::stop_request_name)) request_stop(run, orders.abandon);
  cancel_main_job(run, *job);

  const base::Seconds wait = orders.wait.value_or(run.campaign.timing.stop_wait);
  // A job that was cancelled in the queue writes no marker; one that had just begun soon does.
  if (!run.has(store::started_name))
    appears_within(run, {store::finished_name}, std::min(wait, base::Seconds(5)));
  if (!run.has(store::started_name)) {
    return {"job " + *job + " was cancelled before it started",
            run.command("abort") + " --reason TEXT", store::name_of_user(run.observer())};
  }
  if (appears_within(run, {store::finished_name}, wait)) return run_status(run);
  throw refusal(
      fmt::format("job {} has not finished after {}; its back end may still be ending", *job,
                  base::describe_duration(wait)),
      "stop again with a longer --wait-seconds; if the job was killed, " + abort_command(run));
}

}  // namespace assay::workflow::steps

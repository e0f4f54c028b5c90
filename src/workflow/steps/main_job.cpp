#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <thread>

#include "base/command.hpp"
#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/version.hpp"
#include "workflow/energy/rapl.hpp"
#include "workflow/job/job.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/seal.hpp"

namespace assay::workflow::steps {
namespace {

// Turns `stop`'s request into the signal that a cancellation would bring, at no RPC.
void await_stop_request(const std::stop_token& over, const Run& run) {
  const auto pause = std::min(run.campaign.timing.poll, base::Seconds(0.25));
  for (; !over.stop_requested(); std::this_thread::sleep_for(pause)) {
    try {
      if (!run.has_now(store::stop_request_name)) continue;
      if (run.mark(store::cancelled_name, {{"by", "request"}})) ::kill(::getpid(), SIGTERM);
      return;
    } catch (const base::Error&) {
      continue;  // the file system may recover, and `stop` falls back on scancel
    }
  }
}

JobEnd run_measured(const Run& run) {
  try {
    run.mark(store::hashes_name, hash_pipeline_files(run.campaign));
    const std::jthread listener(await_stop_request, std::cref(run));
    const EnergySampler energy(run.folder / store::live_energy_name);
    return run_pipeline({run.campaign, run.cell.backend, run.pipeline_folder});
  } catch (const base::Error& error) {
    return {error.exit_code(), std::string(error.what()) + " (" + error.fix() + ")"};
  } catch (const std::exception& error) {
    return {static_cast<int>(base::Exit::failed), error.what()};
  }
}

}  // namespace

int be_main_job(const Run& run) {
  // First of all: once the start marker is there, `stop` relies on a signal's being handled.
  base::watch_signals();
  require_benchmark_user(run, "the main job");
  require_phase(run, {Phase::open}, "start the main job of");
  const auto job = base::variable("SLURM_JOB_ID");
  if (!job || !run.has(store::launching_name)) {
    throw base::usage_error("only a launch starts a run's main job",
                            "run: " + run.command("launch"));
  }
  // An observer who is not root must be able to read the trace.
  ::umask(022);
  if (!run.mark(store::started_name,
                {{"job", *job}, {"host", base::host_name()}, {"version", base::version()}})) {
    throw refusal("a main job of this run has started before", abort_command(run));
  }
  const JobEnd end = run_measured(run);
  store::Members finished{{"job", *job}, {"exit_code", static_cast<double>(end.exit_code)}};
  if (const auto signal = base::stop_signal()) finished["signal"] = base::signal_name(*signal);
  if (!end.teardown_fault.empty()) {
    base::warn(end.teardown_fault);
    finished["fault"] = end.teardown_fault.substr(0, 4000);
  }
  run.mark(store::finished_name, finished);
  return end.exit_code == 0 && !end.teardown_fault.empty() ? 1 : end.exit_code;
}

}  // namespace assay::workflow::steps

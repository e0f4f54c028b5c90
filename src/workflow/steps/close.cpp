#include <sys/stat.h>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "workflow/sdiag/sdiag.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/steps/seal.hpp"
#include "workflow/store/run.hpp"

namespace assay::workflow::steps {
namespace {

void require_finished_job(const Run& run) {
  if (!run.has(store::finished_name)) {
    const Outcome now = run_status(run);
    throw refusal("the main job has not written its finish marker (" + now.summary + ")",
                  fmt::format("as {}, run: {}; if the job was killed, {}", now.next_user, now.next,
                              abort_command(run)));
  }
  for (const char* name : {store::submitted_name, store::started_name, store::finished_name}) {
    if (run.handed_off(name)) continue;
    throw refusal((run.folder / name).string() + " is missing",
                  fmt::format("if a launch was interrupted, have {} launch again; otherwise, {}",
                              run.user.name, abort_command(run)));
  }
  main_job(run);
}

// Each marker has two times, its writer's and the file server's, which lets writers be compared.
void warn_of_clock_skew(const Run& run) {
  const auto lead = [](const store::Marker& marker) {
    struct stat status{};
    if (::lstat(marker.path.c_str(), &status) != 0) return 0.0;
    return marker.time() - static_cast<double>(status.st_mtim.tv_sec) -
           static_cast<double>(status.st_mtim.tv_nsec) / 1e9;
  };
  const double skew = lead(run.handed_off(store::started_name).value()) -
                      lead(run.handed_off(store::submitted_name).value());
  if (std::abs(skew) < 2) return;
  const std::string text = fmt::format(
      "the main job's clock seems {:.1f} s {} that of the host that took t0, and walltime is off "
      "by as much",
      std::abs(skew), skew > 0 ? "ahead of" : "behind");
  base::warn(text);
  run.log("clock-skew", text);
}

// Returns `drained`, or `residual`, or neither if Slurm did not answer.
store::Members drain(const Run& run, const CloseOrders& orders) {
  const base::Seconds wait = orders.drain.value_or(run.campaign.timing.drain);
  const auto end = base::Clock::now() + wait;
  while (true) {
    store::Members left;
    std::string cause;
    try {
      const std::vector<QueuedJob> jobs = queued_jobs(run);
      if (jobs.empty()) return {{"drained", store::epoch_now()}};
      left["residual"] = static_cast<double>(jobs.size());
      cause = fmt::format("{} still has {}", run.user.name, describe_jobs(jobs));
    } catch (const base::Error& error) {
      if (base::is_stop(error)) throw;
      cause = error.what();
    }
    const base::Seconds time_left = end - base::Clock::now();
    if (time_left.count() > 0) {
      base::pause_for(std::min(run.campaign.timing.poll, time_left));
    } else if (orders.allow_residual) {
      run.log("not-drained", cause);
      return left;
    } else {
      throw refusal(
          fmt::format("the queue has not drained after {}: {}", base::describe_duration(wait),
                      cause),
          "find out why, then close again with a longer --drain-seconds; --allow-residual keeps "
          "the evidence but censors the run");
    }
  }
}

void end_window(const Run& run, const CloseOrders& orders) {
  store::Members window = drain(run, orders);
  stop_sampler(run);
  base::note("settling for " + base::describe_duration(run.campaign.timing.settle));
  base::pause_for(run.campaign.timing.settle);
  const std::string boundary = ask_sdiag(run);
  window["after"] = store::epoch_now();
  parse_sdiag(boundary, "sdiag's output");
  store::set_aside(run.folder / after_name);
  store::publish(run.folder / after_name, boundary);
  keep_sample(run, boundary);
  run.mark(store::window_name, window);
  run.log("window-closed");
}

void keep_share(const Run& run) {
  const std::filesystem::path path = run.folder / "fairshare-after.txt";
  if (!run.campaign.reset_fairshare || store::is_present(path)) return;
  try {
    store::publish(path, ask_sshare(run));
  } catch (const base::Error& error) {
    if (base::is_stop(error)) throw;
    base::warn(fmt::format("the share after the run is not recorded: {}", error.what()));
  }
}

}  // namespace

Outcome close(const Run& run, const CloseOrders& orders) {
  act_as_observer(run);
  if (run.phase() != Phase::closed || !store::holds_lock(run)) {
    require_phase(run, {Phase::open, Phase::closing}, "close");
  }
  const auto turn = take_turn(run.folder);
  store::require_no_other_holder(run);
  if (!store::holds_lock(run)) {
    throw refusal("this run no longer holds the cluster's lock, so another may have overlapped it",
                  abort_command(run));
  }
  if (run.phase() != Phase::closed) {
    require_phase(run, {Phase::open, Phase::closing}, "close");
    require_unchanged_spec(run);
    require_finished_job(run);
    if (run.phase() == Phase::open) end_window(run, orders);
    keep_share(run);
    warn_of_clock_skew(run);
    freeze_evidence(run);
    validate(run);
    store::publish(run.folder / record_name, record_text(make_record(run)));
    run.log("closed");
  }
  store::release_lock(run);
  return run_status(run);
}

}  // namespace assay::workflow::steps

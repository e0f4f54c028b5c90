#include <utility>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/live_gate.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/store/record.hpp"
#include "workflow/store/run.hpp"

namespace assay::workflow::steps {
namespace {

Outcome status_of_open_run(const Run& run, const std::string& observer) {
  if (!run.has(store::submitted_name)) {
    return {
        run.has(store::launching_name) ? "its launch was interrupted or failed" : "not launched",
        run.command("launch"), run.user.name};
  }
  const std::string job = "job " + main_job(run).value_or("?");
  if (const auto finished = run.handed_off(store::finished_name)) {
    return {fmt::format("{} has finished with exit code {}", job, finished->whole("exit_code")),
            run.command("close"), observer};
  }
  if (run.has(store::stop_request_name)) {
    return {job + " is being stopped", run.command("stop"), run.user.name};
  }
  return {job + (run.has(store::started_name) ? " has started" : " is queued"),
          run.command("watch") + " --follow", "anyone"};
}

Outcome status_of_closed_run(const Run& run, const std::string& observer) {
  const std::filesystem::path path = run.folder / record_name;
  const RunRecord record = parse_record(base::read_file(path, 1 << 24), path);
  const std::string state =
      fmt::format("{}, exit code {}", record.state, record.exit_code.value_or(0));
  if (!record.failure.empty()) {
    return {fmt::format("failed ({}): {}", state, record.failure),
            run.command("replace") + " --reason TEXT", observer, base::Exit::failed};
  }
  const std::string summary = "complete (" + state + ")";
  for (const auto& declared : run.campaign.backends) {
    const Run other = store::run_of(run.campaign, {record.venue, record.replicate, declared.first});
    if (other.phase() == Phase::none) return {summary, other.command("open"), observer};
  }
  return {summary,
          fmt::format("assay workflow audit {} --through-rep {}",
                      base::quote(run.campaign.monitor_root.string()), record.replicate),
          "anyone"};
}

}  // namespace

Outcome run_status(const Run& run) {
  const Phase phase = run.phase();
  if (phase == Phase::none) return {"not opened", run.command("open"), "the observer"};
  const std::string observer = store::name_of_user(run.observer());
  if (phase == Phase::opening) return {"being opened", run.command("open"), observer};
  if (phase == Phase::open) return status_of_open_run(run, observer);
  if (phase == Phase::closing) return {"its window is closed", run.command("close"), observer};
  Outcome outcome =
      phase == Phase::closed
          ? status_of_closed_run(run, observer)
          : Outcome{"aborted: " + base::printable(run.observed(aborted_name).text("reason")),
                    run.command("replace") + " --reason TEXT", observer, base::Exit::failed};
  if (store::holds_lock(run)) {
    outcome.next =
        phase == Phase::closed ? run.command("close") : run.command("abort") + " --reason TEXT";
    outcome.next_user = observer;
  }
  return outcome;
}

Outcome status_of(const Run& run) {
  try {
    Outcome outcome = run_status(run);
    if (run.phase() != Phase::open) return outcome;
    LiveGate gate(run);
    gate.look();
    outcome.summary += "; " + gate.progress();
    if (!sampler_is_alive(run)) outcome.summary += "; its sampler is not running";
    return outcome;
  } catch (const base::Error& error) {
    if (base::is_stop(error)) throw;
    return {error.what()};
  }
}

Run find_run(const Campaign& campaign, const store::Cell& cell) {
  Run run = store::run_of(campaign, cell);
  if (!run.has(store::opening_name)) return run;
  Run frozen = store::run_in(run.folder);
  if (frozen.campaign.text != campaign.text && frozen.phase() < Phase::closed) {
    base::warn(fmt::format("{} has changed since {} was opened; that run keeps its own copy",
                           campaign.file.string(), run.folder.string()));
  }
  return frozen;
}

Outcome watch(const Run& run, bool follow) {
  require_phase(run, {Phase::open, Phase::closing, Phase::closed, Phase::aborted}, "watch");
  LiveGate gate(run);
  for (std::string shown;; base::pause_for(run.campaign.timing.poll)) {
    // Before the look, so that the last rows of a pipeline that has just ended are seen.
    const bool ended = run.has(store::finished_name) || run.phase() != Phase::open;
    const bool reached = gate.look().reached;
    if (ended) {
      Outcome outcome = run_status(run);
      outcome.summary =
          fmt::format("the endpoint {}: {}; {}", reached ? "is reached" : "was missed",
                      gate.progress(), outcome.summary);
      outcome.exit = reached ? base::Exit::done : base::Exit::failed;
      return outcome;
    }
    if (reached) {
      return {"the endpoint is reached: " + gate.progress(), run.command("stop"), run.user.name};
    }
    if (!follow) {
      return {"not yet: " + gate.progress(), run.command("watch") + " --follow", "anyone",
              base::Exit::failed};
    }
    if (std::exchange(shown, gate.progress()) != gate.progress()) base::note(shown);
  }
}

}  // namespace assay::workflow::steps

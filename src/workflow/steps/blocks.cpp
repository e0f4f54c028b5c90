#include <unistd.h>

#include <algorithm>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/live_gate.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/store/run.hpp"

// `run`: the same steps, driven through whole blocks.
namespace assay::workflow::steps {
namespace {

// How long a pipeline with nothing declared after its endpoint is given to end by itself.
constexpr base::Seconds own_end_patience{60};
// The queue is looked at once in this many polls, to notice a main job that died without a word.
constexpr int polls_per_queue_look = 24;

std::vector<Backend> order_of_block(const Campaign& campaign, const Run& any) {
  std::vector<std::string> names;
  std::map<std::string, Backend> declared;
  for (const auto& backend : campaign.backends) {
    names.push_back(backend_text(backend.first));
    declared[names.back()] = backend.first;
  }
  std::shuffle(names.begin(), names.end(), std::mt19937_64(base::random_number()));
  const std::filesystem::path path = any.folder.parent_path() / "order.json";
  store::write_marker(path, {{"order", names}});
  const auto recorded = store::read_marker(path, geteuid(), any.user.uid).value().list("order");
  if (!std::ranges::is_permutation(recorded, names)) {
    throw refusal(fmt::format("{} has the back ends {}, but the campaign now declares others",
                              path.string(), base::join(recorded, ", ")),
                  "restore the campaign, or start a new one");
  }
  std::vector<Backend> order(recorded.size());
  std::ranges::transform(recorded, order.begin(), [&](auto& name) { return declared.at(name); });
  return order;
}

void open_after_any_roll(const Run& run, int position) {
  const Timing& timing = run.campaign.timing;
  while (const auto left =
             roll_is_near(timing, timing.before + timing.settle, store::epoch_now())) {
    const base::Seconds wait = *left + pause_after_roll;
    base::note("waiting " + base::describe_duration(wait) + ", until after sdiag's daily roll");
    base::pause_for(wait);
  }
  open(run, position);
}

void step_as_user(const Run& run, const std::vector<std::string>& step) {
  std::vector<std::string> argv{base::own_program(), "workflow"};
  base::append(argv, step);
  argv.push_back(run.folder);
  base::Command command = as_user(run.user, argv);
  command.folder = "/";
  const base::Captured reply = base::capture(command, {.group = base::Group::own_session});
  base::write_to_stderr(base::printable(reply.err));
  if (reply.ending.succeeded()) return;
  throw refusal(fmt::format("{}, as {}, {}", step[0], run.user.name, base::describe(reply.ending)),
                "do as it says, then run the same command again");
}

bool job_is_gone(const Run& run, const std::string& job) {
  try {
    return std::ranges::count(queued_jobs(run), job, &QueuedJob::id) == 0;
  } catch (const base::Error& error) {
    if (base::is_stop(error)) throw;
    return false;
  }
}

enum class Wait : std::uint8_t { finished, endpoint, over_limit, job_lost, ended_elsewhere };

Wait wait_for_endpoint(const Run& run) {
  const Timing& timing = run.campaign.timing;
  const std::string job = main_job(run).value();
  const double t0 = run.handed_off(store::submitted_name).value().number("t0");
  LiveGate gate(run);
  std::optional<base::Clock::time_point> reached;
  bool gone = false;
  for (std::int64_t polls = 1;; ++polls, base::pause_for(timing.poll)) {
    if (run.phase() != Phase::open) return Wait::ended_elsewhere;
    if (run.has(store::finished_name)) return Wait::finished;
    const GateState& state = gate.look();
    base::show_live_line(gate.progress());
    if (state.reached) {
      if (!reached) reached = base::Clock::now();
      if (!run.campaign.endpoint.after.empty() || !state.undeclared.empty() ||
          base::Clock::now() - *reached >= std::min(own_end_patience, timing.stop_wait)) {
        return Wait::endpoint;
      }
    } else if (timing.run_limit && store::epoch_now() - t0 > timing.run_limit->count()) {
      return Wait::over_limit;
    }
    // Twice, since a shared file system may show the marker late.
    if (polls % polls_per_queue_look == 0) {
      const bool was_gone = std::exchange(gone, job_is_gone(run, job));
      if (was_gone && gone && !run.has(store::finished_name)) return Wait::job_lost;
    }
  }
}

void see_job_out(const Run& run, const StopOrders& stopping) {
  start_sampler(run);
  if (!run.has(store::submitted_name)) step_as_user(run, {"launch"});
  const Wait wait = run.has(store::stop_request_name) ? Wait::endpoint : wait_for_endpoint(run);
  if (wait == Wait::job_lost) {
    abort(run, "the main job ended without its finish marker", false);
  } else if (wait == Wait::endpoint || wait == Wait::over_limit) {
    std::vector<std::string> step{"stop"};
    if (stopping.wait) step.push_back(fmt::format("--wait-seconds={:.0f}", stopping.wait->count()));
    if (wait == Wait::over_limit) {
      base::warn("the run is over the campaign's limit, and is abandoned");
      run.log("over-limit");
      step.emplace_back("--abandon");
    }
    step_as_user(run, step);
    if (!run.has(store::started_name)) abort(run, "the main job was stopped in the queue", false);
  }
}

Outcome drive(const Run& run, int position, const StopOrders& stopping,
              const CloseOrders& closing) {
  act_as_observer(run);
  if (run.phase() > Phase::none && run.phase() < Phase::closed &&
      !run.observed(store::opening_name).has("position")) {
    throw refusal(run.folder.string() + " was opened by hand",
                  "finish it by hand first; see " + run.command("status"));
  }
  if (run.phase() <= Phase::opening) open_after_any_roll(run, position);
  if (run.phase() == Phase::open && !run.has(store::finished_name)) see_job_out(run, stopping);
  if (run.phase() == Phase::open && !run.has(store::submitted_name)) step_as_user(run, {"launch"});
  if (run.phase() < Phase::closed || store::holds_lock(run)) {
    if (run.phase() != Phase::aborted) return close(run, closing);
    abort(run, "finishing an abort", false);
  }
  return run_status(run);
}

}  // namespace

Outcome run_blocks(const Campaign& campaign, const std::string& venue, int first, int last,
                   const StopOrders& stopping, const CloseOrders& closing) {
  if (geteuid() != 0) {
    throw base::usage_error("run needs root, to launch and stop as " + campaign.user,
                            "run it as root, or drive the steps by hand");
  }
  std::vector<std::string> failed;
  std::size_t complete = 0;
  for (int replicate = first; replicate <= last; ++replicate) {
    const Run any = store::run_of(campaign, {venue, replicate, campaign.backends.begin()->first});
    act_as_observer(any);
    store::require_trusted(campaign.file, "the campaign file");
    check_setup(any);
    store::open_folder(any.folder.parent_path(), any.user.uid, true);
    const auto turn = take_turn(any.folder.parent_path());
    int position = 0;
    for (const Backend backend : order_of_block(campaign, any)) {
      const Run run = find_run(campaign, {venue, replicate, backend});
      const std::string name =
          fmt::format("{}/rep{}/{}", venue, replicate, run.cell.backend_name());
      const bool was_over = run.phase() >= Phase::closed;
      if (!was_over) base::note(name + ": running");
      const Outcome outcome = drive(run, ++position, stopping, closing);
      base::note(name + ": " + outcome.summary);
      if (outcome.exit == base::Exit::done) {
        ++complete;
      } else if (was_over) {
        failed.push_back(name);
      } else {
        throw refusal(name + " " + outcome.summary,
                      "run the same command to go on without it; if the cause lay outside the "
                      "experiment, first run: " +
                          outcome.next);
      }
    }
  }
  const std::string summary = base::counted(complete, "run") + " complete";
  return {failed.empty() ? summary : summary + "; failed: " + base::join(failed, ", "),
          fmt::format("assay workflow audit {} --through-rep {}",
                      base::quote(campaign.monitor_root.string()), last),
          "anyone", failed.empty() ? base::Exit::done : base::Exit::failed};
}

}  // namespace assay::workflow::steps

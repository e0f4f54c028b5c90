
#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/signals.hpp"
#include "base/spawn.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/store/record.hpp"
#include "workflow/store/run.hpp"

namespace assay::workflow::steps {
namespace {

constexpr base::Seconds sampler_patience{60};

std::filesystem::path sampler_folder(const Run& run) {
  return (run.folder / samples_folder).parent_path();
}

bool sampler_comes_to(const Run& run, bool alive) {
  const auto end = base::Clock::now() + sampler_patience;
  while (sampler_is_alive(run) != alive) {
    if (base::Clock::now() > end) return false;
    base::pause_for(base::Seconds(0.05));
  }
  return true;
}

// An `open` that fails gives up the lock, and the cluster may then be another run's.
bool wants_samples(const Run& run) {
  const Phase phase = run.phase();
  return phase == Phase::open || (phase == Phase::opening && store::holds_lock(run));
}

void take_sample(const Run& run) {
  try {
    keep_sample(run, ask_sdiag(run));
  } catch (const base::Error& error) {
    if (base::is_stop(error)) throw;
    run.log("sample-failed", error.what());
  }
}

}  // namespace

void keep_sample(const Run& run, const std::string& text) {
  const auto second = static_cast<std::int64_t>(store::epoch_now());
  store::publish(run.folder / samples_folder / fmt::format("sdiag_{}.txt", second), text);
}

// Only the name is looked at first: `owner` alone would contend for the lock of one that starts.
bool sampler_is_alive(const Run& run) {
  return base::FolderLock::last_owner(sampler_folder(run)) &&
         base::FolderLock::owner(sampler_folder(run));
}

void start_sampler(const Run& run) {
  if (sampler_is_alive(run)) return;
  const base::File log(sampler_folder(run) / "sampler.log", O_WRONLY | O_CREAT | O_APPEND);
  const base::Command sampler{
      {base::own_program(), "workflow", "sampler", run.folder}, {}, {}, "/"};
  base::spawn(sampler, {-1, log.fd(), log.fd()}, base::Group::own_session);
  if (!sampler_comes_to(run, true)) {
    throw refusal("the sdiag sampler did not start", "see " + log.path().string());
  }
}

void stop_sampler(const Run& run) {
  if (!sampler_is_alive(run)) return;
  base::FolderLock::ask_owner_to_stop(sampler_folder(run));
  if (sampler_comes_to(run, false)) return;
  const auto owner = base::FolderLock::last_owner(sampler_folder(run)).value_or(base::LockOwner{});
  throw refusal(fmt::format("the sdiag sampler (pid {} on {}) does not end", owner.pid, owner.host),
                "end it, then run the same command again");
}

void be_sampler(const Run& run) {
  act_as_observer(run);
  const base::FolderLock alive(sampler_folder(run));
  const Timing& timing = run.campaign.timing;
  run.log("sampler-started");
  auto last = base::Clock::now();
  bool stop_sampled = run.has(store::stop_request_name);
  try {
    while (wants_samples(run)) {
      // One more sample at the stop tells the workload's RPCs from its teardown's.
      const bool stop_is_new = !stop_sampled && run.has(store::stop_request_name);
      if (stop_is_new || base::Clock::now() - last >= timing.sample_interval) {
        last = base::Clock::now();
        stop_sampled = stop_sampled || stop_is_new;
        take_sample(run);
      }
      base::pause_for(std::min({timing.poll, timing.sample_interval, base::Seconds(1)}));
    }
  } catch (const base::Error& error) {
    if (!base::is_stop(error)) throw;
  }
}

}  // namespace assay::workflow::steps

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/store/record.hpp"
#include "workflow/store/run.hpp"

// `abort` and `replace`: the two ways in which a run is given up, with nothing deleted.
namespace assay::workflow::steps {
namespace {

// Slurm says which jobs are the run's, by the folder that they work in. The user's markers could
// name anybody's.
void cancel_jobs_of(const Run& run) {
  const std::string inside = std::filesystem::weakly_canonical(run.pipeline_folder) / "";
  std::vector<std::string> argv{"scancel", "--user=" + run.user.name};
  try {
    for (const QueuedJob& job : queued_jobs(run)) {
      const std::string folder = job.folder / "";
      const std::string id = job.id.substr(0, job.id.find_first_of("_+"));
      if (base::to_number<std::uint32_t>(id) && std::ranges::count(argv, id) == 0 &&
          (folder.starts_with(inside) || folder.starts_with((run.pipeline_folder / "").string()))) {
        argv.push_back(id);
      }
    }
    if (argv.size() == 2) return;
    base::echo({argv});
    ask_slurm(run, {argv});
  } catch (const base::Error& error) {
    if (base::is_stop(error)) throw;
    base::warn(fmt::format("the run's jobs may be left, and {} must cancel them: {}", run.user.name,
                           error.what()));
  }
}

void move_aside(const Run& run, const std::filesystem::path& folder, const std::string& suffix) {
  if (!store::is_present(folder)) return;
  const base::Descriptor parent = store::open_folder(folder.parent_path(), run.user.uid, false);
  const std::string name = folder.filename();
  errno = EEXIST;
  if (store::is_present(folder.string() + suffix) ||
      ::renameat(parent.get(), name.c_str(), parent.get(), (name + suffix).c_str()) != 0) {
    throw base::system_error(fmt::format("cannot move {} to {}", folder.string(), name + suffix));
  }
}

std::string free_suffix(const Run& run) {
  for (int number = 1;; ++number) {
    std::string suffix = fmt::format(".invalidated-{:02}", number);
    if (!store::is_present(run.folder.string() + suffix) &&
        !store::is_present(run.pipeline_folder.string() + suffix)) {
      return suffix;
    }
  }
}

}  // namespace

Outcome abort(const Run& run, const std::string& reason, bool keep_job) {
  act_as_observer(run);
  require_reason(reason);
  if (run.phase() == Phase::none && store::holds_lock(run)) {
    const auto turn = store::is_present(run.folder) ? take_turn(run.folder) : nullptr;
    store::release_lock(run);
    return {"the lock of a run that never began is released"};
  }
  if (run.phase() != Phase::aborted || !store::holds_lock(run)) {
    require_phase(run, {Phase::opening, Phase::open, Phase::closing}, "abort");
  }
  const auto turn = take_turn(run.folder);
  require_phase(run, {Phase::opening, Phase::open, Phase::closing, Phase::aborted}, "abort");
  if (run.mark(aborted_name, {{"reason", reason}})) run.log("aborted", reason);
  stop_sampler(run);
  if (!keep_job && run.has(store::opened_name)) cancel_jobs_of(run);
  store::release_lock(run);
  Outcome outcome = run_status(run);
  outcome.exit = base::Exit::done;
  return outcome;
}

Outcome replace(const Run& run, const std::string& reason) {
  act_as_observer(run);
  require_reason(reason);
  require_phase(run, {Phase::closed, Phase::aborted}, "replace");
  if (store::holds_lock(run)) {
    throw refusal(run.folder.string() + " still holds the cluster's lock",
                  "run: " + run_status(run).next);
  }
  // The marker first and the observer's folder last, so that a rerun finds both.
  if (run.mark(replaced_name, {{"reason", reason}, {"suffix", free_suffix(run)}})) {
    run.log("replaced", reason);
  }
  const std::string suffix = run.observed(replaced_name).text("suffix");
  move_aside(run, run.pipeline_folder, suffix);
  move_aside(run, run.folder, suffix);
  return {fmt::format("both folders are kept as {}{}", run.cell.backend_name(), suffix),
          run.command("open"), "the observer"};
}

}  // namespace assay::workflow::steps

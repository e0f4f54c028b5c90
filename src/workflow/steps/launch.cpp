#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/steps/seal.hpp"
#include "workflow/store/run.hpp"

namespace assay::workflow::steps {
namespace {

// `--parsable` prints ID or ID;CLUSTER.
std::optional<std::string> job_in_sbatch_output(const Run& run) {
  const std::string output = base::read_if_present(run.folder / store::sbatch_output_name);
  auto lines = base::split(output, '\n');
  if (!lines.empty()) lines.pop_back();
  for (const std::string_view line : lines) {
    const std::string_view id = line.substr(0, line.find(';'));
    if (base::to_number<std::uint32_t>(id)) return std::string(id);
  }
  return std::nullopt;
}

// Without the lock, the job could fall into another run's window. The lock root may be closed to
// the user, or local to the observer's host; `close` checks the lock in any case.
void require_lock_if_visible(const Run& run) {
  if (::access(run.campaign.lock_root.c_str(), X_OK) != 0) return;
  store::require_no_other_holder(run);
  if (store::holds_lock(run)) return;
  if (run.observed(store::opening_name).text("host") != base::host_name()) return;
  throw refusal("this run no longer holds the cluster's lock", abort_command(run));
}

Outcome launched(const Run& run, const std::string& summary) {
  return {summary, run.command("watch") + " --follow", "anyone"};
}

// Asking Slurm would add to the user's row, so the job is known from files or not at all.
Outcome take_up_submission(const Run& run, const store::Marker& launching) {
  auto job = job_in_sbatch_output(run);
  if (!job) job = main_job(run);
  if (!job) {
    throw refusal("an earlier launch ended with no job id, and a second sbatch would be counted",
                  "if its job starts after all, launch again; otherwise, " + abort_command(run));
  }
  run.mark(store::submitted_name,
           {{"job", *job}, {"t0", launching.time()}, {"recovered", "from an interrupted launch"}});
  return launched(run, "job " + *job + " was submitted by a launch that was interrupted");
}

}  // namespace

Outcome launch(const Run& run) {
  require_benchmark_user(run, "launch");
  require_phase(run, {Phase::open}, "launch");
  require_same_version(run);
  require_unchanged_spec(run);
  // sbatch's output file is made just before sbatch starts, so without it nothing was submitted.
  const bool sbatch_ran = run.has(store::sbatch_output_name);
  const auto launching = run.handed_off(store::launching_name);
  if (sbatch_ran && launching && !run.has(store::submitted_name)) {
    return take_up_submission(run, *launching);
  }

  const store::Marker opened = run.observed(store::opened_name);
  const base::Command sbatch =
      in_plain_environment(opened.list("sbatch"), run.user, opened.list("environment"));
  if (!base::find_program("sbatch", sbatch)) {
    throw base::usage_error("sbatch is not on the observer's PATH on this host",
                            "launch from a host that has it there");
  }
  if (sbatch_ran || main_job(run)) {
    throw refusal(run.folder.string() + " has been launched already",
                  "run: " + run.command("watch") + " --follow");
  }
  require_lock_if_visible(run);
  // Before t0: inputs may be large, and reading them is no part of the pipeline's walltime.
  const std::string inputs = hash_inputs(run.campaign.pipeline);
  base::echo(sbatch);
  store::set_aside(run.folder / store::launching_name);
  run.mark(store::launching_name, {{"host", base::host_name()}, {"inputs", inputs}});
  // Straight to a file, so that the job's id outlasts this process.
  const base::File output(run.folder / store::sbatch_output_name,
                          O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  const base::Supervision how{.timeout = run.campaign.timing.command_timeout,
                              .interruptible = false,
                              .output = {{output.fd(), output.fd()}}};
  const double t0 = store::epoch_now();
  const base::Ending ending = base::supervise(sbatch, how);
  const auto job = job_in_sbatch_output(run);
  if (!job) {
    throw refusal(fmt::format("sbatch {} and gave no job id: {}", base::describe(ending),
                              base::printable(base::trim(base::read_if_present(output.path())))),
                  abort_command(run));
  }
  run.mark(store::submitted_name, {{"job", *job}, {"t0", t0}});
  return launched(run, "job " + *job + " is submitted");
}

}  // namespace assay::workflow::steps

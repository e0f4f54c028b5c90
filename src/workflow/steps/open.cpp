#include <unistd.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "workflow/job/job.hpp"
#include "workflow/job/tuning.hpp"
#include "workflow/sdiag/sdiag.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/store/record.hpp"
#include "workflow/store/run.hpp"

namespace assay::workflow::steps {
namespace {

std::vector<std::string> sbatch_line(const Run& run) {
  const Campaign& campaign = run.campaign;
  const BackendSetting& setting = campaign.backends.at(run.cell.backend);
  std::string log;
  for (const char letter : (run.pipeline_folder / "main-job.log").string()) {
    log.append(letter == '%' ? 2 : 1, letter);
  }
  std::vector<std::string> argv{
      "sbatch",
      "--parsable",
      "--no-requeue",
      "--export=ALL",
      fmt::format("--job-name={}-{}-r{}-{}", campaign.name, run.cell.venue, run.cell.replicate,
                  run.cell.backend_name()),
      "--chdir=" + run.pipeline_folder.string(),
      "--output=" + log};
  for (const auto& [flag, value] : {std::pair{"--account=", campaign.account},
                                    {"--partition=", setting.place.partition},
                                    {"--qos=", setting.place.qos},
                                    {"--constraint=", setting.place.constraint},
                                    {"--nodelist=", setting.place.nodelist}}) {
    if (!value.empty()) argv.push_back(flag + value);
  }
  base::append(argv, main_job_shape(campaign, run.cell.backend));
  base::append(argv, setting.sbatch_arguments);
  argv.push_back(run.folder / store::script_name);
  return argv;
}

// What an earlier, interrupted `open` wrote stays as it is.
void lay_out(const Run& run, std::optional<int> position) {
  store::publish(run.folder / store::campaign_name, run.campaign.text);
  store::Members opening{{"campaign_file", std::filesystem::absolute(run.campaign.file).string()},
                         {"venue", run.cell.venue},
                         {"replicate", static_cast<double>(run.cell.replicate)},
                         {"backend", run.cell.backend_name()},
                         {"version", base::version()},
                         {"program", base::own_program().string()},
                         {"host", base::host_name()}};
  if (position) opening["position"] = static_cast<double>(*position);
  run.mark(store::opening_name, opening);
  run.log(store::opening_event, store::events_schema);
  base::make_folder(run.folder / samples_folder);
  store::make_folder_for(run.folder / store::handoff_name, run.user);
  store::make_folder_for(run.pipeline_folder, run.user);
  const std::string job = base::quote_all({base::own_program(), "workflow", "job", run.folder});
  store::publish(run.folder / store::script_name, "#!/bin/sh\nexec " + job + "\n");
  if (!run.campaign.validator.empty()) {
    store::publish(run.folder / store::validator_name, trusted_validator(run), 0755);
  }
}

std::vector<std::string> as_list(const std::map<std::string, std::string>& settings) {
  std::vector<std::string> list;
  for (const auto& [name, value] : settings) base::append(list, {name, value});
  return list;
}

void begin_window(const Run& run, const std::string& slurm_version) {
  const Timing& timing = run.campaign.timing;
  if (run.campaign.reset_fairshare) {
    const std::string transcript = zero_usage(run);
    store::set_aside(run.folder / "fairshare-reset.txt");
    store::publish(run.folder / "fairshare-reset.txt", transcript);
  }
  base::pause_for(timing.before);
  if (roll_is_near(timing, timing.settle, store::epoch_now())) {
    throw refusal("preparing the run took it too close to sdiag's daily roll",
                  "after the roll, run the same command again");
  }
  const std::string boundary = ask_sdiag(run);
  const double before = store::epoch_now();
  const Snapshot snapshot = parse_sdiag(boundary, "sdiag's output");
  for (const uid_t uid : {run.user.uid, uid_t{0}}) row_of(snapshot, std::to_string(uid));
  store::set_aside(run.folder / before_name);
  store::publish(run.folder / before_name, boundary);
  keep_sample(run, boundary);
  start_sampler(run);
  run.mark(store::opened_name,
           {{"before", before},
            {"slurm_version", slurm_version},
            {"sbatch", sbatch_line(run)},
            {"environment", passed_variables()},
            {"tuning", as_list(Tuning(run.campaign, run.cell.backend).values())},
            {"backend_identity", as_list(backend_identity(run.campaign, run.cell.backend))},
            {"campaign_sha256", base::sha256(run.campaign.text)},
            {"script_sha256", base::sha256_of_file(run.folder / store::script_name)}});
}

void warn_of_other_versions(const Run& run) {
  namespace fs = std::filesystem;
  std::set<std::string> others;
  std::error_code ignored;
  for (const auto& block :
       fs::directory_iterator(run.folder.parent_path().parent_path(), ignored)) {
    for (const std::string_view backend : backend_names) {
      const fs::path record = block.path() / backend / record_name;
      if (!fs::is_regular_file(record, ignored)) continue;
      std::string version;
      try {
        version = parse_record(base::read_file(record, 1 << 24), record).version;
      } catch (const base::Error&) {
        version.clear();
      }
      if (version != base::version()) others.insert(version.empty() ? "unrecorded" : version);
    }
  }
  if (others.empty()) return;
  base::warn(fmt::format(
      "this is Assay {}, but venue {} has runs of another version ({}). The audit rejects a mix "
      "unless it is given --allow-version-drift. If you did not mean this, abort before you launch",
      base::version(), run.cell.venue,
      base::printable(base::join({others.begin(), others.end()}, ", "))));
}

// A crash before the first marker leaves at most the frozen campaign and hidden files.
bool is_vacant(const Run& run) {
  if (!store::is_present(run.folder)) return true;
  if (!store::is_present(run.folder / "") || run.observer() != geteuid()) return false;
  return std::ranges::all_of(std::filesystem::directory_iterator(run.folder), [&](auto& entry) {
    const std::string name = entry.path().filename();
    return name.starts_with('.') ||
           (name == store::campaign_name && base::read_file(entry) == run.campaign.text);
  });
}

void require_room(const Run& run) {
  require_phase(run, {Phase::none, Phase::opening}, "open");
  if (run.phase() == Phase::opening) {
    require_same_version(run);
  } else if (!is_vacant(run) || store::is_present(run.pipeline_folder)) {
    throw refusal((is_vacant(run) ? run.pipeline_folder : run.folder).string() + " exists already",
                  "move it aside, or name another replicate");
  }
}

}  // namespace

Outcome open(const Run& run, std::optional<int> position) {
  act_as_observer(run);
  check_setup(run);
  require_room(run);
  const Timing& timing = run.campaign.timing;
  if (const auto left = roll_is_near(timing, timing.before + timing.settle, store::epoch_now())) {
    throw base::Error(base::Exit::try_later,
                      fmt::format("sdiag's daily roll is {} away, so nothing was created",
                                  base::describe_duration(*left)),
                      "start again after it, or turn the campaign's roll guard off");
  }
  store::require_no_other_holder(run);
  const std::string slurm_version = check_cluster(run);
  warn_of_other_versions(run);

  store::open_folder(run.campaign.lock_root, run.user.uid, true);
  store::take_lock(run);
  std::unique_ptr<base::FolderLock> turn;
  try {
    store::open_folder(run.folder, run.user.uid, true);
    turn = take_turn(run.folder);
    require_room(run);
    stop_sampler(run);
    lay_out(run, position);
    begin_window(run, slurm_version);
  } catch (const base::Error&) {
    // If another `open` of this same run has the turn or has finished, the lock is its.
    const bool is_ours = turn || !store::is_present(run.folder);
    if (is_ours && !run.has(store::opened_name)) store::release_lock(run);
    throw;
  }
  run.log("opened");
  return {
      fmt::format("the window is open; until it is closed, {} must not query Slurm", run.user.name),
      run.command("launch"), run.user.name};
}

}  // namespace assay::workflow::steps

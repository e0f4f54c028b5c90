#include "workflow/steps/checks.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "workflow/sdiag/sdiag.hpp"
#include "workflow/steps/observer.hpp"

namespace assay::workflow::steps {
namespace {

std::string setting_in(const std::string& config, std::string_view name) {
  for (const std::string_view line : base::split(config, '\n')) {
    const auto words = base::words(line);
    if (words.size() > 2 && words[0] == name) return std::string(words[2]);
  }
  return "";
}

// A controller that has just started sets `Data since` a moment later, which looks like a reset.
Snapshot settled_snapshot(const Run& run) {
  const auto end = base::Clock::now() + run.campaign.timing.command_timeout;
  for (; base::Clock::now() < end; base::pause_for(base::Seconds(0.25))) {
    Snapshot snapshot = parse_sdiag(ask_sdiag(run), "sdiag's output");
    if (snapshot.since != 0.0 && !snapshot.since_text.ends_with("(0)")) return snapshot;
  }
  throw refusal("slurmctld has not begun its statistics", "wait until it has started in full");
}

// sdiag lists a user only from their first RPC on.
void make_sure_of_row(const Run& run) {
  Snapshot snapshot = settled_snapshot(run);
  if (std::ranges::count(snapshot.by_user, run.user.uid, &UserRow::uid) > 0) return;
  if (geteuid() == 0) {
    ask_slurm(run, as_user(run.user, {"squeue", "--noheader", "--user=" + run.user.name}));
    snapshot = parse_sdiag(ask_sdiag(run), "sdiag's output");
  }
  try {
    row_of(snapshot, std::to_string(run.user.uid));
  } catch (const base::Error& error) {
    throw refusal(error.what(), geteuid() == 0
                                    ? error.fix()
                                    : fmt::format("have {} run squeue once; otherwise {}",
                                                  run.user.name, error.fix()));
  }
}

// Whoever owns a folder above can swap all that is below it.
void require_out_of_reach(const std::filesystem::path& folder, const store::Account& user) {
  std::error_code ignored;
  for (auto above : {folder, std::filesystem::weakly_canonical(folder, ignored)}) {
    for (; above.has_relative_path(); above = above.parent_path()) {
      struct stat status{};
      if (::lstat(above.c_str(), &status) != 0 || status.st_uid != user.uid) continue;
      throw base::usage_error(fmt::format("{} lies in {}, which belongs to {}", folder.string(),
                                          above.string(), user.name),
                              "keep the observer's folders outside the benchmark user's");
    }
  }
}

}  // namespace

void act_as_observer(const Run& run) {
  if (geteuid() == run.user.uid) {
    throw base::usage_error("this step is the observer's, and you are the benchmark user",
                            "run it as root or from a second account");
  }
  if (run.phase() != Phase::none) {
    if (run.observer() != geteuid()) {
      const std::string observer = store::name_of_user(run.observer());
      throw base::usage_error(fmt::format("{} was opened by {}", run.folder.string(), observer),
                              "run this step as " + observer);
    }
    store::require_trusted(run.folder, "the run's folder");
  }
  ::umask(022);
}

void require_benchmark_user(const Run& run, std::string_view step) {
  if (geteuid() == run.user.uid) return;
  throw base::usage_error(fmt::format("{} is the benchmark user's step, and you are {}", step,
                                      store::name_of_user(geteuid())),
                          "run it as " + run.user.name);
}

void require_phase(const Run& run, std::initializer_list<Phase> phases, std::string_view step) {
  const Phase phase = run.phase();
  if (std::ranges::find(phases, phase) != phases.end()) return;
  const Outcome now = run_status(run);
  throw refusal(fmt::format("cannot {} {}: its phase is {} ({})", step, run.folder.string(),
                            store::name_of(phase), now.summary),
                now.next.empty() ? "see " + run.command("status")
                                 : fmt::format("as {}, run: {}", now.next_user, now.next));
}

void require_same_version(const Run& run) {
  const store::Marker opening = run.observed(store::opening_name);
  if (opening.text("version") == base::version()) return;
  throw refusal(fmt::format("Assay {} opened this run, and this is Assay {}",
                            opening.text("version"), base::version()),
                "use that version, which was at " + opening.text("program") + ", or abort the run");
}

void require_reason(const std::string& reason) {
  if (base::trim(reason).empty() || reason.size() > 1000 ||
      reason.find_first_of("\r\n") != std::string::npos) {
    throw base::usage_error("this step needs a reason, on one line of up to 1000 bytes",
                            "add --reason TEXT; it is reported with the results");
  }
}

std::unique_ptr<base::FolderLock> take_turn(const std::filesystem::path& folder) {
  if (const auto other = base::FolderLock::owner(folder)) {
    throw refusal(fmt::format("another step is at work in {} (pid {} on {})", folder.string(),
                              other->pid, other->host),
                  other->silent ? base::FolderLock::fix_for_silence(folder, *other)
                                : "wait for it, or end it");
  }
  return std::make_unique<base::FolderLock>(folder);
}

std::optional<base::Seconds> roll_is_near(const Timing& timing, base::Seconds lead, double now) {
  constexpr double day = 86400;
  const base::Seconds left(day - std::fmod(std::floor(now) - timing.roll_time.count(), day));
  if (!timing.roll_guard || left > lead + *timing.roll_guard) return std::nullopt;
  return left;
}

std::optional<std::string> main_job(const Run& run) {
  std::vector<std::string> ids;
  for (const char* name : {store::submitted_name, store::started_name, store::finished_name}) {
    if (const auto marker = run.handed_off(name)) ids.push_back(marker->text("job"));
  }
  for (const std::string& id : ids) {
    if (id == ids.front() && base::to_number<std::uint32_t>(id)) continue;
    throw refusal(fmt::format("the markers in {} do not name one job: {}",
                              (run.folder / store::handoff_name).string(),
                              base::printable(base::join(ids, ", ").substr(0, 200))),
                  abort_command(run));
  }
  return ids.empty() ? std::nullopt : std::optional(ids.front());
}

std::string abort_command(const Run& run) {
  return "as the observer, run: " + run.command("abort") + " --reason TEXT";
}

std::string trusted_validator(const Run& run) {
  const std::filesystem::path& path = run.campaign.validator;
  store::require_trusted(path, "the validator");
  store::require_trusted(path.parent_path(), "the validator's folder");
  if (std::filesystem::is_symlink(path) || !std::filesystem::is_regular_file(path) ||
      ::access(path.c_str(), X_OK) != 0) {
    throw base::usage_error("the validator " + path.string() + " is not an executable file",
                            "name the file itself, not a link to it, and chmod +x it");
  }
  return base::read_file(path, std::size_t{1} << 28);
}

void check_setup(const Run& run) {
  const Campaign& campaign = run.campaign;
  if (campaign.reset_fairshare && geteuid() != 0) {
    throw base::usage_error("the campaign resets fair share, which needs root",
                            "run this step as root, or turn the reset off in the campaign");
  }
  if (run.phase() == Phase::none) store::require_trusted(campaign.file, "the campaign file");
  const Timing& timing = campaign.timing;
  if (roll_is_near(timing, timing.before + timing.settle,
                   (timing.roll_time + pause_after_roll).count() + 1)) {
    throw base::usage_error(
        campaign.file.string() +
            ": roll-guard, before and settle leave no time of day to open a run",
        "make them add up to well under 24h, or set roll-guard = \"off\"");
  }
  if (!campaign.validator.empty() && !run.has(store::validator_name)) trusted_validator(run);
  const std::filesystem::path block = run.folder.parent_path();
  for (const auto& folder :
       {campaign.lock_root, campaign.monitor_root, block.parent_path(), block}) {
    if (store::is_present(folder)) store::require_trusted(folder, "the observer's folder");
    require_out_of_reach(folder, run.user);
  }
}

std::string check_cluster(const Run& run) {
  const std::string config = ask_slurm(run, {{"scontrol", "show", "config"}});
  const std::string cluster = setting_in(config, "ClusterName");
  if (base::lower_case(cluster) != base::lower_case(run.campaign.cluster)) {
    throw base::usage_error(fmt::format("the campaign is for cluster {}, but this is {}",
                                        run.campaign.cluster, base::printable(cluster)),
                            "run it on that cluster, or correct the campaign");
  }
  if (geteuid() != 0 && setting_in(config, "PrivateData").find("jobs") != std::string::npos) {
    throw refusal("this cluster hides other users' jobs, so the drain could not be seen",
                  "observe as root");
  }
  if (const auto jobs = queued_jobs(run); !jobs.empty()) {
    throw refusal(fmt::format("{} still has {}", run.user.name, describe_jobs(jobs)),
                  "wait for them or cancel them, since their RPCs would be counted");
  }
  make_sure_of_row(run);
  return setting_in(config, "SLURM_VERSION");
}

}  // namespace assay::workflow::steps

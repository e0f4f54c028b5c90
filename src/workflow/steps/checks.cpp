#include "workflow/steps/checks.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace assay::workflow::steps {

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

}  // namespace assay::workflow::steps

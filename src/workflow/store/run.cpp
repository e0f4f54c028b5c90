#include "workflow/store/run.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/settings.hpp"
#include "workflow/campaign/rules.hpp"
#include "workflow/store/record.hpp"

namespace assay::workflow::store {
namespace {

constexpr uid_t nobody = ~uid_t{0};

uid_t owner_of(const std::filesystem::path& folder) {
  struct stat status{};
  if (::stat(folder.c_str(), &status) != 0) {
    throw base::system_error("cannot find the run " + folder.string(), base::Exit::usage);
  }
  return status.st_uid;
}

base::Error no_run(const std::filesystem::path& folder) {
  return base::usage_error(folder.string() + " is not a run's folder",
                           "give the folder that assay workflow open printed");
}

std::string frozen_campaign(const std::filesystem::path& folder) {
  const auto frozen = open_owned(folder / campaign_name, owner_of(folder), nobody);
  if (!frozen) throw no_run(folder);
  return read_whole(*frozen, 1 << 24, folder / campaign_name);
}

Run found_in(const std::filesystem::path& folder, Run run) {
  std::error_code ignored;
  if (!std::filesystem::equivalent(folder, run.folder, ignored)) {
    throw base::usage_error(fmt::format("{} is not where its campaign has it, {}", folder.string(),
                                        run.folder.string()),
                            "a run that was moved or replaced takes no further step");
  }
  if (owner_of(folder) == run.user.uid) {
    throw base::usage_error(folder.string() + " belongs to the benchmark user",
                            "open the run as the observer");
  }
  return run;
}

std::filesystem::path lock_path(const Campaign& campaign) {
  return campaign.lock_root / (campaign.cluster + ".lock");
}

}  // namespace

std::string name_of(Phase phase) {
  return std::string(phase_names.at(static_cast<std::size_t>(phase)));
}

Phase Run::phase() const {
  if (has(record_name)) return Phase::closed;
  if (has(aborted_name)) return Phase::aborted;
  if (has(window_name)) return Phase::closing;
  if (has(opened_name)) return Phase::open;
  return has(opening_name) ? Phase::opening : Phase::none;
}

bool Run::has_now(const char* name) const {
  const base::Descriptor revalidated(::open((folder / name).parent_path().c_str(),
                                            O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return has(name);
}

uid_t Run::observer() const { return owner_of(folder); }

Marker Run::observed(const char* name) const {
  if (auto marker = read_marker(folder / name, observer(), user.uid)) return *marker;
  throw base::usage_error((folder / name).string() + " is missing",
                          "restore it from a copy, or abort the run");
}

std::optional<Marker> Run::handed_off(const char* name) const {
  return read_marker(folder / name, user.uid, user.uid);
}

bool Run::mark(const char* name, Members members) const {
  return write_marker(folder / name, std::move(members));
}

void Run::log(std::string_view event, std::string_view detail) const {
  append_event(folder / events_name, event, detail);
}

std::string Run::command(std::string_view step) const {
  const std::string operands =
      phase() == Phase::none
          ? base::quote_all(
                {campaign.file, cell.venue, std::to_string(cell.replicate), cell.backend_name()})
          : base::quote(folder.string());
  return fmt::format("assay workflow {} {}", step, operands);
}

Run run_of(Campaign campaign, Cell cell) {
  plain_name({cell.venue, "the venue"});
  if (!campaign.backends.contains(cell.backend)) {
    throw base::usage_error(fmt::format("{} does not declare the back end {}",
                                        campaign.file.string(), cell.backend_name()),
                            "name one that it declares");
  }
  Account user = account_named(campaign.user);
  if (user.uid == 0) {
    throw base::usage_error("the benchmark user cannot be root", "name a dedicated account");
  }
  const auto below = std::filesystem::path(cell.venue) / fmt::format("rep{}", cell.replicate) /
                     cell.backend_name();
  auto folder = std::filesystem::absolute(campaign.monitor_root / below).lexically_normal();
  auto pipeline = std::filesystem::absolute(campaign.pipeline_root / below).lexically_normal();
  return {std::move(campaign), std::move(cell), std::move(user), std::move(folder),
          std::move(pipeline)};
}

Run run_in(const std::filesystem::path& folder) {
  const auto opening = read_marker(folder / opening_name, owner_of(folder), nobody);
  if (!opening) throw no_run(folder);
  const base::Value backend{opening->text("backend"), opening->path.string()};
  return found_in(folder,
                  run_of(parse_campaign(frozen_campaign(folder), opening->text("campaign_file")),
                         {opening->text("venue"), opening->whole("replicate"),
                          backend.choice<Backend>(backend_names)}));
}

Run run_named_like(const std::filesystem::path& folder,
                   const std::filesystem::path& campaign_file) {
  const std::string text = frozen_campaign(folder);
  // Under this, any root that is relative shows.
  const std::filesystem::path nowhere = "/nowhere/at/all/campaign.toml";
  Campaign campaign = parse_campaign(text, campaign_file.empty() ? nowhere : campaign_file);
  if (campaign_file.empty()) {
    const Campaign other = parse_campaign(text, "/elsewhere/campaign.toml");
    if (other.lock_root != campaign.lock_root || other.pipeline_root != campaign.pipeline_root ||
        other.monitor_root != campaign.monitor_root) {
      throw base::usage_error(
          (folder / opening_name).string() + " no longer names the campaign's file",
          "name the run as CAMPAIGN VENUE REPLICATE BACKEND");
    }
    campaign.file = folder / campaign_name;
  }
  const auto path = (std::filesystem::absolute(folder) / "").lexically_normal().parent_path();
  const std::string block = path.parent_path().filename();
  if (!block.starts_with("rep")) throw no_run(folder);
  const Cell cell{path.parent_path().parent_path().filename(),
                  base::Value{block.substr(3), folder}.count(),
                  base::Value{path.filename(), folder}.choice<Backend>(backend_names)};
  return found_in(folder, run_of(std::move(campaign), cell));
}

std::optional<std::string> lock_holder(const Campaign& campaign) {
  const std::filesystem::path path = lock_path(campaign);
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return std::nullopt;
    throw base::system_error("cannot examine " + path.string());
  }
  const auto lock = read_marker(path, status.st_uid, account_named(campaign.user).uid);
  return lock ? std::optional(lock->text("run")) : std::nullopt;
}

bool holds_lock(const Run& run) { return lock_holder(run.campaign) == run.folder.string(); }

base::Error lock_is_held(const Campaign& campaign, const std::string& holder) {
  return {base::Exit::failed,
          fmt::format("cluster {} is locked by the run {}", campaign.cluster, holder),
          "close or abort that run first; see assay workflow status " + base::quote(holder)};
}

void require_no_other_holder(const Run& run) {
  const auto holder = lock_holder(run.campaign);
  if (holder && *holder != run.folder.string()) throw lock_is_held(run.campaign, *holder);
}

void take_lock(const Run& run) {
  const Members owner{{"run", run.folder.string()}, {"host", base::host_name()}};
  while (!write_marker(lock_path(run.campaign), owner) && !holds_lock(run)) {
    require_no_other_holder(run);
  }
}

void release_lock(const Run& run) {
  if (holds_lock(run) && ::unlink(lock_path(run.campaign).c_str()) != 0) {
    throw base::system_error("cannot release " + lock_path(run.campaign).string());
  }
}

}  // namespace assay::workflow::store

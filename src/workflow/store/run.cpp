#include "workflow/store/run.hpp"

#include <fcntl.h>
#include <sys/stat.h>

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
  const uid_t observer = owner_of(folder);
  const auto opening = read_marker(folder / opening_name, observer, nobody);
  const auto frozen = open_owned(folder / campaign_name, observer, nobody);
  if (!opening || !frozen) {
    throw base::usage_error(folder.string() + " is not a run's folder",
                            "give the folder that assay workflow open printed");
  }
  const base::Value backend{opening->text("backend"), opening->path.string()};
  Run run = run_of(parse_campaign(read_whole(*frozen, 1 << 24, folder / campaign_name),
                                  opening->text("campaign_file")),
                   {opening->text("venue"), opening->whole("replicate"),
                    backend.choice<Backend>(backend_names)});
  std::error_code ignored;
  if (!std::filesystem::equivalent(folder, run.folder, ignored)) {
    throw base::usage_error(fmt::format("{} is not where its campaign has it, {}", folder.string(),
                                        run.folder.string()),
                            "a run that was moved or replaced takes no further step");
  }
  if (observer == run.user.uid) {
    throw base::usage_error(folder.string() + " belongs to the benchmark user",
                            "open the run as the observer");
  }
  return run;
}

}  // namespace assay::workflow::store

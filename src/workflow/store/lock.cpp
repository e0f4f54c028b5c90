#include "workflow/store/lock.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include <fmt/format.h>

#include "base/command.hpp"

namespace assay::workflow::store {
namespace {

std::filesystem::path lock_path(const Campaign& campaign) {
  return campaign.lock_root / (campaign.cluster + ".lock");
}

}  // namespace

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

#include "workflow/store/folder.hpp"

#include <endian.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <fmt/format.h>

#include "base/hash.hpp"

namespace assay::workflow::store {
namespace {

namespace fs = std::filesystem;

base::Error untrusted(const fs::path& path, const std::string& cause) {
  return {base::Exit::failed, path.string() + " " + cause,
          "find out what put it there; then restore it, or abort the run"};
}

// An absent descriptor comes with errno set.
base::Descriptor walk(const fs::path& path, uid_t distrusted, bool create, int links = 0) {
  base::Descriptor at(::open("/", O_PATH | O_CLOEXEC));
  fs::path reached = "/";
  for (const fs::path& part : fs::absolute(path).relative_path()) {
    if (part.empty()) continue;
    const auto enter = [&] {
      return base::Descriptor(::openat(at.get(), part.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    };
    base::Descriptor next = enter();
    if (!next && errno == ENOENT && create) {
      if (::mkdirat(at.get(), part.c_str(), 0755) != 0 && errno != EEXIST) return {};
      next = enter();
    }
    struct stat status{};
    if (!next || ::fstat(next.get(), &status) != 0) return {};
    if (S_ISLNK(status.st_mode)) {
      if (status.st_uid == distrusted && distrusted != geteuid()) {
        throw untrusted(reached / part, "is a symbolic link that the benchmark user made");
      }
      std::array<char, 4096> target{};
      if (::readlinkat(next.get(), "", target.data(), target.size() - 1) < 0) return {};
      if (links > 16) throw untrusted(reached / part, "is a loop of symbolic links");
      next = walk(reached / target.data(), distrusted, false, links + 1);
      if (!next) return {};
    }
    at = std::move(next);
    reached /= part;
  }
  return base::Descriptor(::openat(at.get(), ".", O_PATH | O_DIRECTORY | O_CLOEXEC));
}

bool grant_by_access_list(int folder, uid_t uid) {
  const auto entry = [](int tag, int rights, std::uint32_t id = ~0U) {
    return posix_acl_xattr_entry{htole16(tag), htole16(rights), htole32(id)};
  };
  const struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 5> entries;
  } list{{htole32(POSIX_ACL_XATTR_VERSION)},
         {entry(ACL_USER_OBJ, 7), entry(ACL_USER, 7, uid), entry(ACL_GROUP_OBJ, 5),
          entry(ACL_MASK, 7), entry(ACL_OTHER, 5)}};
  return ::fsetxattr(folder, "system.posix_acl_access", &list, sizeof list, 0) == 0;
}

}  // namespace

Account account_named(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) {
    throw base::usage_error("this host has no user " + name, "check the campaign's user");
  }
  return {name, entry->pw_uid, entry->pw_gid, entry->pw_dir};
}

std::string name_of_user(uid_t uid) {
  const passwd* entry = ::getpwuid(uid);
  return entry != nullptr ? entry->pw_name : std::to_string(uid);
}

base::Descriptor open_folder(const fs::path& path, uid_t distrusted, bool create) {
  base::Descriptor folder = walk(path, distrusted, create);
  if (!folder) {
    throw base::system_error(
        fmt::format("cannot {} the folder {}", create ? "create" : "open", path.string()));
  }
  return folder;
}

std::optional<base::Descriptor> open_owned(const fs::path& path, uid_t owner, uid_t distrusted) {
  const base::Descriptor folder = walk(path.parent_path(), distrusted, false);
  base::Descriptor file;
  if (folder) {
    file = base::Descriptor(::openat(folder.get(), path.filename().c_str(),
                                     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  }
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file && errno == ELOOP) throw untrusted(path, "is a symbolic link");
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    throw base::system_error("cannot read " + path.string());
  }
  if (!S_ISREG(status.st_mode)) throw untrusted(path, "is not a regular file");
  if (status.st_uid != owner) {
    throw untrusted(path, fmt::format("belongs to {}, not to {}", name_of_user(status.st_uid),
                                      name_of_user(owner)));
  }
  return file;
}

std::string read_piece(const base::Descriptor& file, std::uint64_t offset, std::size_t count,
                       const fs::path& name) {
  std::string bytes(count, '\0');
  const ssize_t got =
      TEMP_FAILURE_RETRY(::pread(file.get(), bytes.data(), count, static_cast<off_t>(offset)));
  if (got < 0) throw base::system_error("cannot read " + name.string());
  bytes.resize(static_cast<std::size_t>(got));
  return bytes;
}

std::string read_whole(const base::Descriptor& file, std::size_t limit, const fs::path& name) {
  std::string bytes;
  while (bytes.size() <= limit) {
    const std::string piece = read_piece(file, bytes.size(), 1 << 16, name);
    if (piece.empty()) return bytes;
    bytes += piece;
  }
  throw untrusted(name, fmt::format("is over the limit of {} bytes", limit));
}

void require_trusted(const fs::path& path, std::string_view what) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    throw base::system_error(fmt::format("cannot find {} {}", what, path.string()),
                             base::Exit::usage);
  }
  if (status.st_uid != 0 && status.st_uid != geteuid()) {
    throw base::usage_error(
        fmt::format("{} {} belongs to {}", what, path.string(), name_of_user(status.st_uid)),
        "use one that belongs to the observer or to root");
  }
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw base::usage_error(fmt::format("{} {} can be changed by others", what, path.string()),
                            "take their right to write away with chmod go-w");
  }
}

void make_folder_for(const fs::path& path, const Account& user) {
  const base::Descriptor found = open_folder(path, user.uid, true);
  const base::Descriptor folder(::openat(found.get(), ".", O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!folder || ::fstat(folder.get(), &status) != 0) {
    throw base::system_error("cannot open the folder " + path.string());
  }
  if (status.st_uid == user.uid) return;
  // Where the user owns the parent, they could have moved somebody else's folder to this name.
  if (status.st_uid != geteuid() || !fs::is_empty(fmt::format("/proc/self/fd/{}", folder.get()))) {
    throw untrusted(path, "is not the empty folder that was just made");
  }
  if (::fchown(folder.get(), user.uid, user.gid) == 0) return;
  if (grant_by_access_list(folder.get(), user.uid)) return;
  if (::fchown(folder.get(), geteuid(), user.gid) == 0 && ::fchmod(folder.get(), 0775) == 0) return;
  throw base::Error(
      base::Exit::failed, fmt::format("cannot let {} write in {}", user.name, path.string()),
      "use a file system with POSIX access lists, or put the observer in that user's group");
}

bool is_present(const fs::path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) return true;
  if (errno == ENOENT || errno == ENOTDIR) return false;
  throw base::system_error("cannot examine " + path.string());
}

Draft::Draft(fs::path path, mode_t mode)
    : path_(std::move(path)),
      file_(path_.parent_path() / (".draft-" + base::random_name()), O_WRONLY | O_CREAT | O_EXCL,
            base::Exit::failed, mode) {
  ::fchmod(file_.fd(), mode);
}

Draft::~Draft() { ::unlink(file_.path().c_str()); }

bool Draft::publish() {
  file_.sync();
  // Unlike rename(2), link(2) refuses a name that is taken, on NFS too.
  if (::link(file_.path().c_str(), path_.c_str()) != 0) {
    if (errno == EEXIST) return false;
    throw base::system_error("cannot write " + path_.string());
  }
  base::sync_folder(path_.parent_path());
  return true;
}

bool publish(const fs::path& path, std::string_view bytes, mode_t mode) {
  Draft draft(path, mode);
  draft.write(bytes);
  return draft.publish();
}

void set_aside(const fs::path& path) {
  for (int number = 1; is_present(path); ++number) {
    const std::string kept = fmt::format("{}.superseded-{:02}", path.string(), number);
    if (!is_present(kept) && ::rename(path.c_str(), kept.c_str()) != 0) {
      throw base::system_error("cannot move " + path.string() + " aside");
    }
  }
}

}  // namespace assay::workflow::store

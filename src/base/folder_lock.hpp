#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace assay::base {

struct LockOwner {
  std::string host;
  pid_t pid = 0;
  /// It holds the lock but does nothing: it is suspended, or its host has crashed and the file
  /// system has not noticed yet.
  bool silent = false;
};

/// One process at a time for a folder on a shared file system, with no stale locks.
///
/// flock(2) decides where it works. Parallel file systems often lack it or keep it to one node, so
/// the owner also rewrites a counter in the file every second: an owner on another host is alive
/// while that counter moves.
class FolderLock {
 public:
  /// Throws if a living process holds the lock.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  /// Throws if another process took this one for dead, as after a long suspension.
  void check() const;

  /// The living owner, if any. One on another host can take some seconds to judge.
  static std::optional<LockOwner> owner(const std::filesystem::path& folder);
  /// Whom the lock names, living or not. Only an owner that was killed leaves its name behind.
  static std::optional<LockOwner> last_owner(const std::filesystem::path& folder);
  /// What to do about a silent owner.
  static std::string fix_for_silence(const std::filesystem::path& folder, const LockOwner& owner);
  /// Has the owner, on whichever host, send itself SIGTERM within about a second.
  static void ask_owner_to_stop(const std::filesystem::path& folder);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::base

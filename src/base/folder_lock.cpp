#include "base/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/deaf_thread.hpp"
#include "base/file.hpp"
#include "base/process_list.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

constexpr const char* lock_name = ".lock";
constexpr const char* stop_name = ".stop";
constexpr Seconds beat_interval{1};
constexpr Seconds silence_means_dead{6};

// Pids mean the same only within one boot and one pid namespace.
std::string pid_space() {
  std::error_code ignored;
  return std::string(trim(read_if_present("/proc/sys/kernel/random/boot_id"))) + "/" +
         std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string();
}

// The file reads "HOST PID START SPACE\nCOUNTER\n", or is empty when nobody holds it.
std::string identity_in(const std::string& content) {
  return content.substr(0, content.find('\n'));
}

std::optional<LockOwner> owner_in(const std::string& content) {
  const auto fields = words(content);
  if (fields.size() < 4) return std::nullopt;
  return LockOwner{std::string(fields[0]), to_number<pid_t>(fields[1]).value_or(0)};
}

std::optional<LockOwner> living_owner(const std::filesystem::path& path) {
  const std::string content = read_if_present(path);
  auto owner = owner_in(content);
  if (!owner) return std::nullopt;
  const auto fields = words(content);
  if (fields[3] == pid_space()) {
    const auto process = process_info(owner->pid);
    const bool same = process && std::to_string(process->start_ticks) == fields[2];
    if (!same || process->state == 'Z') return std::nullopt;
    owner->silent = process->state == 'T';
    return owner;
  }
  for (const auto start = Clock::now(); Clock::now() - start < silence_means_dead;) {
    pause_for(Seconds(0.1));
    const std::string now = read_if_present(path);
    if (now != content) return owner_in(now);
  }
  return std::nullopt;
}

// A killed owner's descriptors close a moment after it has died.
bool stays_locked(int fd, int kind) {
  for (int tries = 0; tries < 40; ++tries) {
    if (flock(fd, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK) return false;
    pause_for(Seconds(0.05));
  }
  return true;
}

Error folder_in_use(const std::filesystem::path& folder, const std::string& by) {
  return {
      Exit::failed, folder.string() + " is in use by another Assay" + by,
      "wait for it, name another folder with --out, or run: assay stop " + quote(folder.string())};
}

}  // namespace

struct FolderLock::State {
  std::filesystem::path folder;
  File file{folder / lock_name, O_RDWR | O_CREAT, Exit::usage};
  std::string identity;
  std::uint64_t beats = 0;
  std::mutex mutex;
  std::condition_variable wake;
  bool released = false;
  std::thread heart;

  bool still_ours() const {
    const std::string content = read_if_present(file.path());
    // An unreadable file is the file system's trouble, and no sign of a new owner.
    return content.empty() || identity_in(content) == identity;
  }

  bool beat() {
    const std::string content = fmt::format("{}\n{:012}\n", identity, ++beats);
    return pwrite(file.fd(), content.data(), content.size(), 0) > 0;
  }

  void keep_beating() {
    std::unique_lock guard(mutex);
    while (!wake.wait_for(guard, beat_interval, [&] { return released; }) && still_ours()) {
      if (beat()) fdatasync(file.fd());
      if (read_if_present(folder / stop_name) == identity) kill(getpid(), SIGTERM);
    }
  }
};

FolderLock::FolderLock(const std::filesystem::path& folder) : state_(new State{folder}) {
  State& state = *state_;
  const bool held = flock(state.file.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (const auto other = living_owner(state.file.path())) {
    throw folder_in_use(folder, fmt::format(" (pid {} on {})", other->pid, other->host));
  }
  if (held && stays_locked(state.file.fd(), LOCK_EX)) {
    const auto other = last_owner(folder);
    if (!other) throw folder_in_use(folder, "");
    throw Error(Exit::failed, folder_in_use(folder, ", which shows no sign of life").what(),
                fix_for_silence(folder, *other));
  }
  state.identity =
      fmt::format("{} {} {} {}", host_name(), getpid(),
                  process_info(getpid()).value_or(ProcessInfo{}).start_ticks, pid_space());
  if (ftruncate(state.file.fd(), 0) != 0 || !state.beat()) {
    throw system_error("cannot write " + state.file.path().string());
  }
  watch_signals();
  state.heart = start_deaf_thread([&state] { state.keep_beating(); });
}

FolderLock::~FolderLock() {
  {
    const std::scoped_lock guard(state_->mutex);
    state_->released = true;
  }
  state_->wake.notify_one();
  state_->heart.join();
  if (!state_->still_ours()) return;
  std::ignore = ftruncate(state_->file.fd(), 0);
  unlink((state_->folder / stop_name).c_str());
}

void FolderLock::check() const {
  if (!state_->still_ours()) throw folder_in_use(state_->folder, ", which took it over");
}

std::optional<LockOwner> FolderLock::owner(const std::filesystem::path& folder) {
  if (auto living = living_owner(folder / lock_name)) return living;
  auto last = last_owner(folder);
  if (!last) return std::nullopt;
  const Descriptor file(::open((folder / lock_name).c_str(), O_RDONLY | O_CLOEXEC));
  if (!stays_locked(file.get(), LOCK_SH)) return std::nullopt;
  // A new owner may have come meanwhile.
  if (auto living = living_owner(folder / lock_name)) return living;
  last->silent = true;
  return last;
}

std::optional<LockOwner> FolderLock::last_owner(const std::filesystem::path& folder) {
  return owner_in(read_if_present(folder / lock_name));
}

std::string FolderLock::fix_for_silence(const std::filesystem::path& folder,
                                        const LockOwner& owner) {
  return fmt::format("on {}, run: kill -CONT {}; or, if that host has crashed: rm {}", owner.host,
                     owner.pid, quote((folder / lock_name).string()));
}

void FolderLock::ask_owner_to_stop(const std::filesystem::path& folder) {
  replace_file(folder / stop_name, identity_in(read_if_present(folder / lock_name)));
}

}  // namespace assay::base

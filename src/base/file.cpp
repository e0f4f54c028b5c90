#include "base/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

namespace assay::base {
namespace {

constexpr int seconds_for_a_writer = 5;

enum class Read : std::uint8_t { whole, over_limit, failed };

// `bytes` never passes the limit: one byte more could double its memory.
Read read_to_end(int fd, std::size_t limit, std::string& bytes) {
  std::array<char, 16384> buffer;
  while (const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()))) {
    if (count < 0) return Read::failed;
    const std::size_t room = limit - bytes.size();
    bytes.append(buffer.data(), std::min(room, static_cast<std::size_t>(count)));
    if (std::cmp_greater(count, room)) return Read::over_limit;
  }
  return Read::whole;
}

// A writer that is there but silent is waited for, however long it takes.
bool is_pipe_without_writer(int fd) {
  struct stat status{};
  if (::fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode)) return false;
  pollfd watch{.fd = fd, .events = POLLIN, .revents = 0};
  if (TEMP_FAILURE_RETRY(::poll(&watch, 1, seconds_for_a_writer * 1000)) != 0) return false;
  // Unlike a read, this takes nothing out of the pipe.
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const Descriptor out(ends[0]);
  const Descriptor in(ends[1]);
  return ::tee(fd, in.get(), 1, SPLICE_F_NONBLOCK) == 0;
}

}  // namespace

void Descriptor::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

File::File(std::filesystem::path path, int flags, Exit exit, mode_t mode) : path_(std::move(path)) {
  // Opening a named pipe to read it would wait for a writer for ever.
  const int at_once = flags == O_RDONLY ? O_NONBLOCK : 0;
  descriptor_ = Descriptor(::open(path_.c_str(), flags | at_once | O_CLOEXEC, mode));
  if (!descriptor_ && errno == EWOULDBLOCK && at_once != 0) {  // a file server holds a lease
    descriptor_ = Descriptor(::open(path_.c_str(), flags | O_CLOEXEC));
  }
  if (!descriptor_) throw system_error("cannot open " + path_.string(), exit);
  if (at_once == 0) return;
  if (is_pipe_without_writer(fd())) {
    throw Error(exit,
                path_.string() + " is a pipe that got no writer within the limit of " +
                    std::to_string(seconds_for_a_writer) + " s",
                "start its writer first, or give a file");
  }
  ::fcntl(fd(), F_SETFL, flags);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw system_error("cannot write " + path_.string());
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::string File::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t done = 0;
  while (done < count) {
    const ssize_t got =
        ::pread(fd(), &bytes[done], count - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw system_error("cannot read " + path_.string());
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  bytes.resize(done);
  return bytes;
}

std::uint64_t File::size() const {
  struct stat status{};
  if (::fstat(fd(), &status) != 0) throw system_error("cannot examine " + path_.string());
  return static_cast<std::uint64_t>(status.st_size);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void File::sync() {
  if (::fdatasync(fd()) != 0 && errno != EINVAL) {
    throw system_error("cannot write " + path_.string());
  }
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const File file(path, O_RDONLY, Exit::usage);
  std::string bytes;
  const Read read = file.size() > limit ? Read::over_limit : read_to_end(file.fd(), limit, bytes);
  if (read == Read::failed) throw system_error("cannot read " + path.string(), Exit::usage);
  if (read == Read::over_limit) {
    throw usage_error(path.string() + " is over the limit of " + std::to_string(limit) + " bytes",
                      "check that it is the right file");
  }
  return bytes;
}

std::string read_if_present(const std::filesystem::path& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string bytes;
  if (!file || read_to_end(file.get(), limit, bytes) == Read::failed) return "";
  return bytes;
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path draft = path.string() + ".new";
  try {
    File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(bytes);
    file.sync();
    if (::rename(draft.c_str(), path.c_str()) != 0) {
      throw system_error("cannot replace " + path.string());
    }
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void make_folder(const std::filesystem::path& path, Exit exit) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) {
    errno = failure.value();
    throw system_error("cannot create the folder " + path.string(), exit);
  }
}

bool is_on_network_file_system(const std::filesystem::path& path) {
  struct statfs status{};
  if (::statfs(path.c_str(), &status) != 0) return true;
  const auto type = static_cast<std::uint32_t>(status.f_type);
  return type != EXT4_SUPER_MAGIC && type != TMPFS_MAGIC && type != BTRFS_SUPER_MAGIC &&
         type != OVERLAYFS_SUPER_MAGIC && type != 0x58465342;  // XFS
}

void sync_folder(const std::filesystem::path& path) {
  const Descriptor folder(::open(path.empty() ? "." : path.c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
}

}  // namespace assay::base

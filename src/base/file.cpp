#include "base/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace assay::base {
namespace {

// Stops once `bytes` is over the limit. False on a read error.
bool read_to_end(int fd, std::size_t limit, std::string& bytes) {
  std::array<char, 16384> buffer;
  while (bytes.size() <= limit) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace

void Descriptor::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

File::File(std::filesystem::path path, int flags, Exit exit, mode_t mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (!descriptor_) throw system_error("cannot open " + path_.string(), exit);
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
  if (!read_to_end(file.fd(), limit, bytes)) {
    throw system_error("cannot read " + path.string(), Exit::usage);
  }
  if (bytes.size() > limit) {
    throw usage_error(path.string() + " is over the limit of " + std::to_string(limit) + " bytes",
                      "check that it is the right file");
  }
  return bytes;
}

std::string read_if_present(const std::filesystem::path& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  if (!file || !read_to_end(file.get(), limit, bytes)) return "";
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

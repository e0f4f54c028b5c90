#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace assay::base {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

/// An open file, closed on exec. Every failure is an Error that names it.
class File {
 public:
  /// `flags` are those of open(2); `exit` is the code of a failure to open.
  File(std::filesystem::path path, int flags, Exit exit = Exit::failed, mode_t mode = 0666);

  /// Writes all of `bytes`, in one system call unless the kernel takes less.
  void write(std::string_view bytes);
  /// Up to `count` bytes from `offset`; fewer only at the end of the file.
  std::string read_at(std::uint64_t offset, std::size_t count) const;
  std::uint64_t size() const;
  void sync();

  int fd() const { return descriptor_.get(); }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
};

/// The whole of a file or pipe. One that is unreadable or over `limit` bytes is a usage error.
std::string read_file(const std::filesystem::path& path, std::size_t limit = std::size_t{1} << 30);

/// The start of a /proc or /sys file; empty when it cannot be read.
std::string read_if_present(const std::filesystem::path& path, std::size_t limit = 1 << 22);

/// A reader sees the old content or the new, never a part. `sync_folder` makes the new one last.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// Makes the folder and its parents.
void make_folder(const std::filesystem::path& path, Exit exit = Exit::failed);

/// Whether other hosts' writes may show late there, as on NFS, Lustre or GPFS.
bool is_on_network_file_system(const std::filesystem::path& path);

/// Makes the names in a folder durable, where the file system can.
void sync_folder(const std::filesystem::path& path);

}  // namespace assay::base

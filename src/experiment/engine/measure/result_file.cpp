#include "experiment/engine/measure/result_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "base/file.hpp"

namespace assay::experiment {
namespace {

constexpr std::uint64_t largest_fresh_part = std::uint64_t{64} << 20;

std::string ends_of_first_bytes(const base::File& file, std::uint64_t size) {
  const std::uint64_t count = std::min<std::uint64_t>(size, 1 << 20);
  return file.read_at(0, count) + file.read_at(size - count, count);
}

}  // namespace

ResultFile::ResultFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path_, absent)) return;
  const base::File file(path_, O_RDONLY);
  size_ = file.size();
  ends_ = ends_of_first_bytes(file, size_);
}

// Content decides, since times are coarse or skewed on shared file systems.
std::optional<std::string> ResultFile::fresh_part() const {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path_, absent)) return std::nullopt;
  const base::File file(path_, O_RDONLY);
  const std::uint64_t size = file.size();
  const bool kept_old = size >= size_ && ends_of_first_bytes(file, size_) == ends_;
  const std::uint64_t begin = kept_old ? size_ : 0;
  if (begin == size) return std::nullopt;
  if (size - begin > largest_fresh_part) {
    throw base::usage_error("a run wrote over 64 MiB to " + path_.string(),
                            "make the program write less there");
  }
  return file.read_at(begin, size - begin);
}

}  // namespace assay::experiment

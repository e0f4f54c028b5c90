#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace assay::launch {

/// The file that keeps an arm's raw output. It only grows.
class Log {
 public:
  explicit Log(const std::filesystem::path& path);

  /// `lines` ends in a newline.
  void write(std::string_view lines);

  const base::File& file() const { return file_; }
  std::uint64_t size() const { return size_; }
  /// The number of the line that will be written next.
  std::uint64_t next_line() const { return lines_ + 1; }

 private:
  base::File file_;
  std::uint64_t size_ = 0;
  std::uint64_t lines_ = 0;
};

/// The last few lines of `bytes`, printable, each behind `prefix` and ending in a newline.
std::string last_lines_of(std::string_view bytes, std::string_view prefix = "");

/// Such lines set off below an error's message.
std::string quoted_lines(std::string_view lines);

/// Turns the pieces of one stream into whole lines, so that streams can share a log.
class LineJoiner {
 public:
  /// A longer line is broken, at white space where it has any.
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  void add(std::string_view bytes, Log& log);
  /// Writes a last line that has no newline.
  void finish(Log& log);

  std::string last_lines(std::string_view prefix) const { return last_lines_of(tail_, prefix); }

 private:
  std::string partial_;
  std::string tail_;
};

}  // namespace assay::launch

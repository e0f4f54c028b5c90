#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "base/rank_turn.hpp"

namespace assay::launch {

/// All that a run printed, as it printed it: the bytes [begin, end) of `file`.
struct Output {
  std::shared_ptr<const base::File> file;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool cut = false;  ///< the log lacks its middle
  std::vector<base::RankTurn> ranks;
};

/// The file that keeps an arm's output, with secrets masked. It only grows.
class Log {
 public:
  /// Of a longer output, this much is kept of the start and as much of the end.
  static constexpr std::uint64_t kept_at_each_end = std::uint64_t{128} << 10;

  explicit Log(const std::filesystem::path& path);

  /// For a log that other tools take their samples from.
  void keep_everything() { kept_ = std::numeric_limits<std::uint64_t>::max() / 2; }

  /// `lines` ends in a newline. Outside an output, it is one by itself.
  void write(std::string_view lines);

  void begin_output();
  /// What is written after the next `lines_ahead` lines is this rank's.
  void turn_to(int rank, std::uint64_t lines_ahead = 0);
  Output end_output();

  const base::File& file() const { return *file_; }
  std::uint64_t size() const { return size_; }
  /// The number of the line that will be written next.
  std::uint64_t next_line() const { return lines_ + 1; }

 private:
  /// The output that is being written.
  struct Open {
    std::uint64_t begin = 0;  ///< in the log
    std::uint64_t bytes = 0;
    std::uint64_t lines = 0;
    std::uint64_t logged = 0;  ///< of `bytes`
    /// A file without a name, made once the log no longer has the output as it was printed.
    std::shared_ptr<base::File> whole;
    std::vector<base::RankTurn> ranks;
  };

  void append(std::string_view lines);
  void keep_whole(Open& open) const;
  void log_the_rest(const Open& open);

  std::shared_ptr<base::File> file_;
  bool discards_;
  std::uint64_t kept_ = kept_at_each_end;
  std::uint64_t size_ = 0;
  std::uint64_t lines_ = 0;
  std::optional<Open> open_;
};

std::uint64_t count_lines(std::string_view bytes);

/// The last few lines of `bytes`, printable, each behind `prefix` and ending in a newline.
std::string last_lines_of(std::string_view bytes, std::string_view prefix = "");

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

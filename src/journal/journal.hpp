#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include <nlohmann/json_fwd.hpp>

namespace assay::journal {

/// A JSON object, not empty, whose keys keep their order. The key "crc" belongs to the journal.
/// Bytes of a string that are not UTF-8 are stored as U+FFFD.
using Record = nlohmann::ordered_json;

/// The most bytes in a line, its end included.
inline constexpr std::size_t line_limit = std::size_t{16} << 20;

struct Extent {
  std::uint64_t records = 0;
  std::uint64_t whole_bytes = 0;  ///< where the last whole record ends
  std::uint64_t torn_bytes = 0;   ///< what follows it: a record that was cut short
};

/// Calls `visit(record, line)` for each whole record, without changing the file, so it is safe
/// beside a live writer. Damage anywhere but at the end is an Error that names the line.
Extent read(const std::filesystem::path& path,
            const std::function<void(const Record&, std::uint64_t line)>& visit);

/// Appends checksummed records. The caller makes sure that a file has one writer.
class Writer {
 public:
  /// Creates the file, or continues it after moving a torn last record to a file beside it.
  explicit Writer(const std::filesystem::path& path);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Syncs, as far as it can.
  ~Writer();

  /// Written at once, and synced within a second. After one failure every later call throws, so
  /// that nothing ever follows a torn record.
  void append(const Record& record);
  /// Returns once everything appended is durable.
  void sync();

  /// The file that received a torn record when this writer opened the journal.
  const std::optional<std::filesystem::path>& set_aside() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::journal

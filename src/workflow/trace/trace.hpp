#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace assay::workflow {

enum class TaskStatus : std::uint8_t { completed, failed, aborted, cached, open };

/// One attempt at a task. Its texts last only while it is being visited. Instants are seconds since
/// 1970, and durations are seconds.
struct Task {
  std::uint64_t line = 0;
  std::string_view process;
  std::string_view key;  ///< from the key column, if any; a retry has a new task_id
  std::string_view native_id;
  TaskStatus status = TaskStatus::open;
  std::optional<int> exit;
  std::optional<double> submit;
  std::optional<double> start;
  std::optional<double> complete;
  std::optional<double> realtime;
  std::optional<double> cpus;
  std::optional<double> cpu_percent;
  std::optional<double> peak_bytes;
};

struct TraceOptions {
  std::string key_column = "name";
  std::string time_zone;  ///< an IANA name, for dates in text; empty for this machine's
};

using TaskVisitor = std::function<void(const Task&)>;

/// Reads a Nextflow trace in pieces, as it grows. A line counts once it has its end.
class TraceReader {
 public:
  /// `name` is for messages.
  TraceReader(std::string name, TraceOptions options);
  TraceReader(const TraceReader&) = delete;
  TraceReader& operator=(const TraceReader&) = delete;
  ~TraceReader();

  void feed(std::string_view bytes, const TaskVisitor& visit);
  /// At the end of a file: takes a last line that lacks its end, if it is sure to be a whole row.
  void finish(const TaskVisitor& visit);
  bool has_half_a_line() const;
  bool has_header() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Returns whether a half-written last line was left out.
bool read_trace(const std::filesystem::path& path, const TraceOptions& options,
                const TaskVisitor& visit);

}  // namespace assay::workflow

#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "base/file.hpp"
#include "node/rank/records.hpp"

namespace assay::rank {

using FindingSink = std::function<void(const Fields&)>;

/// Owns the `assay-node` that reports the GPUs which this process's descendants use. A static
/// program cannot load a driver's library itself. Whatever goes wrong is a finding, `blind`.
class GpuWatcher {
 public:
  explicit GpuWatcher(FindingSink record);
  GpuWatcher(const GpuWatcher&) = delete;
  GpuWatcher& operator=(const GpuWatcher&) = delete;
  ~GpuWatcher();

  pid_t pid() const { return pid_; }
  int descriptor() const { return output_.get(); }

  /// Records the lines that have come. False once there will be no more.
  bool take_lines();
  /// Ends it, and records its last lines.
  void finish();

 private:
  void take_line(std::string_view line);

  FindingSink record_;
  pid_t pid_ = 0;
  base::Descriptor output_;
  std::string unread_;
};

}  // namespace assay::rank

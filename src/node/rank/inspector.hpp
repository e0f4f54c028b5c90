#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/supervise.hpp"
#include "node/rank/mask_history.hpp"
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

/// Observes a rank as it runs: its threads' CPU masks, its GPU contexts and the MPI that it loads.
/// Each finding is recorded at once.
class Inspector {
 public:
  /// To be made before this process is bound, which keeps the GPU watcher off the rank's cores.
  Inspector(const FindingSink& record, bool seeks_mpi, bool watches_gpus);

  /// To be called once this process is bound and has its helpers, and `how` has its `on_start`.
  void attach(base::Supervision& how);
  void finish();

 private:
  /// Returns the time until the next look.
  base::Seconds look();
  void record_masks();

  FindingSink record_;
  bool seeks_mpi_;
  std::optional<GpuWatcher> gpus_;
  std::vector<pid_t> helpers_;  ///< the wrapper's own, which are no part of the rank
  MaskHistory masks_;
  Fields recorded_;
  pid_t application_ = 0;
  base::Clock::time_point start_ = base::Clock::now();
};

}  // namespace assay::rank

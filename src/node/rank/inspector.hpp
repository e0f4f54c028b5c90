#pragma once

#include <optional>
#include <vector>

#include "base/supervise.hpp"
#include "node/rank/gpu_watcher.hpp"
#include "node/rank/mask_history.hpp"

namespace assay::rank {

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

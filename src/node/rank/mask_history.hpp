#pragma once

#include <sys/types.h>

#include <functional>
#include <map>

#include "base/id_set.hpp"
#include "base/units.hpp"

namespace assay::rank {

/// Tells the CPU masks that a rank's threads keep from those that they hold for a moment, as hwloc
/// does with each of a node's CPUs in turn during MPI_Init.
class MaskHistory {
 public:
  static constexpr base::Seconds lasting{0.25};
  /// On a crowded node a moment can take any time, so a thread must also sleep or work this much.
  static constexpr base::Seconds work{0.03};
  /// The looks that must find it asleep or further on. Two may have met separate moments: under
  /// Open MPI, hwloc, libpsm2 and libinfinipath each go to CPU 0, and the rank works in between.
  static constexpr int signs = 4;

  struct Activity {
    bool asleep = true;
    base::Seconds cpu{};
    bool mask_has_changed = false;  ///< since it was read, so the rest may be about another mask
  };

  /// `bound` is the mask that the rank starts with.
  explicit MaskHistory(base::IdSet bound = {}) : bound_(std::move(bound)) {}

  /// The masks of all living threads, at one time. `activity_of` is asked only about strange ones.
  void look(base::Seconds time, const std::map<pid_t, base::IdSet>& masks,
            const std::function<Activity(pid_t)>& activity_of);
  /// The mask with which the rank's first process ended. A signal may have cut a moment short.
  void ended(pid_t pid, const base::IdSet& mask, bool by_signal);

  /// The union of the masks that lasted.
  const base::IdSet& kept() const { return kept_; }
  /// A thread was last seen outside the bound CPUs, with a mask that had not yet lasted.
  bool glimpsed_outside() const { return glimpsed_; }
  /// A thread is outside now, and a look soon would decide.
  bool in_doubt() const;

 private:
  struct Held {
    base::IdSet mask;
    base::Seconds since;
    base::Seconds cpu;
    base::Seconds latest_cpu;
    int signs = 0;
  };

  bool is_unexplained(const base::IdSet& mask) const;

  base::IdSet bound_;
  base::IdSet kept_;
  std::map<pid_t, Held> threads_;
  bool glimpsed_ = false;
};

}  // namespace assay::rank

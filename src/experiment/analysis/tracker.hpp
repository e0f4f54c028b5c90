#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "experiment/analysis/analysis.hpp"

namespace assay::experiment {

/// Where one arm's comparison on the primary metric stands.
struct ArmProgress {
  std::size_t arm = 1;
  std::size_t pairs = 0;  ///< pairs taken, skipped ones included; with a target, complete ones
  Interval
      interval;  ///< empty in fixed-n mode, which allows no look before the end, and for a table
  std::optional<Forecast> forecast;  ///< for a table, that of its slowest row
  std::size_t rows = 1;
  std::size_t open_rows = 0;  ///< those of a table that need more pairs
};

/// The stop rule at one scale, at a constant cost per pair. Its state is a function of the pairs
/// added, so adding a journal's pairs again resumes exactly.
class Tracker {
 public:
  /// `start_up` is that of the scale; see `start_up_of`.
  Tracker(const Design& design, const StopRule& rule, double start_up = 0);
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  /// Takes any pair that holds the baseline, whichever arms the present rule would have run.
  void add(const Pair& pair);

  /// The baseline and every arm that needs another pair; empty once all have stopped.
  std::vector<std::size_t> active_arms() const;

  /// For the live line, one for each arm but the baseline. It costs time in proportion to pairs.
  std::vector<ArmProgress> progress() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::experiment

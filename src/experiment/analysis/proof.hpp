#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "experiment/model/history.hpp"

namespace assay::experiment {

/// One winner of a search against the baseline, as a comparison of those two alone. It has the rows
/// that the winner won, and an equal share of the error rate with each other winner.
struct Proof {
  std::size_t arm = 0;               ///< in the search; here it is arm 1
  std::vector<std::size_t> metrics;  ///< the search's index of each of this one's
  History history;

  /// Adds a block of the search's, if it is a fresh pair with this winner in it.
  bool add(const Pair& block);
};

/// For the latest choice of winners, with no pairs yet. The baseline needs none.
std::vector<Proof> proofs_of(const History& search);

/// It failed though it exited well, as with another answer than the baseline's.
inline bool has_wrong_output(const Run& run) {
  return run.failure && run.log && run.log->status == 0;
}

/// Whether a winner's fresh pairs were given up: at one wrong output, or too many failures in a
/// row.
bool has_broken_down(const History& search, std::size_t arm);

}  // namespace assay::experiment

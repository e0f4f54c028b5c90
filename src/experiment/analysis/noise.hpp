#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "experiment/model/history.hpp"

namespace assay::experiment {

struct PairsNeeded {
  double effect = 0;                   ///< 0.01 is 1%
  std::optional<std::uint64_t> pairs;  ///< the median pairs to a verdict; absent if out of reach
};

/// What a command's runs against itself say of the primary metric, or of one of its rows, at
/// one scale.
struct Noise {
  std::size_t scale = 0;
  std::size_t pairs = 0;
  std::size_t failures = 0;
  std::string unit;
  double median = 0;
  double cv = 0;  ///< standard deviation ÷ mean over all runs
  std::vector<PairsNeeded>
      pairs_needed;  ///< for 1%, 2%, 5% and 10%; in a table, of the noisiest row only
  std::vector<std::string> warnings;
  std::size_t metric = 0;
};

/// Fewer pairs with both values than this say nothing of the noise.
inline constexpr std::size_t fewest_noise_pairs = 5;

/// One for each scale that has enough pairs, and for each row that has a ratio, the noisiest
/// first. A pure function of a history with two equal arms.
std::vector<Noise> analyse_noise(const History& history);

/// The first of each scale, which has `pairs_needed`.
std::vector<Noise> noisiest_rows(std::vector<Noise> noise);

}  // namespace assay::experiment

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "stats/comparison.hpp"

namespace assay::stats {

/// One pair as the test keeps it. No part changes afterwards.
struct Term {
  double log_ratio = 0;  ///< less the order offset; infinite for a lost pair
  double scale = 1;      ///< that of the estimate
  /// Those of the bets. A narrow one suits sharply peaked noise, and a wide one smooth noise.
  std::array<double, 2> bet_scales{scale, scale};

  /// From -1 to 1, and symmetric about 0 if `claim` is the true log-ratio.
  double score(double claim, double width) const {
    return std::clamp((log_ratio - claim) / width, -1.0, 1.0);
  }
};

/// The wealth of a gambler who starts with 1 and bets, on every pair, that the true log-ratio is
/// on one side of a claim. If the claim is true, it ever reaches T with probability at most 1/T.
class Evidence {
 public:
  Evidence(Side side, double claim, std::span<const Term> terms = {});

  void add(std::span<const Term> terms);
  double log() const;
  /// Whether the wealth is at least `threshold`. Cheaper than `log`.
  bool reaches(double threshold) const;

 private:
  /// The wealth is split between the scales, and between stakes of several sizes at each, as the
  /// best is not known in advance.
  static constexpr std::size_t stakes = 8;
  static constexpr std::size_t scales = 2;
  using PerStake = std::array<double, scales * stakes>;

  void fold();

  double direction_;
  double claim_;
  // A stake's wealth is folded × recent. The true folded part is its log, which cannot overflow.
  PerStake log_folded_{};
  PerStake folded_{};
  PerStake recent_{};
  std::size_t recent_count_ = 0;
};

}  // namespace assay::stats

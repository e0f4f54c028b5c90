#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "stats/comparison.hpp"
#include "stats/evidence.hpp"
#include "stats/window.hpp"

namespace assay::stats {

/// The anytime-valid paired test: look after any pair, stop for any reason, and go on later.
/// Its state is a function of the pairs added and of their order.
class Sequential {
 public:
  explicit Sequential(const Settings& settings);

  /// Skips a pair in which both runs failed. The cost does not grow with the pairs before.
  void add(const Pair& pair);

  std::size_t pairs() const { return terms_.size(); }
  std::span<const Term> terms() const { return terms_; }

  /// At a constant cost, and from the evidence itself, never from rounded ends.
  Judgement judgement() const;

  /// It costs time in proportion to the pairs.
  Interval interval() const;

  /// Whether the interval is bounded and at most `width` wide. Cheap to ask after every pair.
  bool narrower_than(double width) const;

 private:
  /// The evidence that the log-ratio is above `from`, and that it is below `to`.
  struct Claim {
    Claim(double from, double to, std::span<const Term> terms = {});
    void add(const Term& term);
    Side side(double threshold) const;

    Evidence above;
    Evidence below;
  };

  /// A stretch that was inside the interval when last asked. While it stays so, the interval is
  /// wider than it, and no search is needed.
  struct Stretch {
    double width;
    Claim claim;
  };

  Settings settings_;
  double threshold_;
  Window window_;
  std::vector<Term> terms_;
  Claim lower_margin_;
  Claim unity_;
  Claim upper_margin_;
  mutable std::optional<Stretch> inside_;
};

}  // namespace assay::stats

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stats/comparison.hpp"

// Rare slow runs, which a typical pair does not show but a total does. All is in terms of cost:
// the value, or its inverse where higher is better.
namespace assay::stats {

/// A number for each side of a comparison.
struct Counts {
  std::size_t baseline = 0;
  std::size_t arm = 0;
};

/// Whether `events` are a larger share of the arm's `runs` than of the baseline's.
bool arm_has_more(Counts events, Counts runs);
/// Whether a fair bet on which side each event hits has proved that, at 95%: five to none does.
bool arm_proved_to_have_more(Counts events, Counts runs);

struct Stalls {
  Counts runs;         ///< those that gave a value
  Counts stalled;      ///< those that cost over 1.5 times what is typical
  double typical = 0;  ///< the median log-ratio of costs
  double total = 1;    ///< the ratio of total costs

  /// Whether the arm's stalls undo `verdict`: they eat half of its gain, or pass the margin.
  bool undo(Verdict verdict, double margin) const;
  bool proved() const { return arm_proved_to_have_more(stalled, runs); }
  /// The pairs to look for stalls before a favourable verdict. A large gain would outweigh them.
  std::size_t pairs_to_look() const;
};

/// The stalls of the pairs added so far.
class StallCounter {
 public:
  explicit StallCounter(bool higher_is_better) : higher_is_better_(higher_is_better) {}

  /// Skips a pair that lacks a value.
  void add(const Pair& pair);
  Stalls stalls() const;

 private:
  bool higher_is_better_;
  double baseline_total_ = 0;
  double arm_total_ = 0;
  mutable std::vector<double> log_ratios_;  // sorted on demand, since most pairs are never asked
  mutable std::ptrdiff_t sorted_ = 0;
};

/// For runs that were not made in pairs, each against its own arm's median. All are above zero.
Stalls stalls_of_runs(std::span<const double> baseline, std::span<const double> arm,
                      bool higher_is_better);

}  // namespace assay::stats

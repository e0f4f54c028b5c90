#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace assay::stats {

/// How to score the next pair.
struct Calibration {
  double offset = 0;      ///< what the baseline's running first adds to the log-ratio
  double spread = 0;      ///< of the log-ratios
  double resolution = 0;  ///< a narrower scale would only see the timer's steps

  /// The distance at which a score is clipped, for a bet at this many times the spread.
  double scale(double times = 1) const;
};

/// The latest pairs in which both runs gave a value. Scoring a pair by earlier ones alone is what
/// keeps the test valid.
class Window {
 public:
  void add(double log_baseline, double log_arm, bool baseline_first);

  /// The timer's step as a log-ratio; see `stats::tick`.
  double tick() const { return tick_; }

  /// Without a coin, order is not independent of time, so no offset is taken out.
  Calibration calibration(bool randomised) const;

 private:
  static constexpr std::size_t capacity = 64;

  struct Entry {
    double log_baseline = 0;
    double log_arm = 0;
    bool baseline_first = true;
  };

  std::vector<double>& ratios_of(const Entry& entry);
  double order_offset() const;

  std::array<Entry, capacity> ring_{};
  std::size_t added_ = 0;
  std::vector<double> logs_;  // these three are sorted
  std::vector<double> baseline_first_ratios_;
  std::vector<double> arm_first_ratios_;
  double tick_ = 0;
};

}  // namespace assay::stats

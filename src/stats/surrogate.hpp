#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace assay::stats {

/// A Gaussian process that guesses, from the points tried, how each of a fixed number of candidates
/// would rank. A step costs time in proportion to trials times candidates.
class Surrogate {
 public:
  /// For each factor a position from 0 to 1.
  using Point = std::vector<float>;

  /// In a factor that is not `ordered`, two positions are only equal or not.
  Surrogate(std::vector<bool> ordered, std::size_t candidates, std::size_t most_trials);
  Surrogate(const Surrogate&) = delete;
  Surrogate& operator=(const Surrogate&) = delete;
  ~Surrogate();

  /// Puts these in place of the candidates from `first` on.
  void set_candidates(std::size_t first, std::span<const Point> points);
  void add_trial(const Point& point);

  /// `costs` has one for each trial, infinite for a failure; only their order counts. Returns a
  /// hope for each candidate: the lower, the more it is worth a run.
  std::vector<float> hopes(std::span<const double> costs) const;
  /// For each trial a guess that its neighbours have cleared of some noise. Lower is better.
  std::vector<float> smoothed(std::span<const double> costs) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::stats

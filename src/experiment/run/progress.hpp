#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "experiment/analysis/tracker.hpp"
#include "experiment/spec/spec.hpp"

namespace assay::experiment {

/// How long the arms' runs have lately taken, hooks and launch included.
class Pace {
 public:
  void add(std::size_t arm, base::Seconds time);
  /// On the safe side, for one run of each of `arms`. Nothing before any arm has run.
  std::optional<base::Seconds> time_for(const std::vector<std::size_t>& arms) const;

 private:
  std::map<std::size_t, std::deque<base::Seconds>> recent_;
};

/// The live line on a terminal, and a line a minute elsewhere.
class Progress {
 public:
  /// `design` is the journal's, which gains a table's rows with the first run.
  Progress(const Spec& spec, const Design& design);
  void pair_done(const Tracker& tracker, base::Seconds time, int nodes_paid_for);

 private:
  base::Seconds interval() const { return base::Seconds(live_ ? 0.1 : 60); }

  const Spec& spec_;
  const Design& design_;
  bool live_;
  std::chrono::time_point<base::Clock, base::Seconds> next_;
  base::Seconds total_{};
  int pairs_ = 0;
};

}  // namespace assay::experiment

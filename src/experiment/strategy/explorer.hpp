#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "experiment/model/space.hpp"
#include "stats/surrogate.hpp"

namespace assay::experiment {

/// Chooses which setting of a large space to try next. Its candidates are all settings where they
/// fit in memory. Otherwise they are a sample, and the neighbours of the best so far.
class Explorer {
 public:
  Explorer(const Space& space, std::size_t most_trials, std::uint64_t seed);

  std::size_t trials() const { return trials_.size(); }
  /// Here and below, `costs` has one for each trial, this one too.
  void add(const Setting& setting, std::span<const double> costs);
  /// One that has not been tried, unless there is none or no more may be.
  std::optional<Setting> choose(std::span<const double> costs) const;
  /// The trials that did not fail, the likeliest to be best first.
  std::vector<std::size_t> ranking(std::span<const double> costs) const;

 private:
  std::vector<Setting> first_candidates(std::size_t room);
  stats::Surrogate::Point point_of(const Setting& setting) const;
  bool is_allowed(const Setting& setting) const;
  Setting neighbour_of(Setting setting);
  void renew_candidates(std::span<const double> costs);

  const Space& space_;
  std::size_t most_trials_;
  base::Dice dice_;
  std::set<Setting> rows_;
  std::set<Setting> known_;  // the candidates and the trials
  std::vector<Setting> trials_;
  std::vector<Setting> candidates_;  // an empty one is a free place
  std::size_t sampled_ = 0;          // the places after these are filled in turn
  std::size_t renewed_ = 0;
  std::optional<stats::Surrogate> model_;
};

}  // namespace assay::experiment

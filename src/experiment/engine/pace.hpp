#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "experiment/strategy/strategy.hpp"

namespace assay::experiment {

/// How long runs have lately taken, hooks and launch included.
class Pace {
 public:
  void add(const Task& task, base::Seconds time) {
    constexpr std::size_t remembered = 5;
    std::deque<base::Seconds>& times = recent_[{task.scale, task.arm}];
    times.push_back(time);
    if (times.size() > remembered) times.pop_front();
    latest_ = time;
  }

  /// On a group of another size, a run at another scale says too little.
  void change_group() { latest_.reset(); }

  /// On the safe side, for one run of each of `tasks`. Nothing before any like them has run.
  std::optional<base::Seconds> time_for(const std::vector<Task>& tasks) const {
    base::Seconds total{};
    for (const Task& task : tasks) {
      auto known = recent_.find({task.scale, task.arm});
      if (known == recent_.end()) known = recent_.lower_bound({task.scale, 0});
      const bool is_alike = known != recent_.end() && known->first.first == task.scale;
      if (!is_alike && !latest_) return std::nullopt;
      total += is_alike ? std::ranges::max(known->second) : *latest_;
    }
    return 1.2 * total;
  }

 private:
  std::map<std::pair<std::size_t, std::size_t>, std::deque<base::Seconds>> recent_;
  std::optional<base::Seconds> latest_;
};

}  // namespace assay::experiment

#include "node/rank/mask_history.hpp"

#include <algorithm>
#include <utility>

namespace assay::rank {

bool MaskHistory::is_unexplained(const base::IdSet& mask) const {
  base::IdSet known = bound_;
  known.add(kept_);
  const std::size_t size = known.size();
  known.add(mask);
  return known.size() > size;
}

void MaskHistory::look(base::Seconds time, const std::map<pid_t, base::IdSet>& masks,
                       const std::function<Activity(pid_t)>& activity_of) {
  std::erase_if(threads_, [&](const auto& thread) {
    if (masks.contains(thread.first)) return false;
    glimpsed_ |= is_unexplained(thread.second.mask);
    return true;
  });
  for (const auto& [thread, mask] : masks) {
    Held& held = threads_[thread];
    const bool strange = is_unexplained(mask);
    const Activity now = strange ? activity_of(thread) : Activity();
    if (held.mask != mask || now.mask_has_changed) held = {mask, time, now.cpu, now.cpu};
    if (std::exchange(held.latest_cpu, now.cpu) < now.cpu || now.asleep) ++held.signs;
    if (time - held.since < lasting || (strange && held.signs < signs)) continue;
    if (now.asleep || now.cpu - held.cpu >= work) kept_.add(mask);
  }
}

void MaskHistory::ended(pid_t pid, const base::IdSet& mask, bool by_signal) {
  threads_.erase(pid);
  if (by_signal && is_unexplained(mask)) {
    glimpsed_ = true;
  } else {
    kept_.add(mask);
  }
  glimpsed_ |= in_doubt();
}

bool MaskHistory::in_doubt() const {
  return std::ranges::any_of(threads_,
                             [&](auto& thread) { return is_unexplained(thread.second.mask); });
}

}  // namespace assay::rank

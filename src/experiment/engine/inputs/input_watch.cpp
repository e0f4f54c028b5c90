#include "experiment/engine/inputs/input_watch.hpp"

namespace assay::experiment {

void InputWatch::add(const std::string& path, const Input& input) {
  (is_learnt(input.role) ? learnt_ : named_)[path] = {input, stamp_of(path)};
}

void InputWatch::take_changed(List& list, Inputs& changed) {
  for (auto& [path, watched] : list) {
    std::string stamp = stamp_of(path);
    if (stamp == watched.stamp) continue;
    watched.stamp = std::move(stamp);
    if (!is_unchanged(path, watched.input)) changed[path] = watched.input;
  }
  for (const auto& [path, input] : changed) list.erase(path);
}

Inputs InputWatch::take_changed(bool thorough) {
  constexpr std::size_t short_list = 64;
  constexpr int pauses_for_each_sweep = 50;
  Inputs changed;
  take_changed(named_, changed);
  const auto start = base::Clock::now();
  is_behind_ = !thorough && learnt_.size() > short_list && start < next_sweep_;
  if (is_behind_) return changed;
  take_changed(learnt_, changed);
  next_sweep_ = start + (base::Clock::now() - start) * pauses_for_each_sweep;
  return changed;
}

}  // namespace assay::experiment

#pragma once

#include <utility>
#include <vector>

namespace assay::experiment {

/// An optional that takes no room for its value while it has none. Every run holds one.
template <typename Value>
class Rare {
 public:
  Rare() = default;
  Rare(Value value) { emplace(std::move(value)); }  // NOLINT(*-explicit-*)

  bool has_value() const { return !held_.empty(); }
  explicit operator bool() const { return has_value(); }
  const Value& operator*() const { return held_.at(0); }
  const Value* operator->() const { return &held_.at(0); }
  Value* operator->() { return &held_.at(0); }

  Value& emplace(Value value) {
    reset();
    return held_.emplace_back(std::move(value));
  }
  void reset() { held_.clear(); }

 private:
  std::vector<Value> held_;
};

}  // namespace assay::experiment

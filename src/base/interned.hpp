#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace assay::base {

/// Keeps each distinct value once, so that a million records can hold a number in its place.
/// Number 0 is the default value.
template <typename Value>
class Interned {
 public:
  std::uint32_t add(const Value& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }

  const Value& operator[](std::uint32_t number) const { return values_[number]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }

 private:
  std::vector<Value> values_{Value{}};
  std::map<Value, std::uint32_t> numbers_{{Value{}, 0}};
};

}  // namespace assay::base

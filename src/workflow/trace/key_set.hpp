#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay::workflow {

/// A set of texts in one flat table. For a million keys, std::unordered_set spends longer on its
/// nodes than the reader does on the whole trace.
class KeySet {
 public:
  /// Whether the key is new.
  bool insert(std::string_view key) {
    if (ends_.size() * 2 > slots_.size()) grow();
    const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(key));
    std::size_t at = hash & (slots_.size() - 1);
    for (; slots_[at].number != 0; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at].hash == hash && text_of(slots_[at].number) == key) return false;
    }
    slots_[at] = {hash, static_cast<std::uint32_t>(ends_.size())};
    texts_ += key;
    ends_.push_back(texts_.size());
    return true;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  ///< of its key, from 1; 0 in a free slot
  };

  std::string_view text_of(std::size_t number) const {
    return std::string_view(texts_).substr(ends_[number - 1], ends_[number] - ends_[number - 1]);
  }

  void grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.number == 0) continue;
      std::size_t at = slot.hash & (slots_.size() - 1);
      while (slots_[at].number != 0) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::string texts_;
  std::deque<std::size_t> ends_{0};
};

}  // namespace assay::workflow

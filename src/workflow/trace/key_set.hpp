#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::workflow {

/// Counts distinct texts, in one flat table. For a million keys, std::unordered_set spends longer
/// on its nodes than the reader does on the whole trace.
class KeySet {
 public:
  void add(std::string_view key) {
    hashes_.push_back(static_cast<std::uint32_t>(std::hash<std::string_view>()(key)));
    texts_ += key;
    ends_.push_back(texts_.size());
  }

  std::size_t added() const { return hashes_.size(); }

  /// Keys enter the table only here, where the next ones are known and their slots can be fetched
  /// ahead. One at a time, each would wait for memory once the table outgrew the cache.
  std::size_t distinct() {
    if (added() * 2 > slots_.size()) {
      slots_.assign(std::bit_ceil(added() * 2), {});
      entered_ = distinct_ = 0;
    }
    constexpr std::size_t ahead = 16;
    for (; entered_ < added(); ++entered_) {
      __builtin_prefetch(&slots_[slot_of(hashes_[std::min(entered_ + ahead, added() - 1)])]);
      if (enter(entered_)) ++distinct_;
    }
    return distinct_;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  ///< of its key, from 1; 0 in a free slot
  };

  std::size_t slot_of(std::size_t hash) const { return hash & (slots_.size() - 1); }

  std::string_view text_of(std::size_t number) const {
    return std::string_view(texts_).substr(ends_[number - 1], ends_[number] - ends_[number - 1]);
  }

  // Whether the key is new.
  bool enter(std::size_t index) {
    const Slot slot{hashes_[index], static_cast<std::uint32_t>(index + 1)};
    std::size_t at = slot_of(slot.hash);
    for (; slots_[at].number != 0; at = slot_of(at + 1)) {
      if (slots_[at].hash == slot.hash && text_of(slots_[at].number) == text_of(slot.number)) {
        return false;
      }
    }
    slots_[at] = slot;
    return true;
  }

  std::vector<Slot> slots_;
  std::vector<std::uint32_t> hashes_;
  std::string texts_;
  std::deque<std::size_t> ends_{0};
  std::size_t entered_ = 0;
  std::size_t distinct_ = 0;
};

}  // namespace assay::workflow

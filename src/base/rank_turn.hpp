#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>

namespace assay::base {

/// A run's output is that of `rank` from `line`, counted from 1, up to the next turn.
struct RankTurn {
  std::uint64_t line = 1;
  int rank = 0;
};

/// `turns` is in order of lines, and not empty.
inline int rank_at(std::span<const RankTurn> turns, std::uint64_t line) {
  const auto next = std::ranges::upper_bound(turns, line, {}, &RankTurn::line);
  return (next == turns.begin() ? next : std::prev(next))->rank;
}

}  // namespace assay::base

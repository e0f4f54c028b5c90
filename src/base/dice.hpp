#pragma once

#include <cstdint>

namespace assay::base {

/// SplitMix64's output function.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
  return value ^ (value >> 31U);
}

/// Draws that a seed fixes for good, which the standard library's distributions do not.
struct Dice {
  std::uint64_t state = 0;

  std::uint64_t below(std::uint64_t count) { return (state = scramble(state)) % count; }
};

}  // namespace assay::base

#include "experiment/strategy/coin.hpp"

#include <utility>

namespace assay::experiment {
namespace {

// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
  return value ^ (value >> 31U);
}

}  // namespace

std::vector<std::size_t> coin_order(std::vector<std::size_t> arms, std::uint64_t seed,
                                    std::size_t scale, std::uint64_t attempt) {
  std::uint64_t draw = scramble(scramble(scramble(seed) + scale) + attempt);
  for (std::size_t left = arms.size(); left > 1; --left, draw = scramble(draw)) {
    std::swap(arms[left - 1], arms[draw % left]);
  }
  return arms;
}

}  // namespace assay::experiment

#include "experiment/strategy/coin.hpp"

#include <utility>

#include "base/dice.hpp"

namespace assay::experiment {

std::vector<std::size_t> coin_order(std::vector<std::size_t> arms, std::uint64_t seed,
                                    std::size_t scale, std::uint64_t attempt) {
  base::Dice dice{base::scramble(base::scramble(seed) + scale) + attempt};
  for (std::size_t left = arms.size(); left > 1; --left)
    std::swap(arms[left - 1], arms[dice.below(left)]);
  return arms;
}

}  // namespace assay::experiment

#include "stats/evidence.hpp"

#include <cmath>
#include <numeric>

namespace assay::stats {
namespace {

constexpr std::array stake_sizes{0.95, 0.60, 0.35, 0.18, 0.09, 0.04, 0.02, 0.008};
constexpr std::array stake_weights{0.25, 0.35, 0.25, 0.08, 0.04, 0.015, 0.01, 0.005};

// A factor is from 0.05 to 1.95, so a product of this many stays well inside a double's range.
constexpr std::size_t factors_per_fold = 128;

}  // namespace

Evidence::Evidence(Side side, double claim, std::span<const Term> terms)
    : direction_(side == Side::above ? 1 : -1), claim_(claim) {
  for (std::size_t k = 0; k < recent_.size(); ++k) recent_[k] = stake_weights[k % stakes] / scales;
  folded_.fill(1);
  add(terms);
}

void Evidence::add(std::span<const Term> terms) {
  while (!terms.empty()) {
    const std::size_t count = std::min(terms.size(), factors_per_fold - recent_count_);
    PerStake wealth = recent_;
    for (const Term& term : terms.first(count)) {
      for (std::size_t scale = 0; scale < scales; ++scale) {
        const double score = direction_ * term.score(claim_, term.bet_scales[scale]);
        for (std::size_t k = 0; k < stakes; ++k)
          wealth[(scale * stakes) + k] *= 1 + stake_sizes[k] * score;
      }
    }
    recent_ = wealth;
    recent_count_ += count;
    if (recent_count_ == factors_per_fold) fold();
    terms = terms.subspan(count);
  }
}

void Evidence::fold() {
  for (std::size_t k = 0; k < recent_.size(); ++k) {
    log_folded_[k] += std::log(recent_[k]);
    folded_[k] = std::exp(log_folded_[k]);
  }
  recent_.fill(1);
  recent_count_ = 0;
}

double Evidence::log() const {
  PerStake logs{};
  for (std::size_t k = 0; k < logs.size(); ++k) logs[k] = log_folded_[k] + std::log(recent_[k]);
  const double largest = std::ranges::max(logs);
  double sum = 0;
  for (const double value : logs) sum += std::exp(value - largest);
  return largest + std::log(sum);
}

// A folded part that became infinite or zero is too far from any threshold for the rest to matter.
bool Evidence::reaches(double threshold) const {
  const auto wealth_from = [&](std::ptrdiff_t first) {
    return std::inner_product(folded_.begin() + first, folded_.begin() + first + stakes,
                              recent_.begin() + first, 0.0);
  };
  return wealth_from(0) + wealth_from(stakes) >= threshold;
}

}  // namespace assay::stats

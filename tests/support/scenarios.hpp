#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string_view>
#include <vector>

#include "stats/comparison.hpp"

// Synthetic paired timings. The stream is SplitMix64, so it is the same on every platform.
namespace assay::test {

enum class Noise : std::uint8_t {
  lognormal,   ///< CV 5%
  quiet,       ///< CV 1%
  straggler,   ///< the slowest of 64 ranks that rarely stall: CV 48%, with a sharp peak
  straggler2,  ///< the slowest of 64 ranks with Pareto delays: CV about 50%, with no peak
  drift,       ///< a 10% wave and 8% autocorrelated noise that the arms share, and 3% of their own
  bimodal,     ///< 30% of runs take 25% longer
  order,       ///< the second run of a pair is 3% faster; CV 5%
  orderquiet,  ///< the same with CV 1%
  ties,        ///< CV 5%, read by a timer whose step is 10% of the run
  variance,    ///< the same median, with log spreads of 5% and 15%
  timeout,     ///< the same, and a run over 1.15 fails
  rarestall,   ///< CV 2%, and 5% of the arm's runs take three times as long
};
inline constexpr std::array<std::string_view, 12> noise_names{
    "lognormal", "quiet",      "straggler", "straggler2", "drift",   "bimodal",
    "order",     "orderquiet", "ties",      "variance",   "timeout", "rarestall"};

class Scenario {
 public:
  /// An `effect` of 0.05 makes the arm take 5% longer.
  Scenario(Noise noise, double effect, std::uint64_t seed)
      : noise_(noise),
        effect_(effect),
        state_(seed),
        phase_(turn * uniform()),
        shared_(0.08 * normal()) {}

  stats::Pair next() {
    const bool baseline_first = uniform() < 0.5;
    const auto first = run(!baseline_first, false);
    const auto second = run(baseline_first, true);
    return baseline_first ? stats::Pair{first, second, true} : stats::Pair{second, first, false};
  }

  std::vector<stats::Pair> take(std::size_t count) {
    std::vector<stats::Pair> pairs(count);
    for (stats::Pair& pair : pairs) pair = next();
    return pairs;
  }

 private:
  static constexpr double turn = 2 * std::numbers::pi;

  double uniform() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return (static_cast<double>((bits ^ (bits >> 31U)) >> 12U) + 0.5) / 0x1p52;
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(turn * uniform());
  }

  double unchanged_time(bool is_arm, bool second) {
    const double z = normal();
    const double u = uniform();
    const auto rarest_of_64 = [&] { return 1 - std::pow(u, 1.0 / 64); };
    switch (noise_) {
      case Noise::quiet:
        return std::exp(0.01 * z);
      case Noise::straggler:
        return std::exp(0.05 * z) * (1 + std::max(0.0, -0.74 * std::log(rarest_of_64() / 0.008)));
      case Noise::straggler2:
        return std::exp(0.05 * z) *
               (1 + 0.24 * std::min(100.0, std::pow(rarest_of_64(), -1 / 2.6)));
      case Noise::drift:
        shared_ = 0.9 * shared_ + 0.08 * std::sqrt(0.19) * normal();
        return std::exp(0.1 * std::sin(phase_ + turn * runs_ / 400) + shared_ + 0.03 * z);
      case Noise::bimodal:
        return std::exp(0.02 * z) * (u < 0.3 ? 1.25 : 1);
      case Noise::order:
        return std::exp(0.05 * z) * (second ? 0.97 : 1);
      case Noise::orderquiet:
        return std::exp(0.01 * z) * (second ? 0.97 : 1);
      case Noise::variance:
      case Noise::timeout:
        return std::exp((is_arm ? 0.15 : 0.05) * z);
      case Noise::rarestall:
        return std::exp(0.02 * z) * (is_arm && u < 0.05 ? 3 : 1);
      case Noise::lognormal:
      case Noise::ties:
        break;
    }
    return std::exp(0.05 * z);
  }

  std::optional<double> run(bool is_arm, bool second) {
    const double time = unchanged_time(is_arm, second) * (is_arm ? 1 + effect_ : 1);
    ++runs_;
    if (noise_ == Noise::ties) return std::round(time * 10) / 10;
    if (noise_ == Noise::timeout && time > 1.15) return std::nullopt;
    return time;
  }

  Noise noise_;
  double effect_;
  std::uint64_t state_;
  double phase_;
  double shared_;
  int runs_ = 0;
};

}  // namespace assay::test

#include "stats/sequential.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace assay::stats {
namespace {

constexpr int halvings = 40;
constexpr double narrow_bet = 0.25;
constexpr double wide_bet = 1.5;

struct Bracket {
  double low = 0;
  double high = 0;

  double middle() const { return std::midpoint(low, high); }
};

// Outside it every score is clipped, so nothing changes any more.
Bracket bracket_of(std::span<const Term> terms) {
  Bracket bracket{infinity, -infinity};
  for (const Term& term : terms) {
    if (!std::isfinite(term.log_ratio)) continue;
    bracket.low = std::min(bracket.low, term.log_ratio - 2 * term.scale);
    bracket.high = std::max(bracket.high, term.log_ratio + 2 * term.scale);
  }
  return bracket.low <= bracket.high ? bracket : Bracket{};
}

// Where a condition that holds for small claims stops holding.
template <typename Condition>
double boundary(Bracket bracket, const Condition& holds) {
  if (!holds(bracket.low)) return -infinity;
  if (holds(bracket.high)) return infinity;
  for (int step = 0; step < halvings; ++step) {
    const double middle = bracket.middle();
    (holds(middle) ? bracket.low : bracket.high) = middle;
  }
  return bracket.middle();
}

double total_score(std::span<const Term> terms, double claim) {
  double total = 0;
  for (const Term& term : terms) total += term.score(claim, term.scale);
  return total;
}

}  // namespace

Sequential::Claim::Claim(double from, double to, std::span<const Term> terms)
    : above(Side::above, from, terms), below(Side::below, to, terms) {}

void Sequential::Claim::add(const Term& term) {
  above.add({&term, 1});
  below.add({&term, 1});
}

Side Sequential::Claim::side(double threshold) const {
  const bool is_above = above.reaches(threshold);
  if (is_above == below.reaches(threshold)) return Side::unknown;
  return is_above ? Side::above : Side::below;
}

Sequential::Sequential(const Settings& settings)
    : settings_(settings),
      threshold_(2 / settings.alpha),
      lower_margin_(-std::log1p(settings.margin), -std::log1p(settings.margin)),
      unity_(0, 0),
      upper_margin_(std::log1p(settings.margin), std::log1p(settings.margin)) {}

void Sequential::add(const Pair& pair) {
  if (!pair.baseline && !pair.arm) return;
  const double baseline = log_value(pair.baseline, settings_);
  const double arm = log_value(pair.arm, settings_);
  const Calibration now = window_.calibration(settings_.randomised);
  Term term{arm - baseline - (pair.baseline_first ? now.offset : -now.offset), now.scale()};
  if (settings_.two_scales) term.bet_scales = {now.scale(narrow_bet), now.scale(wide_bet)};

  terms_.push_back(term);
  for (Claim* claim : {&lower_margin_, &unity_, &upper_margin_}) claim->add(term);
  if (inside_) inside_->claim.add(term);
  if (pair.baseline && pair.arm) window_.add(baseline, arm, pair.baseline_first);
}

Judgement Sequential::judgement() const {
  const Sides sides{lower_margin_.side(threshold_), unity_.side(threshold_),
                    upper_margin_.side(threshold_)};
  return judge(sides, window_.tick(), settings_);
}

Interval Sequential::interval() const {
  const Bracket bracket = bracket_of(terms_);
  const auto proved = [&](Side side, double claim) {
    return Evidence(side, claim, terms_).reaches(threshold_);
  };
  Interval interval{
      .low = boundary(bracket, [&](double claim) { return proved(Side::above, claim); }),
      .high = boundary(bracket, [&](double claim) { return !proved(Side::below, claim); })};

  // On skewed ratios the two scales have centres of their own, and after very many pairs each
  // refutes the other's. The typical ratio then lies between them.
  if (interval.low > interval.high) std::swap(interval.low, interval.high);

  // The scores may cancel over a whole stretch, give or take the rounding of their sum.
  constexpr double zero = 1e-9;
  const double first = boundary(bracket, [&](double at) { return total_score(terms_, at) > zero; });
  const double last = boundary(bracket, [&](double at) { return total_score(terms_, at) > -zero; });
  if (!std::isfinite(first) || !std::isfinite(last)) return interval;
  interval.estimate = std::midpoint(first, last);
  if (settings_.two_scales)
    interval.estimate = std::clamp(*interval.estimate, interval.low, interval.high);
  return interval;
}

// Slides a stretch of that width until it holds the interval or the interval holds it.
bool Sequential::narrower_than(double width) const {
  if (inside_ && inside_->width == width && !inside_->claim.above.reaches(threshold_) &&
      !inside_->claim.below.reaches(threshold_)) {
    return false;
  }
  Bracket start = bracket_of(terms_);
  start.low -= width;
  for (int step = 0; step < halvings; ++step) {
    const double from = start.middle();
    const Claim claim(from, from + width, terms_);
    const bool above = claim.above.reaches(threshold_);
    const bool below = claim.below.reaches(threshold_);
    if (above && below) return true;
    if (!above && !below) {
      inside_ = Stretch{width, claim};
      return false;
    }
    (above ? start.low : start.high) = from;
  }
  return false;
}

}  // namespace assay::stats

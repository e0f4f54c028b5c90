#include "stats/comparison.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/error.hpp"

namespace assay::stats {

Judgement judge(const Sides& sides, double tick, const Settings& settings) {
  const Side bad = settings.higher_is_better ? Side::below : Side::above;
  const Side from_bad_margin = settings.higher_is_better ? sides.lower_margin : sides.upper_margin;
  Judgement judgement{
      .beyond_margin = sides.lower_margin == Side::below || sides.upper_margin == Side::above,
      .within_margin = sides.lower_margin == Side::above && sides.upper_margin == Side::below,
      .coarse_timer = !settings.exact && tick > std::log1p(settings.margin),
      .regression = from_bad_margin == bad,
      .no_regression = from_bad_margin != bad && from_bad_margin != Side::unknown};
  if (judgement.within_margin && !judgement.coarse_timer) {
    judgement.verdict = Verdict::equivalent;
  } else if (sides.unity != Side::unknown) {
    judgement.verdict = sides.unity == bad ? Verdict::worse : Verdict::better;
  }
  return judgement;
}

Judgement judge(const Interval& interval, double tick, const Settings& settings) {
  const auto side = [&](double log_ratio) {
    if (interval.low > log_ratio) return Side::above;
    return interval.high < log_ratio ? Side::below : Side::unknown;
  };
  const double margin = std::log1p(settings.margin);
  return judge(Sides{side(-margin), side(0), side(margin)}, tick, settings);
}

bool is_measurable(double value) { return value > 0 && std::isfinite(value); }

double log_value(const std::optional<double>& value, const Settings& settings) {
  if (!value) return settings.higher_is_better ? -infinity : infinity;
  if (!is_measurable(*value)) {
    throw base::usage_error(fmt::format("a ratio needs positive values, but a run gave {}", *value),
                            "measure a quantity that is always above zero");
  }
  return std::log(*value);
}

double shared_alpha(double confidence, int comparisons) {
  return (1 - confidence) / std::max(comparisons, 1);
}

}  // namespace assay::stats

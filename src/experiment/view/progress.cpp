#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/view/present.hpp"
#include "experiment/view/wording.hpp"
#include "report/strings.hpp"

namespace assay::experiment {
namespace {

// One short of a terminal's, where a full line would wrap.
constexpr std::size_t progress_columns = 79;

// The pairs in all at which every arm that still runs is likely to stop, if that can be told. The
// forecast is of a verdict, so it says nothing about a stricter rule.
std::optional<std::size_t> likely_end(const StopRule& rule,
                                      const std::vector<ArmProgress>& progress, std::size_t done) {
  if (progress.empty() || rule.precision || rule.gate.regression) return std::nullopt;
  auto end = static_cast<std::size_t>(rule.min_pairs);
  for (const ArmProgress& so_far : progress) {
    if (so_far.pairs < done) continue;
    if (!so_far.forecast) return std::nullopt;
    end = std::max<std::size_t>(end, so_far.forecast->likely);
  }
  if (end <= done || end >= static_cast<std::size_t>(rule.max_pairs)) return std::nullopt;
  return end;
}

std::string time_left_text(const Design& design, const StopRule& rule,
                           const std::vector<ArmProgress>& progress, std::size_t done,
                           base::Seconds per_pair) {
  const auto cap = static_cast<std::size_t>(design.fixed_pairs.value_or(rule.max_pairs));
  const auto likely = design.fixed_pairs || rule.target ? cap : likely_end(rule, progress, done);
  const std::size_t end = likely.value_or(cap);
  if (per_pair.count() <= 0 || end <= done) return "";
  const base::Seconds left = std::max(per_pair * static_cast<double>(end - done), base::Seconds(1));
  return fmt::format(", {} {} left", likely ? "about" : "at most", base::describe_duration(left));
}

std::string progress_text(const Design& design, const ArmProgress& so_far, bool brief) {
  const Interval& interval = so_far.interval;
  const std::string name = report::shortened(design.arms[so_far.arm], brief ? 8 : 14);
  if (so_far.rows > 1) {
    if (design.fixed_pairs) return "";
    return fmt::format(", {}: {} of {} rows open", name, so_far.open_rows, so_far.rows);
  }
  const std::string ratio = ratio_text(interval, design.margin);
  const std::string range = interval_text(interval, design.margin, Verdict::undecided);
  if (!interval.low && !interval.high) {
    return interval.ratio ? fmt::format(", {} {}{}", name, ratio, brief ? "" : " (no interval yet)")
                          : "";
  }
  if (brief || !interval.ratio) return fmt::format(", {} {}", name, range);
  return fmt::format(", {} {} ({})", name, ratio, range);
}

}  // namespace

std::string progress_line(const Design& design, const StopRule& rule,
                          const std::vector<ArmProgress>& progress, base::Seconds per_pair) {
  std::size_t done = 0;
  for (const ArmProgress& so_far : progress) done = std::max(done, so_far.pairs);
  const std::string pairs = design.fixed_pairs
                                ? fmt::format("{} of {} pairs", done, *design.fixed_pairs)
                                : base::counted(done, "pair");
  const std::string left = time_left_text(design, rule, progress, done, per_pair);
  const std::size_t room =
      progress_columns - std::min(progress_columns, pairs.size() + left.size());
  std::string arms;
  for (const bool brief : {false, true}) {
    arms.clear();
    for (const ArmProgress& so_far : progress) {
      const std::string arm = progress_text(design, so_far, brief);
      // Whole arms are left out, since a number cut short would be a wrong one.
      if (brief && report::display_width(arms + arm + ", …") > room)
        return pairs + arms + ", …" + left;
      arms += arm;
    }
    if (report::display_width(arms) <= room) break;
  }
  return pairs + arms + left;
}

}  // namespace assay::experiment

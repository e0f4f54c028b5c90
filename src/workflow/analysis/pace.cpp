#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"
#include "workflow/analysis/figures.hpp"

namespace assay::workflow {
namespace {

constexpr double binding_share = 0.5;
constexpr double pace_tolerance = 0.25;
constexpr std::size_t fewest_steady_gaps = 20;

// The gaps before submissions that found room. One that filled the queue to its peak waited for a
// task to end, which is the pace of the work and not of submitting.
std::vector<double> unforced_gaps(const std::vector<SubmitSpan>& spans) {
  std::vector<double> ends;
  ends.reserve(spans.size());
  for (const SubmitSpan& span : spans) ends.push_back(span.end);
  std::ranges::sort(ends);
  const auto in_flight = [&](std::size_t at) {
    return static_cast<std::ptrdiff_t>(at + 1) -
           (std::ranges::upper_bound(ends, spans[at].submit) - ends.begin());
  };
  std::ptrdiff_t peak = 0;
  for (std::size_t at = 0; at < spans.size(); ++at) peak = std::max(peak, in_flight(at));
  std::vector<double> gaps;
  for (std::size_t at = 1; at < spans.size(); ++at) {
    if (in_flight(at) < peak) gaps.push_back(spans[at].submit - spans[at - 1].submit);
  }
  return gaps;
}

}  // namespace

std::optional<SubmitPace> binding_pace(std::vector<SubmitSpan> spans,
                                       std::optional<double> least_gap, double walltime) {
  if (spans.size() < 2 || walltime <= 0) return std::nullopt;
  if (least_gap) {
    const double share = *least_gap * static_cast<double>(spans.size() - 1) / walltime;
    // Submissions that outran the limit show that it did not apply to them.
    if (share >= binding_share && share <= 1) return SubmitPace{60 / *least_gap, share};
  }
  std::ranges::sort(spans, {}, &SubmitSpan::submit);
  std::vector<double> gaps = unforced_gaps(spans);
  if (gaps.empty()) return std::nullopt;
  const double usual = stats::median(gaps);
  std::erase_if(gaps, [&](double gap) { return std::abs(gap - usual) > pace_tolerance * usual; });
  if (gaps.size() < fewest_steady_gaps) return std::nullopt;
  const double share = stats::mean(gaps) * static_cast<double>(gaps.size()) / walltime;
  return share >= binding_share ? std::optional(SubmitPace{60 / usual, share}) : std::nullopt;
}

}  // namespace assay::workflow

#include "experiment/run/progress.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "experiment/view/present.hpp"

namespace assay::experiment {

void Pace::add(std::size_t arm, base::Seconds time) {
  constexpr std::size_t remembered = 5;
  std::deque<base::Seconds>& times = recent_[arm];
  times.push_back(time);
  if (times.size() > remembered) times.pop_front();
}

std::optional<base::Seconds> Pace::time_for(const std::vector<std::size_t>& arms) const {
  if (recent_.empty()) return std::nullopt;
  base::Seconds total{};
  for (const std::size_t arm : arms) {
    total +=
        std::ranges::max((recent_.contains(arm) ? recent_.find(arm) : recent_.begin())->second);
  }
  return 1.2 * total;
}

Progress::Progress(const Spec& spec, const Design& design)
    : spec_(spec),
      design_(design),
      live_(base::is_terminal(STDERR_FILENO)),
      next_(base::Clock::now() + interval()) {}

void Progress::pair_done(const Tracker& tracker, base::Seconds time, int nodes_paid_for) {
  total_ += time;
  if (++pairs_ == 1 && nodes_paid_for > 0) {
    const double each = nodes_paid_for * time.count() / 3600;
    base::note(fmt::format("a pair takes {} and {:.2g} node-hours; all {} would take {:.2g}",
                           base::describe_duration(time), each, spec_.rule.max_pairs,
                           each * spec_.rule.max_pairs));
  }
  const auto now = base::Clock::now();
  if (now < next_) return;
  const std::string line = progress_line(design_, spec_.rule, tracker.standings(), total_ / pairs_);
  if (live_) {
    base::show_live_line(line);
  } else {
    base::note(line);
  }
  // Drawing costs time in proportion to the pairs, so it gets a small share of the time at most.
  next_ = now + std::max<base::Seconds>(interval(), 50 * (base::Clock::now() - now));
}

}  // namespace assay::experiment

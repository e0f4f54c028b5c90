#include "experiment/strategy/explorer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/error.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t random_trials = 10;
// The model holds a number for each candidate and trial.
constexpr std::size_t most_model_cells = 12'000'000;
constexpr std::size_t most_candidates = 20'000;
constexpr std::size_t sampled_candidates = 4096;
constexpr std::size_t nearby_candidates = 4096;
constexpr std::size_t renewed_each_trial = 64;

}  // namespace

Explorer::Explorer(const Space& space, std::size_t most_trials, std::uint64_t seed)
    : space_(space), most_trials_(most_trials), dice_{seed} {
  const std::size_t room = std::min(most_candidates, most_model_cells / most_trials);
  candidates_ = first_candidates(room);
  sampled_ = candidates_.size();
  if (space.is_estimate || space.size > static_cast<double>(sampled_)) {
    candidates_.resize(sampled_ + nearby_candidates);
    rows_.insert(space.rows.begin(), space.rows.end());
    known_.insert(candidates_.begin(), candidates_.end());
  }
  std::vector<bool> ordered;
  ordered.reserve(space.parameters.size());
  for (const Parameter& parameter : space.parameters) ordered.push_back(parameter.is_ordered());
  std::vector<stats::Surrogate::Point> points;
  for (const Setting& setting : std::span(candidates_).first(sampled_))
    points.push_back(point_of(setting));
  model_.emplace(ordered, candidates_.size(), most_trials).set_candidates(0, points);
}

// In random order.
std::vector<Setting> Explorer::first_candidates(std::size_t room) {
  std::vector<Setting> settings;
  if (!space_.is_estimate && space_.size <= most_listed) {
    settings = list_settings(space_).settings;
  } else {
    std::set<Setting> drawn;
    for (std::size_t draws = 0; draws < most_listed && drawn.size() < sampled_candidates; ++draws) {
      if (const Setting setting = space_.draw(dice_); is_allowed(setting)) drawn.insert(setting);
    }
    settings.assign(drawn.begin(), drawn.end());
  }
  for (std::size_t left = settings.size(); left > 1; --left)
    std::swap(settings[left - 1], settings[dice_.below(left)]);
  if (settings.size() > room) settings.resize(room / 2);
  return settings;
}

stats::Surrogate::Point Explorer::point_of(const Setting& setting) const {
  stats::Surrogate::Point point;
  for (std::size_t i = 0; i < setting.size(); ++i)
    point.push_back(static_cast<float>(space_.parameters[i].position(setting[i])));
  return point;
}

// Only a sample of a large space was checked beforehand, and one odd setting must not end a search.
bool Explorer::is_allowed(const Setting& setting) const try {
  const auto row_end = setting.begin() + static_cast<std::ptrdiff_t>(space_.columns());
  return (rows_.empty() || rows_.contains({setting.begin(), row_end})) && space_.keeps(setting);
} catch (const base::Error&) {
  return false;
}

// One parameter changes, or a few: to any value, or by a step of any order of size.
Setting Explorer::neighbour_of(Setting setting) {
  do {
    const std::size_t which = dice_.below(setting.size());
    const std::uint64_t levels = space_.parameters[which].levels();
    const std::uint64_t reach =
        std::max<std::uint64_t>(1, levels >> dice_.below(std::bit_width(levels)));
    const std::uint64_t step = 1 + dice_.below(reach);
    const std::uint64_t level = setting[which] + (dice_.below(2) == 0 ? step : levels - step);
    setting[which] = static_cast<std::uint32_t>(level % levels);
  } while (dice_.below(5) < 2);
  return setting;
}

void Explorer::renew_candidates(std::span<const double> costs) {
  const std::vector<std::size_t> leaders = ranking(costs);
  std::size_t added = 0;
  for (int tries = 0; tries < 2000 && added < renewed_each_trial && !leaders.empty(); ++tries) {
    const std::size_t leader =
        dice_.below(1 + dice_.below(std::min<std::size_t>(leaders.size(), 8)));
    Setting setting = neighbour_of(trials_[leaders[leader]]);
    if (known_.contains(setting) || !is_allowed(setting)) continue;
    const std::size_t place = sampled_ + renewed_++ % nearby_candidates;
    known_.erase(candidates_[place]);
    known_.insert(setting);
    model_->set_candidates(place, std::array{point_of(setting)});
    candidates_[place] = std::move(setting);
    ++added;
  }
}

void Explorer::add(const Setting& setting, std::span<const double> costs) {
  if (trials() == most_trials_) return;
  model_->add_trial(point_of(setting));
  trials_.push_back(setting);
  known_.insert(setting);
  if (const auto place = std::ranges::find(candidates_, setting); place != candidates_.end())
    place->clear();
  if (candidates_.size() > sampled_ && trials() >= random_trials) renew_candidates(costs);
}

std::optional<Setting> Explorer::choose(std::span<const double> costs) const {
  if (trials() == most_trials_) return std::nullopt;
  const std::vector<float> hopes =
      trials() < random_trials ? std::vector<float>(candidates_.size()) : model_->hopes(costs);
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (!candidates_[i].empty() && (!best || hopes[i] < hopes[*best])) best = i;
  }
  return best ? std::optional(candidates_[*best]) : std::nullopt;
}

std::vector<std::size_t> Explorer::ranking(std::span<const double> costs) const {
  const std::vector<float> guesses = model_->smoothed(costs.first(trials()));
  std::vector<std::size_t> order;
  for (std::size_t trial = 0; trial < trials(); ++trial) {
    if (std::isfinite(costs[trial])) order.push_back(trial);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t trial) { return guesses[trial]; });
  return order;
}

}  // namespace assay::experiment

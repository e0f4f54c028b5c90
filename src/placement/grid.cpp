#include "placement/grid.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstdint>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::placement {
namespace grids {
namespace {

using Count = std::int64_t;
// Holds four products of four ints.
__extension__ using Wide = unsigned __int128;

std::vector<int> divisors_of(int number) {
  std::vector<int> divisors;
  for (int small = 1; small <= number / small; ++small) {
    if (number % small != 0) continue;
    divisors.push_back(small);
    if (small != number / small) divisors.push_back(number / small);
  }
  std::ranges::sort(divisors);
  return divisors;
}

/// The rank counts that one axis may have.
class Axis {
 public:
  Axis(const GridRules& rules, std::size_t index)
      : most_(rules.cells.empty() ? most_grid_ranks : rules.cells.at(index) / rules.min_cells) {
    if (!rules.must_divide.empty()) {
      only_ = divisors_of(rules.must_divide.at(index));
    } else if (rules.power_of_two) {
      for (int power = 1; power <= most_grid_ranks; power *= 2) only_.push_back(power);
    }
    if (!rules.power_of_two) return;
    std::erase_if(only_,
                  [](int count) { return !std::has_single_bit(static_cast<unsigned>(count)); });
  }

  bool allows(Count count) const {
    return count <= most_ && (only_.empty() || std::ranges::binary_search(only_, count));
  }
  std::optional<Count> at_most(Count count) const {
    count = std::min(count, most_);
    if (count < 1) return std::nullopt;
    return only_.empty() ? count : *(std::ranges::upper_bound(only_, count) - 1);
  }
  std::optional<Count> at_least(Count count) const {
    const auto listed = std::ranges::lower_bound(only_, count);
    if (listed != only_.end()) count = *listed;
    return allows(count) ? std::optional(count) : std::nullopt;
  }

 private:
  Count most_;
  std::vector<int> only_;  ///< ascending from 1; empty where any count will do
};

std::vector<Axis> axes_of(const GridRules& rules) {
  std::vector<Axis> axes;
  axes.reserve(static_cast<std::size_t>(rules.dimensions));
  while (std::ssize(axes) < rules.dimensions) axes.emplace_back(rules, axes.size());
  return axes;
}

// A quotient is rounded as the limit was, so that 23 ÷ 20 is within 1.15.
bool within_aspect(const GridRules& rules, Count most, Count fewest) {
  return !rules.max_aspect ||
         static_cast<double>(most) / static_cast<double>(fewest) <= *rules.max_aspect;
}

/// Tries the factorisations in lexicographic order. Costs are scaled by the whole domain's cells,
/// which makes them integers.
struct BestGrid {
  const GridRules& rules;
  std::vector<Axis> axes = axes_of(rules);
  Grid grid;
  std::optional<Grid> best;
  Wide least = ~Wide{0};

  void extend(const std::vector<int>& divisors, Wide cost) {
    const int left = divisors.back();
    const std::size_t axis = grid.size();
    const bool is_last = axis + 1 == axes.size();
    Wide weight = 1;
    for (std::size_t other = 0; other < rules.cells.size(); ++other) {
      if (other != axis) weight *= static_cast<Wide>(rules.cells[other]);
    }
    for (auto count = is_last ? divisors.end() - 1 : divisors.begin(); count != divisors.end();
         ++count) {
      const Wide sum = cost + weight * static_cast<Wide>(*count);
      if (sum > least) return;
      if (!axes[axis].allows(*count)) continue;
      grid.push_back(*count);
      if (within_aspect(rules, std::ranges::max(grid), std::ranges::min(grid))) {
        if (is_last) {
          best = grid;
          least = sum;
        } else {
          std::vector<int> rest = divisors;
          std::erase_if(rest, [&](int divisor) { return left / *count % divisor != 0; });
          extend(rest, sum);
        }
      }
      grid.pop_back();
    }
  }
};

/// Builds grids from their smallest count upwards, and solves for the largest. That takes about
/// ranks^(3/4) steps at worst, however far away the nearest feasible count is.
struct NearestCounts {
  /// Each set of axes, as a mask, that can take the counts chosen so far.
  using Takers = std::bitset<1U << most_dimensions>;

  const GridRules& rules;
  Count ranks;
  std::vector<Axis> axes = axes_of(rules);
  Count below = 0;
  Count above = most_grid_ranks + 1;

  Takers with(const Takers& takers, Count count) const {
    Takers next;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (!axes[axis].allows(count)) continue;
      const std::size_t bit = std::size_t{1} << axis;
      for (std::size_t used = 0; used < takers.size(); ++used) {
        if (takers[used] && (used & bit) == 0) next.set(used | bit);
      }
    }
    return next;
  }

  // The largest count that may share a grid with `fewest`.
  Count widest(Count fewest) const {
    if (!rules.max_aspect || within_aspect(rules, most_grid_ranks, fewest)) return most_grid_ranks;
    auto count = static_cast<Count>(*rules.max_aspect * static_cast<double>(fewest)) + 1;
    while (!within_aspect(rules, count, fewest)) --count;
    return count;
  }

  void finish(const Takers& takers, Count product, Count from, Count to) {
    const std::size_t all = (std::size_t{1} << axes.size()) - 1;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (!takers[all ^ (std::size_t{1} << axis)]) continue;
      const auto less = axes[axis].at_most(std::min(to, (ranks - 1) / product));
      if (less && *less >= from) below = std::max(below, product * *less);
      const auto more = axes[axis].at_least(std::max(from, ranks / product + 1));
      if (more && *more <= to) above = std::min(above, product * *more);
    }
  }

  // `open` more counts are to come, each from `from` to `to`.
  void extend(const Takers& takers, int open, Count product, Count from, Count to) {
    if (open == 1) return finish(takers, product, from, to);
    for (Count count = from; count <= to && above - below > 2; ++count) {
      Count smallest = product;
      for (int i = 0; i < open; ++i) smallest *= count;
      if (smallest >= above) return;
      const Takers next = with(takers, count);
      if (next.any()) extend(next, open - 1, product * count, count, std::min(to, widest(count)));
    }
  }
};

std::string describe(const GridRules& rules) {
  std::vector<std::string> parts;
  if (!rules.must_divide.empty()) parts.push_back("divides " + grid_text(rules.must_divide));
  if (!rules.cells.empty() && (rules.min_cells > 1 || rules.cells != rules.must_divide)) {
    parts.push_back(fmt::format("leaves each rank {} along every axis of {}",
                                base::counted(static_cast<std::size_t>(rules.min_cells), "cell"),
                                grid_text(rules.cells)));
  }
  if (rules.power_of_two) parts.emplace_back("has only powers of two");
  if (rules.max_aspect)
    parts.push_back(fmt::format("has an aspect of at most {}", *rules.max_aspect));
  return base::join(parts, " and ");
}

}  // namespace
}  // namespace grids

std::optional<Grid> find_grid(int ranks, const GridRules& rules) {
  grids::BestGrid search{rules};
  search.extend(grids::divisors_of(ranks), 0);
  return search.best;
}

std::vector<int> nearby_counts(int ranks, const GridRules& rules) {
  grids::NearestCounts search{rules, ranks};
  search.extend(grids::NearestCounts::Takers().set(0), rules.dimensions, 1, 1, most_grid_ranks);
  std::vector<int> counts;
  if (search.below > 0) counts.push_back(static_cast<int>(search.below));
  if (search.above <= most_grid_ranks) counts.push_back(static_cast<int>(search.above));
  return counts;
}

std::string no_grid_text(int ranks, const GridRules& rules) {
  return fmt::format("no {}-dimensional grid of {} {}", rules.dimensions,
                     base::counted(static_cast<std::size_t>(ranks), "rank"),
                     grids::describe(rules));
}

Grid require_grid(int ranks, const GridRules& rules) {
  if (auto grid = find_grid(ranks, rules)) return *grid;
  const std::vector<int> nearby = nearby_counts(ranks, rules);
  std::vector<std::string> offers;
  offers.reserve(nearby.size());
  for (const int count : nearby) {
    offers.push_back(fmt::format("{} ({})", count, grid_text(find_grid(count, rules).value())));
  }
  throw base::usage_error(no_grid_text(ranks, rules),
                          nearby.empty()
                              ? "loosen a limit: no count of ranks keeps them all"
                              : "use " + base::join(offers, " or ") + ", or loosen a limit")
      .with("nearby", fmt::format("[{}]", fmt::join(nearby, ",")));
}

std::string grid_text(const Grid& grid) { return fmt::format("{}", fmt::join(grid, "x")); }

}  // namespace assay::placement

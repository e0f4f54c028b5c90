#include "placement/grid.hpp"

#include <map>
#include <numeric>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "placement/plan.hpp"

namespace assay::placement::grid_test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

GridRules dividing(const std::vector<int>& cells) {
  return {static_cast<int>(cells.size()), cells, cells};
}

bool keeps(const Grid& grid, const GridRules& rules, int aspect_in_tenths) {
  for (std::size_t i = 0; i < grid.size(); ++i) {
    if (!rules.cells.empty() && grid[i] * rules.min_cells > rules.cells[i]) return false;
    if (!rules.must_divide.empty() && rules.must_divide[i] % grid[i] != 0) return false;
    if (rules.power_of_two && (grid[i] & (grid[i] - 1)) != 0) return false;
  }
  return !rules.max_aspect ||
         10 * std::ranges::max(grid) <= aspect_in_tenths * std::ranges::min(grid);
}

// Every grid of up to `most` ranks.
void each_grid(Grid grid, int dimensions, int most, const std::function<void(const Grid&)>& use) {
  if (std::ssize(grid) == dimensions) return use(grid);
  for (grid.push_back(1); grid.back() <= most; ++grid.back()) {
    each_grid(grid, dimensions, most / grid.back(), use);
  }
}

std::map<int, Grid> best_by_brute_force(const GridRules& rules, int tenths, int most) {
  const int scale = std::reduce(rules.cells.begin(), rules.cells.end(), 1, std::multiplies{});
  const auto cost = [&](const Grid& grid) {
    long sum = 0;
    for (std::size_t i = 0; i < grid.size(); ++i) {
      sum += grid[i] * long{rules.cells.empty() ? 1 : scale / rules.cells[i]};
    }
    return sum;
  };
  std::map<int, Grid> best;
  each_grid({}, rules.dimensions, most, [&](const Grid& grid) {
    if (!keeps(grid, rules, tenths)) return;
    Grid& held = best[std::reduce(grid.begin(), grid.end(), 1, std::multiplies{})];
    if (held.empty() || cost(grid) < cost(held) || (cost(grid) == cost(held) && grid > held)) {
      held = grid;
    }
  });
  return best;
}

TEST(Grid, MatchesBruteForceAndSoDoTheNearbyCounts) {
  EXPECT_TRUE(rc::check([] {
    constexpr int most = 100;
    const auto pick = [](int from, int to) {
      return *rc::gen::resize(100, rc::gen::inRange(from, to + 1));
    };
    GridRules rules{
        .dimensions = pick(1, 4), .min_cells = pick(1, 3), .power_of_two = pick(0, 4) == 0};
    const auto axes = static_cast<std::size_t>(rules.dimensions);
    if (pick(0, 3) > 0)
      std::generate_n(std::back_inserter(rules.cells), axes, [&] { return pick(1, 24); });
    if (pick(0, 1) == 0) {
      rules.must_divide = rules.cells;
    } else if (pick(0, 1) == 0) {
      std::generate_n(std::back_inserter(rules.must_divide), axes, [&] { return pick(1, 60); });
    }
    const int tenths = pick(10, 60);
    if (pick(0, 2) == 0) rules.max_aspect = tenths / 10.0;
    const auto best = best_by_brute_force(rules, tenths, most);
    for (int ranks = 1; ranks <= most; ++ranks) {
      RC_ASSERT(find_grid(ranks, rules).value_or(Grid{}) ==
                (best.contains(ranks) ? best.at(ranks) : Grid{}));
      std::vector<int> expected;
      if (auto at = best.lower_bound(ranks); at != best.begin()) expected.push_back((--at)->first);
      if (auto at = best.upper_bound(ranks); at != best.end()) expected.push_back(at->first);
      std::vector<int> nearby = nearby_counts(ranks, rules);
      if (!nearby.empty() && nearby.back() > most) {
        RC_ASSERT(keeps(find_grid(nearby.back(), rules).value(), rules, tenths));
        nearby.pop_back();
      }
      RC_ASSERT(nearby == expected);
    }
  }));
}

TEST(Grid, TheLargestDomainsDoNotOverflow) {
  constexpr int a = 2'147'483'644;
  EXPECT_THAT(*find_grid(4, {4, {a, a + 1, a + 2, a + 3}, {2, 2, 2, 2}}), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(*find_grid(6, {4, {a, a + 1, a + 2, a + 3}}), ElementsAre(1, 1, 2, 3));
  EXPECT_THAT(*find_grid(100'000'000, {4, {a, a, a, a}}), testing::Each(100));
}

TEST(Grid, AnAspectOnTheLimitIsWithinIt) {
  EXPECT_THAT(*find_grid(460, {.dimensions = 2, .max_aspect = 1.15}), ElementsAre(23, 20));
  EXPECT_THAT(nearby_counts(459, {.dimensions = 2, .max_aspect = 1.15}), ElementsAre(441, 460));
}

TEST(Grid, NearbyCountsAreFoundHoweverFarAway) {
  EXPECT_THAT(nearby_counts(100'000'000, dividing({8, 6, 4})), ElementsAre(192));
  EXPECT_THAT(nearby_counts(99'000'000, {.dimensions = 4, .max_aspect = 1}),
              ElementsAre(96'059'601, 100'000'000));
  EXPECT_THAT(nearby_counts(50'000'000, {.power_of_two = true}), ElementsAre(1 << 25, 1 << 26));
  EXPECT_THAT(nearby_counts(4, {.dimensions = 2, .cells = {8, 2}, .min_cells = 3}), IsEmpty());
}

TEST(Ranks, AreDealtOutEvenlyInEitherOrder) {
  const auto dealt = [](int ranks, Order order) {
    return to_string(
        {ranks_on(0, 3, ranks, order), ranks_on(1, 3, ranks, order), ranks_on(2, 3, ranks, order)});
  };
  EXPECT_EQ(dealt(6, Order::block), "0-1/2-3/4-5");
  EXPECT_EQ(dealt(4, Order::block), "0-1/2/3");
  EXPECT_EQ(dealt(7, Order::cyclic), "0,3,6/1,4/2,5");
}

}  // namespace
}  // namespace assay::placement::grid_test

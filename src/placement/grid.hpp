#pragma once

#include <optional>
#include <string>
#include <vector>

namespace assay::placement {

/// The ranks along each axis.
using Grid = std::vector<int>;

inline constexpr int most_dimensions = 4;
inline constexpr int most_grid_ranks = 100'000'000;

/// Each list is empty, or has a positive number for every axis.
struct GridRules {
  int dimensions = 3;
  std::vector<int> cells;            ///< the domain; without one, all axes are alike
  std::vector<int> must_divide;      ///< the ranks along an axis divide its number
  int min_cells = 1;                 ///< of the domain, for every rank along every axis
  bool power_of_two = false;         ///< along every axis
  std::optional<double> max_aspect;  ///< the most ranks along an axis ÷ the fewest
};

/// The grid of exactly `ranks` with the least sum of ranks ÷ cells over its axes; of equals, the
/// lexicographically largest. Nothing if no grid keeps the rules.
std::optional<Grid> find_grid(int ranks, const GridRules& rules);

/// The nearest count below `ranks` and the nearest above, up to `most_grid_ranks`, that have a
/// grid. Either may be missing.
std::vector<int> nearby_counts(int ranks, const GridRules& rules);

/// "no 3-dimensional grid of 7 ranks divides 8x6x4".
std::string no_grid_text(int ranks, const GridRules& rules);

/// As `find_grid`, but no grid is a usage error that carries the nearby counts.
Grid require_grid(int ranks, const GridRules& rules);

/// "5x4x2".
std::string grid_text(const Grid& grid);

}  // namespace assay::placement

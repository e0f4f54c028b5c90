// Prints how many milliseconds it takes to choose a setting of 100,000, at the 400th run.

#include <cmath>

#include <fmt/format.h>

#include "base/units.hpp"
#include "experiment/strategy/explorer.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape)
int main() {
  using namespace assay;
  experiment::Space space{.baseline = experiment::Setting(5), .size = 100'000};
  for (const char* name : {"A", "B", "C", "D", "E"})
    space.parameters.push_back({name, {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}});
  experiment::Explorer explorer(space, 800, 1);
  std::vector<double> costs;
  base::Seconds slowest{};
  for (experiment::Setting setting = space.baseline; costs.size() < 400;) {
    double& cost = costs.emplace_back();
    for (const std::uint32_t level : setting) cost += std::abs(level - 6.0);
    const auto start = base::Clock::now();
    explorer.add(setting, costs);
    setting = explorer.choose(costs).value();
    if (costs.size() > 390) slowest = std::max<base::Seconds>(slowest, base::Clock::now() - start);
  }
  fmt::print("{:.3f}\n", 1e3 * slowest.count());
}

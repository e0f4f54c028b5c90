#include "experiment/engine/workload_run.hpp"

#include <csignal>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

namespace assay::experiment {
namespace {

std::optional<Workload::Ending> ending_of_ranks(const std::vector<base::Ending>& ends,
                                                int launcher) {
  launch::Outcome outcome;
  outcome.launcher = base::Ending{.exit_code = launcher};
  for (const base::Ending& end : ends) outcome.ranks.emplace_back().end = end;
  return plain_ending(outcome);
}

TEST(PlainEnding, IsTheOneStatusThatRanksChoseThemselves) {
  const base::Ending good{.exit_code = 0, .elapsed = base::Seconds(2)};
  const base::Ending seven{.exit_code = 7, .elapsed = base::Seconds(1)};
  const base::Ending ended{.signal = SIGTERM};
  const auto parts = [](const std::optional<Workload::Ending>& ending) {
    return std::tuple(ending.value().status, ending->seconds, ending->cut_short);
  };
  EXPECT_EQ(parts(ending_of_ranks({good, good}, 0)), std::tuple(0, 2.0, false));
  EXPECT_EQ(parts(ending_of_ranks({seven, good, seven}, 7)), std::tuple(7, 2.0, false));
  EXPECT_EQ(parts(ending_of_ranks({seven, ended}, 7)), std::tuple(7, 1.0, true));
  EXPECT_FALSE(ending_of_ranks({good, ended}, 1));
  EXPECT_FALSE(ending_of_ranks({good, good}, 1));
  EXPECT_FALSE(ending_of_ranks({seven, {.exit_code = 8}}, 7));
  EXPECT_FALSE(ending_of_ranks({seven, {.signal = SIGSEGV}}, 7));
  EXPECT_FALSE(ending_of_ranks({seven, {.exit_code = 7, .timed_out = true}}, 7));
}

}  // namespace
}  // namespace assay::experiment

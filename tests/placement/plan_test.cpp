#include "placement/plan.hpp"

#include <gmock/gmock.h>

#include "support/thrown.hpp"

namespace assay::placement {
namespace {

using base::IdSet;

const NodeShape two_threads_a_core{"n1",
                                   {IdSet({0, 4}), IdSet({1, 5}), IdSet({2, 6}), IdSet({3, 7})}};

TEST(Plan, RanksGetWholeCoresAndNeverShareOnesThreads) {
  EXPECT_THAT(plan({two_threads_a_core}, {2, 2}).layouts.at(0).cpus,
              testing::ElementsAre(IdSet({0, 1, 4, 5}), IdSet({2, 3, 6, 7})));
}

TEST(Plan, ThreadsDoNotCountAsCoresEvenWhenUnbound) {
  EXPECT_THAT(test::thrown([] { plan({two_threads_a_core}, {5, 1, Bind::none}); }),
              testing::StartsWith("12: 5 ranks need 5 cores, but n1 offers 4"));
}

}  // namespace
}  // namespace assay::placement

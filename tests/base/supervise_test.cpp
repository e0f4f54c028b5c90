#include "base/supervise.hpp"

#include <gtest/gtest.h>

#include "support/temp_dir.hpp"

namespace assay::base {
namespace {

TEST(Supervise, StraysAreEndedThoughACallbackHasRunAChildOfItsOwn) {
  const test::TempDir dir;
  const Command command{.argv = {"sh", "-c", "until [ -e go ]; do sleep 0.01; done; sleep 60 &"},
                        .folder = dir.path()};
  Supervision how{.end_strays = true};
  how.on_start = [&](pid_t /*pid*/) {
    capture({{"true"}});
    dir.write("go", "");
  };
  EXPECT_EQ(supervise(command, how).strays, 1);
}

}  // namespace
}  // namespace assay::base

#include "base/folder_lock.hpp"

#include <unistd.h>

#include <thread>

#include <gmock/gmock.h>

#include "base/file.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::base {
namespace {

using testing::HasSubstr;

TEST(FolderLock, IsRefusedWhileHeldAndFreeAfterwards) {
  const test::TempDir dir;
  {
    const FolderLock lock(dir.path());
    EXPECT_EQ(FolderLock::owner(dir.path())->pid, getpid());
    EXPECT_THAT(test::thrown([&] { FolderLock{dir.path()}; }), HasSubstr("in use"));
  }
  EXPECT_FALSE(FolderLock::owner(dir.path()));
  EXPECT_EQ(test::thrown([&] { FolderLock{dir.path()}; }), "");
}

TEST(FolderLock, AnOwnerOnAnotherHostHoldsItOnlyWhileItsCounterMoves) {
  const test::TempDir dir;
  const auto beat = [&](int count) {
    replace_file(dir / ".lock", "login2 77 5 elsewhere\n" + std::to_string(count) + "\n");
  };
  beat(0);
  {
    const std::jthread owner([&](const std::stop_token& stop) {
      for (int count = 1; !stop.stop_requested(); usleep(50'000)) beat(count++);
    });
    EXPECT_THAT(test::thrown([&] { FolderLock{dir.path()}; }), HasSubstr("pid 77 on login2"));
  }
  const FolderLock lock(dir.path());
  beat(0);
  EXPECT_THAT(test::thrown([&] { lock.check(); }), HasSubstr("took it over"));
}

}  // namespace
}  // namespace assay::base

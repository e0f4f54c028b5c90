#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/folder_lock.hpp"
#include "launch/fold.hpp"
#include "launch/known_shapes.hpp"
#include "launch/registry.hpp"
#include "support/temp_dir.hpp"

// One Assay reads what another, of an earlier release, has left. The samples never change.
namespace assay::launch {
namespace {

const std::filesystem::path frozen_samples = ASSAY_SOURCE_DIR "/tests/data/frozen";

TEST(FrozenLaunch, AStartOfVersion1IsListed) {
  const test::TempDir dir;
  const auto entry =
      dir.write("assay/live/mark/start", base::read_file(frozen_samples / "start-1/start"));
  const base::FolderLock lock(entry.parent_path());
  const std::string before = base::variable("XDG_STATE_HOME").value_or("");
  setenv("XDG_STATE_HOME", dir.path().c_str(), 1);
  const std::vector<Start> starts = live_starts();
  setenv("XDG_STATE_HOME", before.c_str(), 1);
  ASSERT_EQ(starts.size(), 1);
  EXPECT_EQ(starts[0].mark, "c6a58fbe26d849f7");
  EXPECT_EQ(starts[0].folder, "/tmp/example/out");
  EXPECT_EQ(starts[0].pid, 30081);
  EXPECT_FALSE(starts[0].plain);
}

TEST(FrozenLaunch, ALockNamesItsOwner) {
  EXPECT_EQ(base::FolderLock::last_owner(frozen_samples / "start-1").value().pid, 30081);
}

TEST(FrozenLaunch, ANoteOfVersion1IsTheCurrentLaunch) {
  const test::TempDir dir;
  dir.write("live/run/.launch", base::read_file(frozen_samples / "launch-1/.launch"));
  EXPECT_EQ(current_launch({.mark = "c6a58fbe26d849f7", .folder = dir.path()}).value().ranks, 2);
}

TEST(FrozenLaunch, RecordsOfVersion1GiveTheirOutcome) {
  const test::TempDir dir;
  Log log(dir / "log");
  Outcome outcome;
  outcome.ranks.resize(2);
  Fold fold(frozen_samples / "launch-1", log, outcome);
  EXPECT_FALSE(fold.take_new());
  fold.finish();
  EXPECT_EQ(outcome.ranks[0].end.value().exit_code, 0);
  EXPECT_TRUE(outcome.ranks[1].started);
  EXPECT_FALSE(outcome.ranks[1].end);
  EXPECT_THAT(dir.read("log"), testing::HasSubstr("took 1 ms\n"));
}

TEST(FrozenLaunch, KnownShapesOfVersion1AreRecalled) {
  const auto shapes = recall_shapes(frozen_samples / "shapes-1/shapes", {"node1"});
  EXPECT_EQ(shapes.at("node1").shape.numa_domains.at(0).to_string(), "0-1");
}

}  // namespace
}  // namespace assay::launch

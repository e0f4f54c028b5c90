#include <filesystem>

#include <gtest/gtest.h>

#include "base/file.hpp"
#include "experiment/store/block_logs.hpp"
#include "experiment/store/results_folder.hpp"
#include "support/temp_dir.hpp"

namespace assay::experiment {
namespace {

// A resume refuses a log that differs in any byte from what it would write itself.
TEST(FrozenBlockLogs, AreWrittenAgainByteForByte) {
  const std::filesystem::path sample = ASSAY_SOURCE_DIR "/tests/data/frozen/block-logs-1";
  const Stored stored = read_results(sample);
  const test::TempDir dir;
  const BlockLogs logs(dir.path(), sample / "1n-1r", stored.history);
  for (const char* name : {"on.log", "off.log"}) {
    EXPECT_TRUE(is_block_log(sample / name));
    EXPECT_EQ(dir.read(name), base::read_file(sample / name));
  }
}

}  // namespace
}  // namespace assay::experiment

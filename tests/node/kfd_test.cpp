#include <fmt/format.h>
#include <gmock/gmock.h>

#include "node/probe/gpus.hpp"
#include "support/temp_dir.hpp"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

node::GpuShare share_of(const std::filesystem::path& kfd,
                        const std::optional<std::string>& visible) {
  return node::our_gpus(kfd, {{"ROCR_VISIBLE_DEVICES", visible}});
}

class Kfd : public testing::Test {
 public:
  TempDir dir;

  Kfd() {
    dir.write("topology/nodes/0/properties", "cpu_cores_count 8\nsimd_count 0\n");
    for (const int number : {2, 9, 10}) {
      const std::string folder = fmt::format("topology/nodes/{}/", number);
      dir.write(folder + "properties",
                fmt::format("simd_count 4\nunique_id {}\n", 0xab00000000000000 + number));
      dir.write(folder + "gpu_id", fmt::format("{}00\n", number));
    }
    dir.write("proc/31/vram_200", "4096\n");
    dir.write("proc/31/vram_900", "0\n");
    dir.write("proc/32/vram_900", "7351832576\n");
    dir.write("proc/33/vram_900", "0\n");
  }

  node::GpuShare share(const std::optional<std::string>& visible) const {
    return share_of(dir.path(), visible);
  }
};

TEST_F(Kfd, VisibleDevicesAreReadAsTheRuntimeReadsThem) {
  EXPECT_THAT(share(std::nullopt).ids, ElementsAre("200", "900", "1000"));
  EXPECT_THAT(share("2,0").ids, ElementsAre("1000", "200"));
  EXPECT_THAT(share("GPU-AB0000000000000A").ids, ElementsAre("1000"));
  for (const char* list : {"1,1,0", "1,3,0", "1,-1,0", "1,GPU-ab,0", "1,GPU-XX,0"}) {
    EXPECT_THAT(share(list).ids, ElementsAre("900")) << list;
  }
  EXPECT_THAT(share("").ids, IsEmpty());
}

TEST_F(Kfd, OnAWholeNodeEveryUserCounts) {
  EXPECT_THAT(gpu_users(dir.path(), share(std::nullopt)), ElementsAre(31, 32, 33));
  EXPECT_THAT(gpu_users(dir.path(), share("0,1,2")), ElementsAre(31, 32, 33));
}

TEST_F(Kfd, OnASharedNodeOnlyMemoryOnOurGpusCounts) {
  EXPECT_THAT(gpu_users(dir.path(), share("1")), ElementsAre(32));
  std::filesystem::remove(dir / "topology/nodes/2/properties");
  EXPECT_THAT(gpu_users(dir.path(), share(std::nullopt)), ElementsAre(32));
  EXPECT_THAT(share("0").ids, ElementsAre("900"));
}

TEST(KfdOfRealMachines, GpusAreFoundByIndexAndByUuid) {
  const std::filesystem::path trees = ASSAY_SOURCE_DIR "/../shared/samples/apps-and-gpus/kfd";
  if (!exists(trees)) GTEST_SKIP() << "there are no recorded trees at " << trees;
  EXPECT_EQ(share_of(trees / "mi210x8", std::nullopt).ids.size(), 8);
  const std::string uuid = fmt::format("GPU-{:016x}", 5847760019078012339U);
  EXPECT_EQ(share_of(trees / "mi210x8", "0," + uuid + ",1").ids.size(), 2);
  const auto partitioned = trees / "mi308-partitioned";
  EXPECT_THAT(share_of(partitioned, "7,0").ids, ElementsAre("3931", "24248"));
  // The partitions of one GPU share its UUID.
  EXPECT_THAT(share_of(partitioned, fmt::format("GPU-{:016x}", 598046273873802902)).ids, IsEmpty());
}

}  // namespace
}  // namespace assay::test

#include "gpu_helper.hpp"

namespace assay::test {
namespace {

using placement::Gpu;
using placement::Vendor;
using testing::ElementsAre;
using testing::HasSubstr;

base::Variables cuda_list(const std::string& list) { return {{"CUDA_VISIBLE_DEVICES", list}}; }

TEST(NvidiaGpus, AreLookedForOnlyOnRequest) {
  const FakeNvml nvml(2);
  const auto shape = gpu_answer({.topology = true, .health = true}, nvml.variables()).shape;
  EXPECT_EQ(entries_of(shape), "none");
  EXPECT_FALSE(shape.numa_domains.empty());
  EXPECT_FALSE(nvml.was_loaded());
  EXPECT_THAT(shape_with(nvml.variables()).gpus,
              ElementsAre(Gpu{Vendor::nvidia, "0", FakeNvml::uuid(0), "abcd:3a:00.0"},
                          Gpu{Vendor::nvidia, "1", FakeNvml::uuid(1), "abcd:3b:00.0"}));
  EXPECT_TRUE(nvml.was_loaded());
}

TEST(NvidiaGpus, AnInheritedListNarrowsThem) {
  const FakeNvml nvml(4);
  const auto left = [&](const char* list) { return shape_with(nvml.variables(), cuda_list(list)); };
  EXPECT_EQ(entries_of(left("3,GPU-01c,7,0")), "nvidia: 3 GPU-01c");
  EXPECT_EQ(left("3,GPU-01c").gpus.at(1).uuid, FakeNvml::uuid(1));
  EXPECT_EQ(entries_of(left("1,GPU-01,2")), "nvidia: 1");
  EXPECT_EQ(entries_of(left("GPU-0")), "none");
  EXPECT_EQ(entries_of(left("")), "none");
}

TEST(NvidiaGpus, ThoseOfOtherJobsAreNotCountedAndALostOneIsNotUsed) {
  const FakeNvml nvml(3);
  nvml.fail_to_open(0, 4);
  EXPECT_EQ(shape_with(nvml.variables(), cuda_list("0")).gpus.at(0).uuid, FakeNvml::uuid(1));
  nvml.fail_to_open(0, 15);
  EXPECT_EQ(entries_of(shape_with(nvml.variables(), cuda_list("0,1"))),
            "nvidia: " + FakeNvml::uuid(1));
}

TEST(NvidiaGpus, UnderMigEachSliceIsOne) {
  const FakeNvml nvml(2);
  nvml.split_by_mig(0, 2);
  const std::string first = FakeNvml::slice_uuid(0, 0);
  const std::string second = FakeNvml::slice_uuid(0, 1);
  EXPECT_EQ(entries_of(shape_with(nvml.variables())),
            "nvidia: " + first + " " + second + " " + FakeNvml::uuid(1));
  EXPECT_THAT(shape_with(nvml.variables(), cuda_list(second)).gpus,
              ElementsAre(Gpu{Vendor::nvidia, second, second, FakeNvml::bus_id(0), {}, true}));
  EXPECT_EQ(entries_of(shape_with(nvml.variables(), cuda_list("0"))), "nvidia: " + first);
}

TEST(AmdGpus, KeepTheDriversOrderAndPartitionsTakeTheirCardsCpus) {
  const FakeKfd kfd(4, 2);
  kfd.dir.write("sys/bus/pci/devices/abcd:e2:00.0/local_cpulist", "900-903\n");
  EXPECT_THAT(shape_with(kfd.variables(), cuda_list("3,0")).gpus,
              ElementsAre(Gpu{Vendor::amd, "3", "GPU-0000000000abc001", "abcd:e2:00.1",
                              base::IdSet({900, 901, 902, 903})},
                          Gpu{Vendor::amd, "0", "GPU-0000000000abc000", "abcd:e3:00.0"}));
}

TEST(IntelGpus, AreTheTilesOfTheCardsThatWeMayOpen) {
  const TempDir dir;
  const auto add = [&](const std::string& name, const std::string& bus, const Words& tiles) {
    const std::string device = "sys/class/drm/" + name + "/device/";
    dir.write(device + "vendor", "0x8086\n");
    dir.write(device + "uevent", "DRIVER=xe\nPCI_SLOT_NAME=" + bus + "\n");
    for (const std::string& tile : tiles) dir.write(device + tile + "/id", "");
    dir.write("dev/dri/" + name, "");
  };
  add("renderD128", "0000:00:02.0", {});
  add("renderD129", "abcd:9a:00.0", {"tile0", "tile1"});
  add("renderD130", "abcd:3a:00.0", {"drm/card2/gt/gt0", "drm/card2/gt/gt1"});
  add("renderD131", "abcd:1a:00.0", {});
  std::filesystem::remove(dir / "dev/dri/renderD131");
  const base::Variables sys{{"ASSAY_SYSFS", dir / "sys"}};
  EXPECT_EQ(entries_of(shape_with(sys)), "intel: 0 1 2 3");
  EXPECT_EQ(shape_with(sys, {{"ZE_AFFINITY_MASK", "2"}}).gpus.at(0).bus_id, "abcd:9a:00.0");
  EXPECT_EQ(entries_of(shape_with(sys, {{"ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE"}})),
            "intel: 0.0 0.1 1.0 1.1");
  EXPECT_EQ(entries_of(shape_with(sys, {{"ZE_AFFINITY_MASK", "0.1,0.7,1"}})), "intel: 0.1 1");

  const FakeNvml nvml(1);
  EXPECT_EQ(entries_of(shape_with(nvml.variables(), {*sys.begin(), *cuda_list("-1").begin()})),
            "none");
}

TEST(GpusWithNoDriver, AreThoseOfTheInheritedList) {
  EXPECT_EQ(entries_of(shape_with({})), "none");
  EXPECT_THAT(shape_with({{"ROCR_VISIBLE_DEVICES", "2"}}, cuda_list("2")).gpus,
              ElementsAre(Gpu{Vendor::nvidia, "2"}));
  EXPECT_EQ(entries_of(shape_with({{"ROCR_VISIBLE_DEVICES", "1,2"}})), "amd: 1 2");
  EXPECT_EQ(entries_of(shape_with(cuda_list("MIG-GPU-ab/1/0"))), "none");
  EXPECT_EQ(entries_of(shape_with(FakeNvml(0).variables(), cuda_list("0"))), "none");
}

std::string gpu_problem_of(const node::Answer& answer) {
  const auto found =
      std::ranges::find(answer.problems, node::ProblemKind::gpu, &node::Problem::kind);
  return found == answer.problems.end() ? "" : found->text;
}

TEST(NvidiaHealth, OneContextOnOurOwnGpuIsAProblemUnlessItIsTheMpsServers) {
  const FakeNvml nvml(2);
  nvml.split_by_mig(1, 2);
  const auto server = nvml.dir / "nvidia-cuda-mps-server";
  std::filesystem::create_symlink(fake_gpu_program, server);
  const auto hold = [&](const std::string& program, const std::string& gpu) {
    return with_gpus({program, "--until=/nonexistent"}, nvml.variables(), cuda_list(gpu));
  };
  const Background daemon(hold(server, "0"), nvml.dir / "daemon");
  const Background user(hold(fake_gpu_program, FakeNvml::slice_uuid(1, 1)), nvml.dir / "user");
  ASSERT_TRUE(eventually(
      [&] { return !nvml.dir.read("daemon.out").empty() && !nvml.dir.read("user.out").empty(); }));
  const node::Question question{.health = true, .limits = {.gpus = true}};
  EXPECT_THAT(
      gpu_problem_of(gpu_answer(question, nvml.variables())),
      HasSubstr(fmt::format("1 process holds the GPUs: process {} (fake-gpu)", user.pid())));
  const auto others = cuda_list("0," + FakeNvml::slice_uuid(1, 0));
  EXPECT_EQ(gpu_problem_of(gpu_answer(question, nvml.variables(), others)), "");
}

}  // namespace
}  // namespace assay::test

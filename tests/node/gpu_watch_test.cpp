#include "gpu_helper.hpp"
#include "node/probe/contexts.hpp"
#include "written_node.hpp"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;

Words watching(pid_t pid) { return node_program + Words{fmt::format("--watch-gpus={}", pid)}; }

/// What the sampler prints of a program that holds its context until the first line has come.
std::string watched(const base::Variables& drivers, const Words& options,
                    const base::Variables& list = {}) {
  const TempDir dir;
  const Words program{fake_gpu_program, "--until=" + (dir / "end").string()};
  Background rank(with_gpus(program + options, drivers, list), dir / "rank");
  Background sampler(with_gpus(watching(rank.pid()), drivers, list), dir / "sampler");
  EXPECT_TRUE(eventually([&] { return !dir.read("sampler.out").empty(); }));
  dir.write("end", "");
  const Reply reply = sampler.wait();
  EXPECT_EQ(reply.status, 0) << reply.err;
  return reply.out;
}

std::string nvidia_line(int gpu) {
  return "gpu " + FakeNvml::uuid(gpu) + " " + FakeNvml::bus_id(gpu) + "\n";
}

TEST(GpuWatch, NamesTheGpuThatARankOrItsChildReallyUsesAndNoStrangers) {
  const FakeNvml nvml(3);
  nvml.add_user(1, getpid());
  const base::Variables third{{"CUDA_VISIBLE_DEVICES", "2"}};
  EXPECT_EQ(watched(nvml.variables(), {}, third), nvidia_line(2));
  EXPECT_EQ(watched(nvml.variables(), {"--child"}, third), nvidia_line(2));
  EXPECT_EQ(watched(nvml.variables(), {"--ignore-binding"}, third), nvidia_line(0));
}

TEST(GpuWatch, ReadsLongListsOfNewAndOldDrivers) {
  const FakeNvml nvml(1);
  for (int i = 0; i < 100; ++i) nvml.put(0, fmt::format("compute/{:0{}}", getpid(), 8 + i), "");
  EXPECT_EQ(watched(nvml.variables(), {}), nvidia_line(0));
  nvml.make_driver_old();
  EXPECT_EQ(watched(nvml.variables(), {}), nvidia_line(0));
}

TEST(GpuWatch, TellsAmdPartitionsApartByBusId) {
  const FakeKfd kfd(4, 2);
  kfd.add_user(0, getpid());
  EXPECT_EQ(watched(kfd.variables(), {"--child"}, {{"ROCR_VISIBLE_DEVICES", "3"}}),
            "gpu GPU-0000000000abc001 abcd:e2:00.1\n");
}

TEST(GpuWatch, IsBlindWhereItCannotKnow) {
  const auto blind = [](const std::string& why) {
    return MatchesRegex("blind [^\n]*" + why + "[^\n]*\n");
  };
  const FakeNvml nvml(2);
  EXPECT_THAT(watched(nvml.variables(), {"--mps"}), blind("MPS"));
  nvml.split_by_mig(1, 2);
  EXPECT_THAT(watched(nvml.variables(), {}, {{"CUDA_VISIBLE_DEVICES", FakeNvml::slice_uuid(1, 1)}}),
              blind("MIG"));
  nvml.fail_to_list(0, 4);
  EXPECT_THAT(watched(nvml.variables(), {}), blind("no permission"));
  nvml.fail_to_start(18);
  EXPECT_THAT(watched(nvml.variables(), {}), blind("differ in version"));
}

TEST(GpuWatch, LooksOnceMoreOnSigtermAndAnEmptyVramFileIsNoContext) {
  const FakeKfd kfd(3);
  const std::ifstream driver(kfd.dir / "dev/kfd");
  kfd.add_user(0, getpid());
  kfd.add_user(1, getpid(), 0);
  Background sampler(with_gpus(watching(getpid()), kfd.variables()), kfd.dir / "sampler");
  ASSERT_TRUE(eventually([&] { return !kfd.dir.read("sampler.out").empty(); }));
  kfd.add_user(2, getpid());
  const Reply reply = sampler.end(SIGTERM);
  EXPECT_EQ(reply.status, 0);
  EXPECT_EQ(reply.out, fmt::format("gpu {} {}\ngpu {} {}\n", kfd.uuid(0), kfd.bus_id(0),
                                   kfd.uuid(2), kfd.bus_id(2)));
}

/// The rank is process 30, and 31 its child.
class Contexts : public testing::Test, public WrittenNode {
 public:
  node::ContextFinder finder_in(const std::string& pid_namespace) {
    put({.pid = 30});
    put({.pid = 31, .parent = 30});
    link("proc/self/ns/pid", "pid:[" + pid_namespace + "]");
    return {30, from.proc};
  }

  void link(const std::string& name, const std::string& target) const {
    std::filesystem::create_directories((dir / name).parent_path());
    std::filesystem::create_symlink(target, dir / name);
  }
};

TEST_F(Contexts, InAContainerAPidThatMayBeTheHostsIsNeverAttributed) {
  auto finder = finder_in("4026532999");
  EXPECT_THAT(finder.findings({{{31, "A a"}}}), IsEmpty());
  link("proc/31/fd/5", "/dev/nvidiactl");
  EXPECT_THAT(finder.findings({{{31, "A a"}, {9000, "B b"}}}),
              ElementsAre(HasSubstr("blind the GPU driver lists")));
  EXPECT_THAT(finder.findings({{{31, "B b"}}}), ElementsAre("gpu B b"));
}

TEST_F(Contexts, OnAHostAnUnknownPidMattersOnlyIfNothingIsFound) {
  auto finder = finder_in("4026531836");
  EXPECT_THAT(finder.findings({{{9000, "B b"}}}), IsEmpty());
  EXPECT_THAT(node::ContextFinder(finder).last_findings(), ElementsAre(HasSubstr("container")));
  EXPECT_THAT(finder.findings({{{31, "A a"}, {9000, "B b"}}}), ElementsAre("gpu A a"));
  EXPECT_THAT(finder.last_findings(), IsEmpty());
}

TEST_F(Contexts, AnMpsServerThatTheRankStartedIsNotTheRank) {
  auto finder = finder_in("4026531836");
  put({.pid = 32, .name = "nvidia-cuda-mps", .parent = 30});
  EXPECT_THAT(finder.findings({{{32, "A a"}}}), IsEmpty());
  EXPECT_THAT(finder.last_findings(), ElementsAre(HasSubstr("blind an MPS server")));
}

}  // namespace
}  // namespace assay::test

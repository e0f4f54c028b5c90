// Real ranks under the built `assay-rank`, on stand-ins for GPUs.
#include <gmock/gmock.h>

#include "base/affinity.hpp"
#include "base/text.hpp"
#include "launch/audit.hpp"
#include "launch/launch.hpp"
#include "support/fake_nvml.hpp"

namespace assay::launch {
namespace {

using test::fake_gpu_program;
using testing::HasSubstr;

class Inspected : public testing::Test {
 public:
  test::TempDir dir;
  std::vector<int> cpus = base::affinity().ids();
  placement::NodeShape node{base::host_name()};
  placement::Plan plan{
      1, 2, 1, {{{node.host}, {base::IdSet({cpus.front()}), base::IdSet({cpus.back()})}}}};
  base::Variables variables{{"CUDA_VISIBLE_DEVICES", std::nullopt},
                            {"ROCR_VISIBLE_DEVICES", std::nullopt}};
  cluster::Where where;
  Outcome outcome;

  template <typename Gpus>
  void use(const Gpus& gpus, placement::Vendor vendor = placement::Vendor::nvidia) {
    variables.merge(gpus.variables());
    plan.layouts[0].gpus = {"1", "0"};
    plan.layouts[0].vendor = vendor;
    for (const int gpu : {0, 1})
      node.gpus.push_back({vendor, std::to_string(gpu), gpus.uuid(gpu), gpus.bus_id(gpu)});
  }

  Request request() const {
    return {.plan = plan, .target = {&where}, .records = dir / "records", .inspect = true};
  }

  std::string run(const std::string& script) {
    Log log(dir / "log");
    outcome =
        launch({.command = {{"/bin/sh", "-c", script}, variables, {}, dir.path()}}, request(), log);
    return summary_of(audit(outcome, plan, {node}));
  }

  /// A program that holds its context until both ranks' watchers have had their say.
  std::string run_on_gpus(const std::string& options) {
    return run(fake_gpu_program + " --until=seen " + options +
               " & for i in $(seq 1200); do"
               " [ $(cat records/* | grep -cE '^(gpu_bus_id|blind)=') -ge 2 ] && break; sleep 0.05;"
               " done; touch seen; wait");
  }
};

TEST_F(Inspected, RanksThatKeepToTheirGpusAreVerified) {
  const test::FakeNvml gpus(2);
  use(gpus);
  EXPECT_EQ(run_on_gpus("--child"), "2 of 2 ranks verified");
  EXPECT_EQ(outcome.gpu_uses[outcome.ranks[0].gpu_use].contexts.at(0).uuid, gpus.uuid(1));
  EXPECT_EQ(failure_of(outcome), std::nullopt);
  EXPECT_EQ(outcome.ranks[0].end.value().strays, 0);
}

TEST_F(Inspected, AProgramThatIgnoresItsNvidiaGpuIsCaught) {
  const test::FakeNvml gpus(2);
  use(gpus);
  EXPECT_THAT(run_on_gpus("--ignore-binding"), HasSubstr("mismatch: ranks 0-1 share GPU 0 of"));
}

TEST_F(Inspected, AmdPartitionsAreToldApartAndAProgramThatIgnoresItsOwnIsCaught) {
  const test::FakeKfd gpus(2, 2);
  use(gpus, placement::Vendor::amd);
  EXPECT_EQ(run_on_gpus(""), "2 of 2 ranks verified");
  std::filesystem::remove(dir / "seen");
  EXPECT_THAT(run_on_gpus("--ignore-binding"), HasSubstr("mismatch: ranks 0-1 share GPU 0 of"));
}

TEST_F(Inspected, ClientsOfMpsAreUnverified) {
  const test::FakeNvml gpus(2);
  use(gpus);
  EXPECT_THAT(run_on_gpus("--mps --ignore-binding"),
              testing::MatchesRegex(".*2 unverified [^;]*MPS[^;]*"));
}

TEST_F(Inspected, AProgramThatRebindsItselfIsCaughtHoweverShortItsLife) {
  if (cpus.size() < 2) GTEST_SKIP() << "needs two CPUs";
  EXPECT_THAT(
      run(fmt::format("exec taskset -c {} true", cpus.back())),
      HasSubstr(fmt::format("mismatch: rank 0 ran on CPU {}, not {}", cpus.back(), cpus[0])));
}

TEST_F(Inspected, WhatWasSeenOfAChildOutlivesAKilledWrapper) {
  if (cpus.size() < 2) GTEST_SKIP() << "needs two CPUs";
  plan.ranks_per_node = 1;
  const std::string script = fmt::format(
      "taskset -c {0} sleep 60 & for i in $(seq 1200); do"
      " grep -qE '^cpus=(.*[-,])?{0}$' records/* && break; sleep 0.05; done; kill -9 $! $PPID",
      cpus.back());
  EXPECT_THAT(run(script), HasSubstr("mismatch: rank 0 ran on CPU"));
  EXPECT_FALSE(outcome.ranks[0].end);
}

TEST_F(Inspected, ARankDiesWithItsWrapper) {
  plan.ranks_per_node = 1;
  run("kill -9 $PPID; while kill -0 $PPID; do :; done; echo >survived");
  EXPECT_FALSE(outcome.ranks[0].end);
  EXPECT_FALSE(std::filesystem::exists(dir / "survived"));
}

TEST_F(Inspected, AWrappersFaultKeepsItsExitCode) {
  const auto code = [&] {
    try {
      run("true");
    } catch (const base::Error& error) {
      return error.exit_code();
    }
    return 0;
  };
  plan.layouts[0].gpus = {"0"};
  EXPECT_EQ(code(), 12);
  plan.layouts[0].gpus = {"0", "1"};
  variables["CUDA_VISIBLE_DEVICES"] = "-1";
  EXPECT_EQ(code(), 13);
}

TEST_F(Inspected, TheLayoutsOfThousandsOfNodesGoThroughAFile) {
  const placement::Layout ours = plan.layouts[0];
  plan.layouts.clear();
  for (int number = 0; number < 3000; ++number) {
    const auto uuid = [&](int gpu) { return fmt::format("GPU-{:032x}", 2 * number + gpu); };
    plan.layouts.push_back({{number == 2000 ? node.host : fmt::format("far{}", number)},
                            ours.cpus,
                            {uuid(0), uuid(1)}});
  }
  EXPECT_LT(base::to_shell(launch_command({.command = {{"true"}}}, request())).size(), 2000U);
  run("echo $ASSAY_RANK $CUDA_VISIBLE_DEVICES");
  EXPECT_THAT(dir.read("log"), HasSubstr("1 " + plan.layouts[2000].gpus[1] + "\n"));
}

}  // namespace
}  // namespace assay::launch

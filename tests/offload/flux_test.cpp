#include "support/flux.hpp"

#include "offload/rehearsal.hpp"

namespace assay::test {
namespace {

using SlowCollectivesOnFlux = AssayTest;

TEST_F(SlowCollectivesOnFlux, NoJobspecEventlogOrKeyHoldsASecret) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({.distinct_hosts = false});
  const FabricManager manager;
  variables = {{"FLUX_URI", instance.uri()}};
  write_witness(dir);
  dir.write("site.toml", manager.profile(usual_policy));
  const Reply reply = assay(off_against_on({"--cluster", "flux", "--job", "self", "--nodes", "2"}));
  expect_only_on_offloaded(reply);
  EXPECT_TRUE(manager.is_whole());
  expect_no_secret(manager, dir, {reply});

  // The KVS has the submitted jobspec only in base64, so `job info` decodes it.
  const auto stored = [&] {
    const Reply all = shell(R"sh(set -e
for job in $(flux jobs -ano '{id}'); do
  flux job info --original $job jobspec
  for key in eventlog guest.exec.eventlog guest.output; do flux job info $job $key; done
done
flux dmesg; flux dump --quiet kvs.tar; cat kvs.tar)sh");
    EXPECT_EQ(all.status, 0) << all.err;
    return all.out;
  };
  const std::string before = stored();
  EXPECT_THAT(before, testing::HasSubstr("--collectives="));
  EXPECT_FALSE(manager.has_secret_in(before));
  ASSERT_EQ(shell("PLANTED=$(head -n 1 tokens) flux run true").status, 0);
  EXPECT_TRUE(manager.has_secret_in(stored()));
}

TEST_F(SlowCollectivesOnFlux, OffIsOffThoughThePluginServesEveryJob) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({.distinct_hosts = false});
  // The plug-in calls from the instance's network, which has a loopback of its own.
  const Words within{"flux", "exec", "--rank=0", "--noinput"};
  variables = {{"FLUX_URI", instance.uri()}};
  const FabricManager manager(
      {.place = [&](const Words& argv) { return base::Command{within + argv, variables}; }});
  write_witness(dir);
  variables["FLUX_SHELL_RC_PATH"] = ASSAY_BUILD_DIR "/lib/assay/flux";
  variables["ASSAY_SITE"] = dir / "plugin.toml";
  dir.write("plugin.toml", manager.profile(usual_policy + "fabric-always = true\n"));
  dir.write("site.toml", "schema = 'assay.site/1'\n");
  const Reply reply = assay(off_against_on({"--cluster", "flux", "--job", "self", "--nodes", "2"}));
  expect_only_on_offloaded(reply);
  EXPECT_GE(manager.count("created"), 4);
  EXPECT_TRUE(manager.has_secret_in(dir.read("tokens")));
  EXPECT_TRUE(eventually([&] { return manager.is_whole(); }));
}

}  // namespace
}  // namespace assay::test

#include "flux_shell/rig.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::size_t offloaded(const Reply& reply) { return occurrences(reply.out, "offload rehearsal-"); }

TEST(FluxPluginFile, ExportsOneSymbolAndNeedsNoLibcurlFluxOrSanitizer) {
  if (!base::find_program("nm") || !base::find_program("readelf")) GTEST_SKIP() << "no binutils";
  const std::string file = plugin_folder + "/collectives.so";
  const std::string exported = reply_of({{"nm", "-D", "--defined-only", file}}).out;
  EXPECT_THAT(exported, testing::EndsWith(" flux_plugin_init\n"));
  EXPECT_EQ(occurrences(exported, "\n"), 1);
  EXPECT_THAT(reply_of({{"readelf", "-d", file}}).out,
              AllOf(HasSubstr("libc.so"), Not(testing::ContainsRegex("lib(curl|ssl|flux|asan)"))));
}

TEST_F(SlowFluxPlugin, RequestsDoNotGrowWithNodes) {
  set_policy("", 1);
  int jobs = 0;
  for (const char* nodes : {"-N1", "-N2", "-N4"}) {
    EXPECT_EQ(run({nodes, "printenv", "FI_CXI_COLL_JOB_ID"}).status, 0);
    ++jobs;
    EXPECT_EQ(manager->state().at("requests"),
              (Json{{"get", jobs}, {"create", jobs}, {"release", jobs}}));
  }
}

TEST_F(SlowFluxPlugin, EachKindOfAuthenticationWorks) {
  for (const char* kind : {"oauth", "certificate"}) {
    start_manager(kind, 64);
    const Reply reply = run({"-N2", fabric_task});
    EXPECT_EQ(offloaded(reply), 2) << kind << reply.err;
    expect_all_given_back(1);
  }
}

TEST_F(SlowFluxPlugin, ThePolicyDecidesAndOnlyAJobThatAskedIsWarned) {
  const Reply unasked = flux({"run", "-N2", fabric_task});
  EXPECT_EQ(unasked.out + unasked.err, "no offload\nno offload\n");
  const Reply small = run({"-N1", fabric_task});
  EXPECT_EQ(small.out, "no offload\n");
  EXPECT_THAT(small.err, HasSubstr("below the threshold of 2"));
  EXPECT_EQ(manager->log(), "");

  set_policy("fabric-always = true\n");
  EXPECT_EQ(offloaded(flux({"run", "-N2", fabric_task})), 2);
  variables["FI_CXI_COLL_MCAST_TOKEN"] = "left over";
  EXPECT_EQ(flux({"run", "-N2", "-ocollectives=off", fabric_task}).out, "no offload\nno offload\n");
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, ABrokenManagerCostsABoundedWaitAndOneWarning) {
  set_policy("fabric-timeout = \"1s\"\nfabric-patience = \"2s\"\n");
  for (const char* fault : {"any stall seconds=300", "any 500", "any html", "any malformed",
                            "any lost", "create 507", "create 404"}) {
    manager->set_faults({fault});
    const auto start = base::Clock::now();
    const Reply reply = run({"-N4", fabric_task});
    EXPECT_LT(base::Clock::now() - start, base::Seconds(60)) << fault;
    EXPECT_EQ(reply.status, 0) << fault;
    EXPECT_EQ(occurrences(reply.out, "no offload"), 4) << fault;
    EXPECT_EQ(occurrences(reply.err, "\n"), 1) << reply.err;
    EXPECT_THAT(reply.err, HasSubstr("the job runs without offload"));
    EXPECT_TRUE(eventually([&] { return manager->is_whole(); })) << fault;
  }
}

TEST_F(SlowFluxPlugin, AStrictJobFailsBeforeAnyTaskStarts) {
  start_manager("key", 1);
  const Reply reply = flux({"run", "-N4", "-ocollectives=strict", "touch", "ran"});
  EXPECT_NE(reply.status, 0);
  EXPECT_THAT(reply.err, HasSubstr("collectives=strict, and there is no offload"));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(SlowFluxPlugin, AMistypedOptionFailsTheJob) {
  for (const char* option : {"-ocollectives=strcit", "-ocollectives.stie=x", "-ocollectives=[1]",
                             "-ocollectives.wait=0", "-ocollectives.site=3", "-ocollectives=%n"}) {
    const Reply reply = flux({"run", "-N2", option, "true"});
    EXPECT_NE(reply.status, 0);
    EXPECT_EQ(occurrences(reply.err, "is not understood; write"), 1) << reply.err;
  }
}

TEST_F(SlowFluxPlugin, ABrokenProfileOrAMissingHolderIsAWarning) {
  dir.write("broken.toml", "\xff = [");
  const Reply broken = flux({"run", "-N2", "-ocollectives.site=broken.toml", fabric_task});
  EXPECT_EQ(broken.status, 0);
  EXPECT_THAT(broken.err, HasSubstr("broken.toml"));

  std::filesystem::create_directories(dir / "moved/lib/assay");
  std::filesystem::copy(plugin_folder, dir / "moved/lib/assay/flux");
  variables["FLUX_SHELL_RC_PATH"] = dir / "moved/lib/assay/flux";
  const Reply alone = run({"-N2", fabric_task});
  EXPECT_EQ(alone.out, "no offload\nno offload\n");
  EXPECT_THAT(alone.err, HasSubstr("cannot run " + (dir / "moved/libexec").string()));
}

TEST_F(SlowFluxPlugin, AHolderThatHangsOrBabblesIsAWarning) {
  std::filesystem::create_directories(dir / "moved/lib/assay");
  std::filesystem::copy(plugin_folder, dir / "moved/lib/assay/flux");
  variables["FLUX_SHELL_RC_PATH"] = dir / "moved/lib/assay/flux";
  for (const char* holder : {R"(exec 3<&0; (echo '{"seconds":0}' >&3; cat <&3) &)",
                             R"(echo '{"seconds":"' >&0)", "exit 1"}) {
    dir.script("moved/libexec/assay/assay-flux-keeper", holder);
    const Reply reply = run({"-N2", fabric_task});
    EXPECT_EQ(reply.out, "no offload\nno offload\n") << holder;
    EXPECT_EQ(occurrences(reply.err, "the job runs without offload"), 1) << reply.err;
  }
}

TEST_F(SlowFluxPlugin, ASiteCanNameItsProfileWhereItLoadsThePlugIn) {
  variables["ASSAY_SITE"] = std::nullopt;
  dir.write("rc.lua", "plugin.load { file = '" + plugin_folder + "/collectives.so', " +
                          "conf = { site = '" + (dir / "site.toml").string() + "' } }");
  const Reply reply = run({"-N2", "-ouserrc=" + (dir / "rc.lua").string(), fabric_task});
  EXPECT_EQ(offloaded(reply), 2) << reply.err;
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, AShellThatHearsNothingEndsTheJob) {
  variables["FLUX_SHELL_RC_PATH"] = std::nullopt;
  dir.write("rc.lua",
            "if shell.info.rank > 0 then source '" + plugin_folder + "/collectives.lua' end");
  const Reply reply =
      flux({"run", "-N2", "-ocollectives.wait=1", "-ouserrc=" + (dir / "rc.lua").string(), "true"});
  EXPECT_NE(reply.status, 0);
  EXPECT_THAT(reply.err, HasSubstr("load the plug-in on every node"));
}

TEST_F(SlowFluxPlugin, TheShellGainsNoChildThreadSignalSettingOrLibcurl) {
  const std::string look =
      "grep -E '^(Threads|SigIgn|SigCgt)' /proc/$PPID/status; grep -c libcurl /proc/$PPID/maps; "
      "cat /proc/$PPID/task/*/children | wc -w; ls /proc/self/fd | wc -l";
  const Words task{"-N1", "sh", "-c", "sleep 1; " + look};
  set_policy("", 1);
  const std::string with = run(task).out;
  expect_all_given_back(1);
  variables["FLUX_SHELL_RC_PATH"] = std::nullopt;
  EXPECT_THAT(with, HasSubstr("SigCgt"));
  EXPECT_EQ(with, run(task).out);
}

}  // namespace
}  // namespace assay::test

#include "collectives/fabric/exchange.hpp"
#include "collectives/fabric/manager.hpp"
#include "support/fabric_access.hpp"
#include "support/flux.hpp"

namespace assay::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

const std::string fabric_helper = ASSAY_BUILD_DIR "/libexec/assay/assay-fabric";

using FabricPlan = AssayTest;

TEST_F(FabricPlan, GivesTheDecisionAndItsReason) {
  const Words plan{"fabric", "plan", "--system-nodes", "11136"};
  const Json json = assay(plan + Words{"--json", "--nodes", "64", "--min-nodes", "64"}).json();
  EXPECT_EQ(json["enabled"], true);
  EXPECT_EQ(json["min_nodes"], 64);
  EXPECT_EQ(json["addresses"], 23);
  EXPECT_EQ(assay(plan + Words{"--nodes", "2783"}).out,
            "Collectives are off: a job of 2783 nodes is below the threshold of 2784 (25% of "
            "11136).\n");
}

TEST_F(FabricPlan, AFlagBeatsTheProfile) {
  dir.write("s.toml", "fabric-system-nodes = 8\nfabric-min-nodes = '50%'\nfabric-pool = 10\n");
  const Words plan{"fabric", "plan", "--json", "--site", "s.toml", "--nodes", "4"};
  EXPECT_EQ(assay(plan).json()["addresses"], 5);
  EXPECT_EQ(assay(plan + Words{"--pool", "20"}).json()["addresses"], 10);
  EXPECT_EQ(assay(plan + Words{"--collectives", "auto"}).json()["enabled"], false);
}

TEST_F(FabricPlan, WrongUsageExitsWith2) {
  for (const Words& words :
       {Words{},
        {"plam"},
        {"plan", "--nodes", "4"},
        {"list"},
        {"sweep"},
        {"plan", "--system-nodes", "4"},
        {"plan", "--system-nodes", "4", "--nodes", "5"},
        {"plan", "--system-nodes", "4", "--nodes", "4", "--cluster", "flux"}}) {
    EXPECT_EQ(assay(Words{"fabric", "--json"} + words).json()["exit"], 2) << base::join(words, " ");
  }
}

TEST_F(FabricPlan, OnlyTheHelperLoadsLibcurl) {
  EXPECT_THAT(shell("ldd " + base::quote(fabric_helper)).out, HasSubstr("libcurl"));
  EXPECT_THAT(shell("ldd " + base::quote(assay_program)).out,
              AllOf(HasSubstr("libc."), Not(HasSubstr("libcurl"))));
}

class FabricCommand : public AssayTest {
 public:
  FabricCommand() { dir.write("site.toml", manager.profile("fabric-system-nodes = 8\n")); }

  Reply act(const Words& words) const {
    const Reply reply = assay(Words{"fabric", "--json", "--site", "site.toml"} + words);
    EXPECT_FALSE(manager.has_secret_in(reply.out + reply.err));
    return reply;
  }
  void hold(const Words& jobs) const {
    for (const std::string& job : jobs) fabric::reserve(access, job, 1);
  }
  std::string states_of_checks(const Words& words) const {
    const Json reply = act(Words{"check", "--cluster", "local"} + words).json();
    Words states;
    for (const Json& check : reply.at("checks")) states.push_back(check["state"]);
    return base::join(states, " ");
  }

  /// Stand-ins for Slurm's commands. `squeue` is a script's body.
  void put_slurm_on_path(const std::string& squeue) {
    dir.script("bin/squeue", squeue);
    dir.script("bin/scontrol",
               "printf '%s = %s\\n' ClusterName rehearsal NEXT_JOB_ID 100 PrivateData none "
               "SlurmUser 'slurm(64030)'");
    variables["PATH"] = (dir / "bin").string() + ":/usr/bin:/bin";
    variables["FLUX_URI"] = std::nullopt;
  }

  FabricManager manager;
  fabric::Access access = access_to(manager);
};
using SlowFabricCommand = FabricCommand;

TEST_F(FabricCommand, CheckMakesARoundTripAndLeavesThePoolWhole) {
  EXPECT_EQ(states_of_checks({"--dry-run"}), "ok ok ok ok ok skipped ok");
  EXPECT_EQ(manager.count("created"), 0);
  EXPECT_EQ(states_of_checks({}), "ok ok ok ok ok ok ok");
  manager.set_faults({"end-step 400"});
  EXPECT_EQ(states_of_checks({"--fabric-verify", "off"}), "ok ok ok ok skipped failed ok");
  EXPECT_EQ(manager.count("created"), 2);
  EXPECT_TRUE(manager.is_whole());
}

TEST_F(FabricCommand, CheckFailsAtTheFirstThingToMend) {
  const Words wrong{"--fabric-credentials", "nowhere"};
  EXPECT_EQ(states_of_checks(wrong), "ok ok failed skipped skipped skipped skipped");
  EXPECT_EQ(act(Words{"check"} + wrong).status, 1);
}

TEST_F(FabricCommand, AProfilesFilesAreFoundFromItsFolderOrFromHome) {
  hold({"7"});
  const auto profile = manager.folder() / "own.toml";
  std::ofstream(profile) << "fabric-url = '" << manager.url()
                         << "/'\nfabric-cluster = 'rehearsal'\n"
                         << "fabric-system-nodes = 8\nfabric-ca = 'ca.pem'\n"
                         << "fabric-credentials = '~/credentials'\n";
  variables["HOME"] = manager.folder();
  EXPECT_EQ(assay({"fabric", "list", "--json", "--site", profile}).json()["reservations"],
            Json::parse(R"([{"id": "rehearsal-7", "job": "7"}])"));
}

TEST_F(FabricCommand, TheEnvironmentAddsNoProxyNoPasswordAndNoKeyLog) {
  const FabricManager proxy;
  dir.write(".netrc",
            "default login cxi password " + base::read_file(access.credentials / "passwd"));
  variables = {{"https_proxy", proxy.url()}, {"ALL_PROXY", proxy.url()},
               {"no_proxy", std::nullopt},   {"NO_PROXY", std::nullopt},
               {"HOME", dir.path()},         {"SSLKEYLOGFILE", dir / "keys"}};
  EXPECT_EQ(act({"list"}).status, 0);
  const Reply reply =
      act({"list", "--fabric-authentication", "certificate", "--fabric-certificate",
           manager.folder() / "client.pem", "--fabric-key", manager.folder() / "client.key"});
  EXPECT_THAT(reply.err, HasSubstr("HTTP 401"));
  EXPECT_FALSE(exists("keys"));
}

TEST_F(FabricCommand, TheHelperWritesNoTokenToAFile) {
  dir.write("call", fabric::encode(fabric::Call{fabric::Action::reserve, access, "a-1", "", 1}));
  EXPECT_EQ(shell(base::quote(fabric_helper) + " <call >answer").status, 2);
  EXPECT_EQ(manager.log(), "");
}

TEST_F(FabricCommand, ASweepFreesARunOfThisHostOnlyOnceItsProcessIsGone) {
  const std::string living = fabric::own_job();
  const std::string reused_pid = living + "0";
  const pid_t child = fork();
  if (child == 0) {
    dir.write("name", fabric::own_job() + ".more");
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  const std::string dead = dir.read("name");
  hold({living, reused_pid, dead, "own.elsewhere.99999999.1", "7"});
  const Words sweep{"sweep", "--cluster", "local"};
  EXPECT_THAT(sweep_outcomes(act(sweep + Words{"--dry-run"})),
              testing::Contains(dead + " would-free"));
  EXPECT_EQ(manager.requests("release"), 0);
  EXPECT_THAT(sweep_outcomes(act(sweep)),
              UnorderedElementsAre(living + " kept", reused_pid + " freed", dead + " freed",
                                   "own.elsewhere.99999999.1 kept", "7 kept"));
  EXPECT_EQ(act(sweep + Words{"--assume-gone", "7", "--assume-gone", living}).status, 0);
  EXPECT_THAT(fabric::reserved_jobs(access),
              UnorderedElementsAre(living, "own.elsewhere.99999999.1"));
}

TEST_F(FabricCommand, AJobThatStartsDuringASweepKeepsItsReservation) {
  hold({"7"});
  dir.write("call",
            fabric::encode(fabric::Call{fabric::Action::reserve, access, "rehearsal-8", "", 1}));
  put_slurm_on_path(base::quote(fabric_helper) + " <call | cat >/dev/null");
  EXPECT_THAT(sweep_outcomes(act({"sweep"})), ElementsAre("7 freed"));
  EXPECT_THAT(fabric::reserved_jobs(access), ElementsAre("8"));
}

TEST_F(FabricCommand, ASchedulerThatFailsOrTalksNonsenseFreesNothing) {
  hold({"7"});
  for (const char* squeue : {"exit 1", "echo 'squeue: error: cut short' >&2", "echo JOBID STATE"}) {
    put_slurm_on_path(squeue);
    EXPECT_EQ(act({"sweep", "--assume-gone", "7"}).status, 1);
  }
  EXPECT_EQ(manager.requests("release"), 0);
}

TEST_F(FabricCommand, AReleaseThatFailsIsReportedAndTheSweepGoesOn) {
  hold({"6", "7", "8"});
  put_slurm_on_path("echo 8 COMPLETING");
  manager.set_faults({"release 400 times=1"});
  const Reply reply = act({"sweep"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(sweep_outcomes(reply), ElementsAre("6 failed", "7 freed", "8 kept"));
}

TEST_F(SlowFabricCommand, OnFluxASweepFreesOnlyWhatFluxSaysHasEnded) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({.distinct_hosts = false});
  variables = {{"FLUX_URI", instance.uri()}, {"FLUX_F58_FORCE_ASCII", "1"}};
  const auto flux = [&](const std::string& words) {
    return std::string(base::trim(shell("flux " + words).out));
  };
  const std::string ended = flux("submit --wait-event=clean true");
  const std::string ended_number = flux("job id " + ended);
  const std::string running = flux("job id $(flux submit sleep 300)");
  hold({ended, ended_number + ".5", running, running + ".5", "5", "fzzzzzzzzzzzzzz"});
  EXPECT_THAT(sweep_outcomes(act({"sweep"})),
              UnorderedElementsAre(ended + " freed", ended_number + ".5 freed", running + " kept",
                                   running + ".5 kept", "5 kept", "fzzzzzzzzzzzzzz kept"));
  flux("cancel " + running + " && flux job wait-event " + running + " clean");
  variables["FLUX_URI"] = "local://" + (dir / "none").string();
  EXPECT_EQ(act({"sweep"}).status, 1);
  EXPECT_EQ(manager.requests("release"), 2);
}

TEST_F(SlowFabricCommand, ASweepInsideANestedFluxInstanceFreesNothing) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({.distinct_hosts = false});
  variables = {{"FLUX_URI", instance.uri()}, {"FLUX_URI_RESOLVE_LOCAL", "t"}};
  variables["FLUX_URI"] = base::trim(shell("flux uri $(flux alloc --bg -N1)").out);
  hold({std::string(base::trim(shell("flux job id $(flux submit --wait-event=clean true)").out))});
  EXPECT_THAT(act({"sweep"}).err, HasSubstr("a nested Flux instance"));
  EXPECT_EQ(manager.requests("release"), 0);
}

}  // namespace
}  // namespace assay::test

#include <csignal>

#include "offload/rehearsal.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Collectives : public AssayTest {
 public:
  Collectives() {
    write_witness(dir);
    set_policy(usual_policy);
  }

  void set_policy(const std::string& policy) const {
    dir.write("site.toml", manager.profile(policy));
  }
  static Words once(const std::string& mode, const Words& program) {
    return Words{"run", "--site", "site.toml", "--ranks", "1", "--collectives", mode, "--"} +
           program;
  }
  void inherit(const std::string& min_nodes) {
    variables = {{"FI_CXI_COLL_MCAST_TOKEN", "from-slurm"},
                 {"FI_CXI_COLL_JOB_ID", "slurm-7"},
                 {"FI_CXI_HWCOLL_MIN_NODES", min_nodes}};
  }

  FabricManager manager;
};
using SlowCollectives = Collectives;

TEST_F(Collectives, ARanksTokenWorksAndIsGivenBack) {
  const Reply reply = assay(once("on", {fabric_task}));
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.out, HasSubstr("offload rehearsal-"));
  EXPECT_EQ(manager.count("trees"), 1);
  EXPECT_TRUE(manager.is_whole());
}

TEST_F(SlowCollectives, AutoFollowsTheSiteAndSurvivesABrokenManager) {
  EXPECT_THAT(assay(once("auto", {fabric_task})).out, HasSubstr("no offload"));
  set_policy(usual_policy + "fabric-always = true\n");
  EXPECT_THAT(assay(once("auto", {fabric_task})).out, HasSubstr("offload rehearsal-"));
  EXPECT_THAT(assay(once("off", {fabric_task})).out, HasSubstr("no offload"));
  manager.set_faults({"create 507"});
  const Reply lenient = assay(once("auto", {fabric_task}));
  EXPECT_EQ(lenient.status, 0);
  EXPECT_THAT(lenient.err, HasSubstr("this run has no offload"));
  const Reply strict = assay(once("on", {fabric_task}));
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.out, Not(HasSubstr("offload")));
}

TEST_F(SlowCollectives, TheTreesComeBackAfterATimeOut) {
  Words late = once("on", {"sleep", "60"});
  late.insert(late.begin() + 1, {"--timeout", "0.1s"});
  EXPECT_EQ(assay(late).status, 124);
  EXPECT_EQ(manager.count("created"), 1);
  EXPECT_TRUE(manager.is_whole());
}

TEST_F(SlowCollectives, TheTreesComeBackAfterAFailureAndASignal) {
  EXPECT_EQ(assay(once("on", {"false"})).status, 1);
  Background live(command(once("on", {"sh", "-c", ": >started; sleep 60"})), dir / "live");
  ASSERT_TRUE(eventually([&] { return exists("started"); }));
  EXPECT_FALSE(manager.is_whole());
  EXPECT_EQ(live.end(SIGTERM).status, 143);
  EXPECT_EQ(manager.count("created"), 2);
  EXPECT_TRUE(manager.is_whole());
}

TEST_F(Collectives, ArmsShareOneReservationAndNoSecretIsKept) {
  const Reply reply = assay(off_against_on({"--verbose"}));
  expect_only_on_offloaded(reply);
  EXPECT_EQ(manager.count("created"), 1);
  EXPECT_TRUE(manager.is_whole());
  const std::string requests = manager.log();
  const Reply dry = assay(off_against_on({"--dry-run"}));
  EXPECT_THAT(dry.out, HasSubstr("--no-collectives"));
  EXPECT_THAT(dry.err, HasSubstr("reserves 4 multicast trees"));
  EXPECT_EQ(manager.log(), requests);
  const Reply stored = assay({"report", "out", "--format", "json"});
  EXPECT_EQ(stored.json()["collectives"]["largest_nodes"], 1);
  expect_no_secret(manager, dir, {reply, dry, stored, assay({"report", "out"})});
}

TEST_F(SlowCollectives, ASlowManagerIsNotTimed) {
  manager.set_faults({"create late seconds=1"});
  const Reply reply = compare({"--site", "site.toml", "--collectives", "off,on", "--pairs", "2",
                               "--warmup", "0", "--health", "off", "true", "true"});
  ASSERT_THAT(manager.log(), HasSubstr("late"));
  EXPECT_LT(reply.primary()["worst"]["b"], 1.0);
}

TEST_F(Collectives, ARunWithNoReservationIsVoidAndTheExperimentResumes) {
  manager.set_faults({"create 507"});
  const Reply refused = assay(off_against_on({}));
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("5 pairs in a row were void"));
  EXPECT_EQ(journal_records("void"), 5U);
  EXPECT_EQ(journal_records("pair"), 0U);
  manager.set_faults({});
  expect_only_on_offloaded(assay(off_against_on({})));
  EXPECT_TRUE(manager.is_whole());
}

TEST_F(SlowCollectives, AResumeFreesWhatAKilledStartHeld) {
  const Words words = off_against_on({"--prepare", "", "--prepare", "[ -e go ] || sleep 60"});
  Background live(command(words), dir / "live");
  ASSERT_TRUE(eventually([&] { return live.err().find("sleep 60") != std::string::npos; }));
  live.end(SIGKILL);
  ASSERT_FALSE(manager.is_whole());
  dir.write("go", "");
  expect_only_on_offloaded(assay(words));
  EXPECT_TRUE(manager.is_whole());
}

TEST_F(SlowCollectives, ASweepFreesTheTreesOfAKilledRunAndOfNoLiveOne) {
  const Words sweep{"fabric", "sweep", "--site", "site.toml", "--cluster", "local"};
  Background live(command(once("on", {"sh", "-c", ": >started; sleep 60"})), dir / "live");
  ASSERT_TRUE(eventually([&] { return exists("started"); }));
  EXPECT_EQ(assay(sweep).status, 0);
  EXPECT_FALSE(manager.is_whole());
  live.end(SIGKILL);
  const Reply reply = assay(sweep);
  EXPECT_TRUE(manager.is_whole()) << reply.out << reply.err;
}

TEST_F(Collectives, InheritedVariablesAreUsedByOnAndHiddenFromOff) {
  inherit("1");
  expect_only_on_offloaded(assay(off_against_on({})));
  EXPECT_EQ(dir.read("tokens"), "from-slurm\nfrom-slurm\n");
  EXPECT_EQ(manager.log(), "");
}

TEST_F(SlowCollectives, ARunUnderTheInheritedThresholdIsVoid) {
  inherit("2");
  const Reply reply = assay(off_against_on({}));
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("FI_CXI_HWCOLL_MIN_NODES is 2"));
  EXPECT_EQ(journal_records("pair"), 0U);
}

TEST_F(SlowCollectives, OnlyAnExperimentThatUsesThemHasThemInItsIdentity) {
  const auto with = [&](const Words& more) {
    return compare(Words{"--ranks", "1", "--pairs", "2", "--warmup", "0", "--health", "off"} +
                   more + Words{"true", "true"});
  };
  ASSERT_EQ(with({}).status, 0);
  EXPECT_THAT(with({"--site", "site.toml", "--collectives", "auto"}).err, HasSubstr("nothing ran"));
  EXPECT_THAT(with({"--site", "site.toml", "--collectives", "auto,on"}).err,
              HasSubstr("the collectives of b was not set, and is now on"));
  EXPECT_THAT(dir.read("out/experiment.toml"), HasSubstr("collectives"));
}

TEST_F(Collectives, WhatCannotBeGrantedIsRefusedBeforeAnyRun) {
  const auto expect_refusal = [&](const Words& words, const std::string& cause) {
    const Reply reply = assay(words);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, HasSubstr(cause));
  };
  expect_refusal({"run", "--collectives", "on", "--", "./witness"}, "needs a fabric manager");
  expect_refusal(once("off,on", {"./witness"}), "has 2 values, for 1 command");
  expect_refusal(once("yes", {"./witness"}), "--collectives");
  expect_refusal({"scale", "lammps", "--mode", "smoke", "--collectives", "off,on"}, "is a list");
  set_policy("fabric-system-nodes = 8\n");
  expect_refusal(once("on", {"./witness"}), "below the threshold of 2");
  EXPECT_FALSE(exists("seen"));
}

TEST_F(Collectives, AStudyHasThemInEveryRunOrHasNoRun) {
  dir.write("toy.toml", R"(schema = 'assay.app/1'
title = 'Toy'
program = 'witness'
arguments = ["{{size}}"]
[smoke]
size = "1"
[merit]
name = "solve"
unit = "s"
pattern = 't=(\S+)'
)");
  const Words study{"scale",     "toy.toml",      "--exe", "./witness", "--mode", "smoke", "--site",
                    "site.toml", "--collectives", "on",    "--health",  "off",    "--json"};
  manager.set_faults({"create 507"});
  EXPECT_THAT(assay(study).err, HasSubstr("5 runs in a row were void"));
  EXPECT_FALSE(exists("seen"));
  manager.set_faults({});
  const Reply reply = assay(study);
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.json()["points"][0]["value"], 1);
  EXPECT_FALSE(manager.has_secret_in(all_text_in(dir / "assay-results") + reply.out + reply.err));
  EXPECT_TRUE(manager.is_whole());
}

TEST_F(Collectives, TheShippedSweepGoesBelowTheThresholdOnlyWhereTheSitePermits) {
  const Words sweep{"compare", "-f", "collectives", "--site", "site.toml", "--dry-run"};
  const std::string policy = "fabric-system-nodes = 64\n";
  set_policy(policy);
  const Reply above = assay(sweep);
  ASSERT_EQ(above.status, 0) << above.err;
  EXPECT_EQ(occurrences(above.out, "--no-collectives"), 3U);
  EXPECT_EQ(occurrences(above.err, "leaving out a size"), 3U);
  set_policy(policy + "fabric-below-allowed = true\n");
  EXPECT_EQ(occurrences(assay(sweep).out, "--no-collectives"), 6U);
}

}  // namespace
}  // namespace assay::test

#include <ctime>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "workflow/steps_lab.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using StepsByHand = StepsLab;
using SlowStepsByHand = StepsLab;

TEST_F(StepsByHand, EachStepRefusesOutOfTurnAndTheUserMakesExactlyOneRpc) {
  plan("row WORK; row MERGE; await go; row MERGE; row PLOT; exec sleep 600");
  validate_with(R"(id -un; test -s "$2" && test -f "$1/trace.txt")");
  for (const char* name : {"launch", "watch", "stop", "close"}) {
    EXPECT_THAT(step(name), exits_saying(1, "not opened"));
  }
  EXPECT_THAT(as("alice", Words{"open"} + cell()), exits_saying(2, "the observer's"));
  EXPECT_FALSE(exists("monitor"));

  ASSERT_THAT(step("open"), exits_saying(0, "as alice:\n  assay workflow launch /"));
  EXPECT_THAT(step("open"), exits_saying(1, "its phase is open"));
  EXPECT_THAT(as("root", {"open", "c.toml", "site", "1", "local"}),
              exits_saying(1, "is locked by"));
  EXPECT_TRUE(locked());
  EXPECT_FALSE(exists("monitor/site/rep1/local"));
  EXPECT_THAT(as("root", {"reset-fairshare", "c.toml"}), exits_saying(1, "is locked by"));
  EXPECT_THAT(as("root", {"launch", folder()}), exits_saying(2, "run it as alice"));
  EXPECT_THAT(as("bob", {"launch", folder()}), exits_saying(2, "run it as alice"));
  EXPECT_THAT(step("stop"), exits_saying(2, "no job to stop"));

  ASSERT_THAT(as("alice", {"launch", folder()}), exits_saying(0, "assay workflow watch"));
  EXPECT_THAT(step("launch"), exits_saying(1, "launched already"));
  ASSERT_TRUE(eventually([&] { return lines_in(work() + "/trace.txt") == 3; }));
  EXPECT_THAT(as("alice", {"watch", folder()}), exits_saying(1, "1 of 2 MERGE tasks"));
  EXPECT_THAT(as("alice", {"status", "c.toml", "site", "1"}), exits_saying(0, "is locked by"));
  EXPECT_THAT(step("stop"), exits_saying(1, "the endpoint is not reached"));
  EXPECT_THAT(step("close"), exits_saying(1, "finish marker"));
  EXPECT_THAT(step("replace", {"--reason", "slow"}), exits_saying(1, "its phase is open"));

  dir.write("go", "");
  ASSERT_THAT(as("alice", {"watch", folder(), "--follow"}), exits_saying(0, "assay workflow stop"));
  EXPECT_THAT(as("root", {"stop", folder()}), exits_saying(2, "run it as alice"));
  ASSERT_THAT(step("stop"), exits_saying(0, "assay workflow close"));
  EXPECT_THAT(step("stop"), exits_saying(0, "exit code 143"));
  EXPECT_THAT(as("bob", {"close", folder()}), exits_saying(2, "was opened by root"));
  ASSERT_THAT(as("root", {"close", folder()}), exits_saying(0, "site 1 local"));
  EXPECT_THAT(step("close"), exits_saying(1, "its phase is closed"));
  EXPECT_THAT(step("abort", {"--reason", "late"}), exits_saying(1, "its phase is closed"));

  EXPECT_EQ(rpcs_of("alice"), 1);
  const Json run = record();
  EXPECT_EQ(run["state"], "ENDPOINT_STOPPED");
  EXPECT_EQ(run["exit_code"], 143);
  EXPECT_EQ(run["validator_status"], 0);
  EXPECT_EQ(run["failure"], "");
  std::vector<double> times;
  for (const char* name : {"before", "t0", "job_start", "stop", "job_end", "drained", "after"}) {
    times.push_back(run["times"][name]);
  }
  EXPECT_TRUE(std::ranges::is_sorted(times)) << run["times"];
  EXPECT_THAT(dir.read(folder() + "/events.tsv"),
              testing::MatchesRegex("[0-9.]+\topening\tassay.workflow-events/1\n"
                                    "([0-9.]+\t[a-z-]+\t[^\t\n]*\n)+"));
  EXPECT_EQ(dir.read(folder() + "/validation.log"), "alice\n");
  EXPECT_EQ(dir.read(folder() + "/trace.txt"), dir.read(work() + "/trace.txt"));
  EXPECT_FALSE(locked());
  EXPECT_THAT(lab({"ps", "root"}).out, testing::Not(HasSubstr("workflow sampler")));
  expect_nothing_left();
}

TEST_F(StepsByHand, OpenCreatesNothingWhenItRefuses) {
  const auto refused = [&](Keys& keys, const char* key, const std::string& value) {
    const Keys before = keys;
    keys[key] = value;
    write_campaign();
    Reply reply = step("open");
    keys = before;
    write_campaign();
    return reply;
  };
  const auto minute = (std::time(nullptr) / 60 + 10) % 1440;
  timing["roll-time"] = fmt::format("'{:02}:{:02}'", minute / 60, minute % 60);
  EXPECT_THAT(refused(timing, "roll-guard", "'15m'"), exits_saying(75, "nothing was created"));
  EXPECT_THAT(refused(timing, "roll-guard", "'24h'"), exits_saying(2, "no time of day"));
  EXPECT_THAT(refused(top, "cluster", "'other'"), exits_saying(2, "but this is lab"));
  EXPECT_THAT(refused(top, "user", "'nobody-at-all'"), exits_saying(2, "has no user"));
  EXPECT_THAT(as("root", {"open", "c.toml", "..", "1", "native"}), exits_saying(2, "venue"));
  EXPECT_THAT(as("root", {"open", "c.toml", "site", "0", "native"}), exits_saying(2, "replicate"));
  EXPECT_THAT(as("root", {"open", "c.toml", "site", "1", "flux"}),
              exits_saying(2, "does not declare"));

  dir.script("site/validate", "true");
  root(
      "cd site; ln -s validate link; cp validate hers; chown alice hers; install -m 644 validate "
      "plain");
  EXPECT_THAT(refused(top, "validator", "'site/link'"), exits_saying(2, "not a link"));
  EXPECT_THAT(refused(top, "validator", "'site/plain'"), exits_saying(2, "chmod +x"));
  EXPECT_THAT(refused(top, "validator", "'site/hers'"), exits_saying(2, "belongs to alice"));
  EXPECT_THAT(refused(top, "validator", "'pipeline'"), exits_saying(2, "changed by others"));
  alice("mkdir home");
  EXPECT_THAT(refused(top, "monitor-root", "'home/monitor'"), exits_saying(2, "belongs to alice"));
  root("chmod 666 c.toml");
  EXPECT_THAT(step("open"), exits_saying(2, "changed by others"));
  observer = "bob";
  EXPECT_THAT(refused(top, "reset-fairshare", "true"), exits_saying(2, "needs root"));
  EXPECT_THAT(step("open"), exits_saying(1, "have alice run squeue once"));
  EXPECT_THAT(as("bob", block()), exits_saying(2, "needs root"));
  observer = "root";

  const std::string job = alice("sbatch --parsable --hold --wrap true");
  EXPECT_THAT(step("open"), exits_saying(1, "alice still has 1 job (" + job + ")"));
  EXPECT_FALSE(exists("monitor") || exists("work") || exists("locks"));
  dir.write(work() + "/old", "");
  EXPECT_THAT(step("open"), exits_saying(1, work() + " exists already"));
  dir.write(folder() + "/old", "");
  EXPECT_THAT(step("open"), exits_saying(1, folder() + " exists already"));
  EXPECT_FALSE(locked());
}

TEST_F(SlowStepsByHand, APipelineThatEndsByItselfIsCompletedAfterOneRpc) {
  plan("row MERGE; row MERGE");
  timing["settle"] = "'1s'";
  timing["sample-interval"] = "'1s'";
  write_campaign();
  go_through("launch");
  await_file(folder() + "/handoff/finished.json");
  EXPECT_THAT(step("stop"), exits_saying(0, "exit code 0"));
  ASSERT_THAT(step("close"), exits_saying(0, "COMPLETED"));
  EXPECT_EQ(rpcs_of("alice"), 1);
  const Json times = record()["times"];
  EXPECT_TRUE(times["stop"].is_null());
  EXPECT_GE(times["after"].get<double>() - times["drained"].get<double>(), 1);
  EXPECT_GE(files_in(folder() + "/sdiag/periodic").size(), 2);
}

TEST_F(SlowStepsByHand, AnObserverNeedsNoRootAndCountsItsOwnCalls) {
  observer = "bob";
  alice("squeue");
  go_through("close");
  EXPECT_EQ(record()["observer"], "bob");
  EXPECT_EQ(rpcs_of("alice"), 1);
  // squeue asks for the partitions too on some releases.
  EXPECT_GE(rpcs_of("bob"), record()["observer_calls"]);
  EXPECT_LE(rpcs_of("bob"), 2 * record()["observer_calls"].get<int>());
  EXPECT_THAT(step("replace", {"--reason", "a switch failed"}), exits_saying(0, "invalidated-01"));
}

TEST_F(SlowStepsByHand, ARunWhoseEventsHaveNoVersionIsClosedAndCounted) {
  go_through("stop");
  edit(folder() + "/events.tsv", "assay.workflow-events/1", "");
  ASSERT_THAT(step("close"), exits_saying(0, "complete"));
  // All but the first boundary's.
  EXPECT_EQ(record()["observer_calls"],
            occurrences(dir.read(folder() + "/events.tsv"), "\tslurm\t") - 1);
}

TEST_F(SlowStepsByHand, AnOpenThatFailsLeavesNoSampler) {
  // Its last write, after the sampler's start, holds the hash of job.sh.
  dir.script("bin/sdiag", "rm -f " + folder() + R"(/job.sh; exec /usr/bin/sdiag "$@")");
  variables["PATH"] = (dir / "bin").string() + ":/usr/bin";
  EXPECT_THAT(step("open").err, HasSubstr("job.sh"));
  EXPECT_TRUE(exists(folder() + "/sdiag/sampler.log"));
  EXPECT_FALSE(locked());
  EXPECT_TRUE(eventually(
      [&] { return lab({"ps", "root"}).out.find("workflow sampler") == std::string::npos; }));
}

TEST_F(SlowStepsByHand, AbandonCensorsAndReplaceKeepsBothFolders) {
  plan("row MERGE; exec sleep 600");
  for (const std::string suffix : {".invalidated-01", ".invalidated-02"}) {
    go_through("launch");
    ASSERT_TRUE(eventually([&] { return lines_in(work() + "/trace.txt") == 2; }));
    ASSERT_THAT(step("stop", {"--abandon"}), exits_saying(0, "exit code 143"));
    EXPECT_THAT(step("watch", {"--follow"}), exits_saying(1, "was missed"));
    EXPECT_THAT(step("close"), exits_saying(1, "censored: cancelled_before_endpoint"));
    EXPECT_EQ(record()["state"], "FAILED");
    EXPECT_THAT(step("replace"), exits_saying(2, "--reason"));
    const auto kept = files_in(work());
    ASSERT_THAT(step("replace", {"--reason", "disk full"}), exits_saying(0, suffix));
    EXPECT_EQ(files_in(work() + suffix), kept);
    EXPECT_THAT(dir.read(folder() + suffix + "/replaced.json"), HasSubstr("disk full"));
    EXPECT_THAT(as("root", {"close", folder() + suffix}), exits_saying(2, "moved or replaced"));
  }
}

TEST_F(SlowStepsByHand, AValidatorThatHangsIsEndedAndRejectsTheRun) {
  timing["validator-limit"] = "'1s'";
  validate_with("trap 'exit 0' TERM; sleep 600 & wait");
  go_through("stop");
  EXPECT_THAT(step("close"), exits_saying(1, "the validator exited with status 124"));
  EXPECT_THAT(dir.read(folder() + "/validation.log"), testing::HasSubstr("validator-limit"));
}

TEST_F(SlowStepsByHand, AFailedPipelineAnUndeclaredProcessAndAValidatorEachRejectARun) {
  validate_with("exit 3");
  go_through("stop");
  EXPECT_THAT(step("close"), exits_saying(1, "the validator exited with status 3"));

  replicate = 2;
  plan("row STRAY; await go; row MERGE; row MERGE; exec sleep 600");
  go_through("launch");
  ASSERT_TRUE(eventually([&] { return lines_in(work() + "/trace.txt") == 2; }));
  EXPECT_THAT(step("watch"), exits_saying(1, "STRAY is undeclared"));
  dir.write("go", "");
  EXPECT_EQ(occurrences(step("watch", {"--follow"}).err, "STRAY"), 1);
  step("stop");
  EXPECT_THAT(step("close"), exits_saying(1, "STRAY"));

  replicate = 3;
  plan("rm trace.txt; exit 7");
  go_through("launch");
  await_file(folder() + "/handoff/finished.json");
  EXPECT_THAT(step("close"), exits_saying(1, "pipeline_exit_7_without_operator_endpoint_stop"));
  EXPECT_EQ(record()["validator_status"], 125);
}

TEST_F(SlowStepsByHand, ASlowTeardownAndAQueueThatIsNotEmptyAreWaitedFor) {
  plan("trap 'await go; exit 143' TERM; row MERGE; row MERGE; await never");
  go_through("watch");
  EXPECT_THAT(step("stop", {"--wait-seconds", "0"}), exits_saying(1, "longer --wait-seconds"));
  EXPECT_THAT(step("close"), exits_saying(1, "finish marker"));
  dir.write("go", "");
  ASSERT_THAT(step("stop", {"--wait-seconds", "60"}), exits_saying(0, "exit code 143"));
  ASSERT_TRUE(eventually([&] { return queue().empty(); }));
  alice("sbatch --hold --wrap true");
  EXPECT_THAT(step("close", {"--drain-seconds", "1"}), exits_saying(1, "longer --drain-seconds"));
  EXPECT_FALSE(exists(folder() + "/sdiag/boundary_after.txt"));
  EXPECT_THAT(step("close", {"--drain-seconds", "0", "--allow-residual"}),
              exits_saying(1, "residual_jobs_at_close_1"));
  EXPECT_EQ(rpcs_of("alice"), 2);
}

TEST_F(SlowStepsByHand, AFailedQueryIsNoEmptyQueueAndAResetSpoilsTheRun) {
  go_through("stop");
  dir.script("bin/squeue", "echo 'Socket timed out' >&2; exit 1");
  variables["PATH"] = (dir / "bin").string() + ":/usr/bin";
  EXPECT_THAT(step("close", {"--drain-seconds", "0"}), exits_saying(1, "Socket timed out"));
  EXPECT_THAT(step("close", {"--drain-seconds", "0", "--allow-residual"}),
              exits_saying(1, "drain_unverified"));
  variables.clear();
  replicate = 2;
  ASSERT_TRUE(eventually([&] { return queue().empty(); }));
  go_through("stop");
  root("sdiag --reset");
  EXPECT_THAT(step("close"), exits_saying(1, "reset or restarted"));
}

TEST_F(SlowStepsByHand, AbortCancelsOnlyTheRunsJobsAndReleasesOnlyItsOwnLock) {
  plan("sbatch --hold --wrap true; row MERGE; row MERGE; exec sleep 600");
  go_through("watch");
  const std::string other = alice("sbatch --parsable --hold --wrap true");
  EXPECT_THAT(step("abort"), exits_saying(2, "--reason"));
  EXPECT_THAT(step("abort", {"--reason", "two\nlines"}), exits_saying(2, "one line"));
  EXPECT_THAT(as("root", {"abort", "c.toml", "site", "1", "local", "--reason", "x"}),
              exits_saying(1, "not opened"));
  EXPECT_TRUE(locked());
  ASSERT_THAT(step("abort", {"--reason", "power cut"}), exits_saying(0, "aborted: power cut"));
  EXPECT_TRUE(eventually([&] { return queue("%i") == other; })) << queue();
  EXPECT_FALSE(locked());
  EXPECT_TRUE(exists(work() + "/trace.txt"));
  EXPECT_THAT(step("close"), exits_saying(1, "its phase is aborted"));

  root("scancel " + other);
  replicate = 2;
  go_through("open");
  edit("locks/lab.lock", "rep2", "rep9");
  EXPECT_THAT(step("close"), exits_saying(1, "is locked by"));
  EXPECT_THAT(step("abort", {"--reason", "lost the lock"}), exits_saying(0, "aborted"));
  EXPECT_TRUE(locked());
}

TEST_F(SlowStepsByHand, AnotherVersionIsWarnedOfAndAChangedSpecIsRefused) {
  go_through("close");
  edit(folder() + "/run.json", R"("version": ")", R"("version": "9)");
  backend = "local";
  EXPECT_THAT(step("open"), exits_saying(0, "--allow-version-drift"));
  edit(folder() + "/job.sh", "exec", "exec nice");
  EXPECT_THAT(step("launch"), exits_saying(1, "job.sh has changed"));
  EXPECT_THAT(step("close"), exits_saying(1, "job.sh has changed"));
  edit(folder() + "/opening.json", R"("version": ")", R"("version": "9)");
  EXPECT_THAT(step("launch"), exits_saying(1, "opened this run"));
  EXPECT_EQ(queue(), "");
}

TEST_F(StepsByHand, AnotherVersionClosesARunWithTheSettingsThatItWasOpenedWith) {
  go_through("stop");
  edit(folder() + "/opening.json", R"("version": ")", R"("version": "0.)");
  edit(folder() + "/handoff/started.json", R"("version": ")", R"("version": "0.)");
  edit(folder() + "/opened.json", R"("tuning": [)", R"("tuning": ["since dropped", "1",)");
  ASSERT_THAT(step("close"), exits_saying(0, "complete"));
  EXPECT_EQ(record()["tuning"]["since dropped"], "1");
  EXPECT_THAT(record()["version"].get<std::string>(), testing::StartsWith("0.0."));
}

TEST_F(StepsByHand, ARunWithADamagedFirstMarkerCanBeAbortedAndReplaced) {
  go_through("open");
  edit(folder() + "/opening.json", "{", "");
  EXPECT_THAT(step("launch"), exits_saying(1, "opening.json is damaged"));
  as("root", Words{"abort"} + cell() + Words{"--reason", "damaged"});
  EXPECT_FALSE(locked());
  EXPECT_THAT(as("root", Words{"replace"} + cell() + Words{"--reason", "damaged"}),
              exits_saying(0, "both folders are kept"));
}

TEST_F(SlowStepsByHand, AJobStillInTheQueueIsEndedByOneScancel) {
  top["sbatch"] = "['--begin=now+1hour']";
  write_campaign();
  go_through("launch");
  EXPECT_THAT(step("stop", {"--abandon", "--wait-seconds", "0"}),
              exits_saying(0, "before it started"));
  EXPECT_EQ(all_jobs("%T"), "CANCELLED");
  root("sdiag >" + folder() + "/sdiag/boundary_after.txt");
  EXPECT_EQ(rpcs_of("alice"), 2);
}

TEST_F(SlowStepsByHand, LaunchSubmitsNothingWithoutItsLock) {
  go_through("open");
  edit("locks/lab.lock", "rep1", "rep9");
  EXPECT_THAT(step("launch"), exits_saying(1, "is locked by"));
  root("mv locks/lab.lock lost");
  EXPECT_THAT(step("launch"), exits_saying(1, "no longer holds"));
  EXPECT_EQ(all_jobs(), "");
  root("chmod 700 locks");
  EXPECT_THAT(step("launch"), exits_saying(0, "is submitted"));
}

TEST_F(SlowStepsByHand, InputsAreHashedBeforeT0AndTheRecordKeepsTheRollTime) {
  timing["roll-time"] = "'07:00'";
  write_campaign();
  edit("c.toml", "[endpoint]", "inputs = ['reads']\n[endpoint]");
  go_through("open");
  const Reply unread = step("launch");
  EXPECT_NE(unread.status, 0);
  EXPECT_THAT(unread.err, HasSubstr("reads"));
  EXPECT_EQ(all_jobs(), "");
  dir.write("reads", "abc");
  ASSERT_THAT(step("launch"), exits_saying(0, "is submitted"));
  ASSERT_THAT(step("watch", {"--follow"}), exits_saying(0, "reached"));
  step("stop");
  ASSERT_THAT(step("close"), exits_saying(0, "complete"));
  EXPECT_THAT(record()["identity"].dump(), HasSubstr(base::sha256("abc")));
  EXPECT_EQ(record()["roll_seconds"], 7 * 3600);
}

TEST_F(SlowStepsByHand, ARefusedSbatchIsNotTriedTwice) {
  top["partition"] = "'absent'";
  write_campaign();
  go_through("open");
  EXPECT_THAT(step("launch"), exits_saying(1, "invalid partition"));
  EXPECT_THAT(step("launch"), exits_saying(1, "a second sbatch would be counted"));
}

TEST_F(SlowStepsByHand, TheObserverFollowsNoLinkAndWaitsOnNoPipeOfTheUsers) {
  go_through("stop");
  dir.write("private", "not the user's");
  const std::string trace = work() + "/trace.txt";
  alice("mv " + trace + " real; ln -s $PWD/private " + trace);
  EXPECT_THAT(step("close"), exits_saying(1, "is a symbolic link"));
  alice("rm " + trace + "; mkfifo " + trace);
  EXPECT_THAT(step("close"), exits_saying(1, "not a regular file"));
  EXPECT_THAT(step("watch"), exits_saying(1, "not a regular file"));
  EXPECT_FALSE(exists(folder() + "/trace.txt"));
  alice("mv real " + trace);
  edit(folder() + "/handoff/started.json", R"("job": ")", R"("job": "7)");
  EXPECT_THAT(step("close"), exits_saying(1, "do not name one job"));
  edit(folder() + "/handoff/started.json", R"("job": "7)", R"("job": ")");
  EXPECT_THAT(step("close"), exits_saying(0, "complete"));

  replicate = 2;
  alice("mkdir elsewhere");
  root("ln -s $PWD/elsewhere work/site/rep2; chown -h alice work/site/rep2");
  EXPECT_THAT(step("open"), exits_saying(1, "link that the benchmark user made"));
  EXPECT_TRUE(std::filesystem::is_empty(dir / "elsewhere"));
  EXPECT_FALSE(locked());
}

class SlowStepsFairShare : public StepsLab {
 public:
  SlowStepsFairShare() { lab_settings["LAB_ACCOUNTING"] = "1"; }
};

TEST_F(SlowStepsFairShare, OpenAndResetFairshareSetRealUsageToZero) {
  const auto usage = [&] { return root("sshare -nP -U -u alice -o RawUsage"); };
  top["reset-fairshare"] = "true";
  write_campaign();
  // Slurm books a job's usage at its end only where limits are enforced.
  root("sed -i s/Enforce=associations/Enforce=limits/ /etc/slurm/slurm.conf");
  lab({"controller", "stop"});
  lab({"controller", "start"});
  alice("srun --exclusive sleep 2");
  ASSERT_TRUE(eventually([&] { return usage() != "0" && queue().empty(); }));
  EXPECT_THAT(as("bob", {"reset-fairshare", "c.toml"}), exits_saying(2, "needs root"));
  const std::string job = alice("sbatch --parsable --hold --wrap true");
  EXPECT_THAT(as("root", {"reset-fairshare", "c.toml"}), exits_saying(1, "still has 1 job"));
  root("scancel " + job);
  plan("sleep 2; row MERGE; row MERGE; exec sleep 600");
  go_through("close");
  EXPECT_THAT(dir.read(folder() + "/fairshare-reset.txt"),
              testing::ContainsRegex("before\n(.*\n)*alice\\|[1-9].*\n(.*\n)*alice\\|0\\|"));
  EXPECT_EQ(rpcs_of("alice"), 1);
  ASSERT_TRUE(eventually([&] { return usage() != "0"; }));
  EXPECT_THAT(as("root", {"reset-fairshare", "c.toml"}), exits_saying(0, "is 0"));
  EXPECT_EQ(usage(), "0");
}

}  // namespace
}  // namespace assay::test

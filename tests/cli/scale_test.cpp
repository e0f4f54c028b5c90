#include <csignal>

#include <boost/crc.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/assay.hpp"
#include "support/fake_nvml.hpp"

// `assay scale` on this machine, with a script for an app.
namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Scale : public AssayTest {
 public:
  Scale() {
    toy("");
    entry("");
  }

  /// Its rank 0 prints a time of about 2 + 6/ranks and an answer, after `more`.
  void toy(const std::string& more) const {
    dir.script("toy", "[ \"$ASSAY_RANK\" = 0 ] || exit 0\ntop=" + dir.path().string() + R"(
[ -e used ] && exit 9; : >used; echo "$2" >>$top/calls; calls=$(wc -l <$top/calls); answer=42
)" + more + R"(
echo "time $((2 + 6 / $2)).00$calls answer $answer")");
  }

  void entry(const std::string& keys, const std::string& tables = "") const {
    dir.write("toy.toml", "schema = 'assay.app/1'\ntitle = 'Toy'\nprogram = 'toy'\n" + keys + R"(
arguments = ["-n", "{{ranks}}", "{{size}}"]
[smoke]
size = "6"
[strong]
size = "12"
[[strong.check]]
name = "answer"
kind = "agrees"
pattern = 'answer (\S+)'
relative = 1e-9
[[constraint]]
value = "size"
multiple-of = "ranks"
why = "the cells must divide"
[merit]
name = "solve"
unit = "s"
pattern = 'time (\S+)'
)" + tables);
  }

  static Words study(const Words& more = {}) {
    return Words{"scale",    "toy.toml", "--exe",      "./toy",   "--mode",
                 "strong",   "--out",    "out",        "--ranks", "2,1",
                 "--health", "off",      "--launcher", "none",    "--allow-oversubscribe"} +
           more;
  }
  Reply scale(const Words& more) const { return assay(study(Words{"--json"} + more)); }

  /// The fifth call waits until it is ended.
  void hang_once() const { toy("[ $calls = 5 ] && { echo $$ >$top/hung; exec sleep 100; }"); }
  void await_hang() const {
    ASSERT_TRUE(eventually([&] { return lines_in("hung") == 1; }));
  }
};

using SlowScale = Scale;

TEST_F(Scale, ARankThatWasEndedEarlyGivesNoElapsedTime) {
  dir.script("toy", "[ $ASSAY_RANK = 1 ] && exec sleep 60; echo harmless; exit 7");
  dir.write("toy.toml",
            "schema = 'assay.app/1'\ntitle = 'Toy'\nprogram = 'toy'\n"
            "excuse = [{ status = 7, pattern = 'harmless' }]\n[strong]\nsize = '1'\n");
  const Reply reply = scale({"--repeats", "2"});
  EXPECT_EQ(reply.status, 1) << reply.out;
  EXPECT_THAT(reply.out + reply.err, HasSubstr("rank 0 exited with status 7"));
}

TEST_F(Scale, ReportsEachPointsEfficiencyInEveryFormat) {
  const Reply reply = scale({"--repeats", "3", "--threshold", "90%"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  const Json result = reply.json();
  const Json two = result["points"][1];
  EXPECT_EQ(result["schema"], "assay.scale/1");
  EXPECT_EQ(two["ranks"], 2);
  EXPECT_NEAR(two["efficiency"].get<double>(), 0.8, 0.002);
  EXPECT_LT(two["low"], two["efficiency"]);
  EXPECT_GT(two["high"], two["efficiency"]);
  EXPECT_EQ(two["check"], "passed");
  EXPECT_EQ(result["points"][0]["check"], "unchecked");
  EXPECT_EQ(result["falls_below_ranks"], 2);
  EXPECT_EQ(lines_in("calls"), 8);

  const auto report = [&](const char* format) {
    return assay({"report", "out", "--format", format});
  };
  EXPECT_EQ(report("json").json(), result);
  EXPECT_THAT(report("text").out, HasSubstr("falls under 90% at 2 ranks"));
  EXPECT_THAT(report("markdown").out, HasSubstr("| efficiency"));
  EXPECT_THAT(report("csv").out, HasSubstr(two["efficiency"].dump()));
  EXPECT_EQ(report("html").out, dir.read("out/report.html"));
  EXPECT_EQ(occurrences(dir.read("out/report.html"), "<svg"), 3);
  EXPECT_THAT(dir.read("out/study-plots/speedup.svg"), HasSubstr("ideal"));
  EXPECT_THAT(dir.read("out/study-plots/efficiency.csv"),
              HasSubstr("\n2," + two["efficiency"].dump()));
}

TEST_F(Scale, RefusesEveryBadPointBeforeAnythingRuns) {
  const Reply reply = assay({"scale", "toy.toml", "--mode", "strong", "--ranks", "1,5,7", "--json",
                             "--exe", "./toy", "--allow-oversubscribe"});
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err, HasSubstr("on 5 ranks"));
  EXPECT_THAT(reply.err, HasSubstr("on 7 ranks"));
  EXPECT_EQ(reply.json()["nearby"], Json({4, 6}));
  EXPECT_FALSE(exists("calls") || exists("assay-results"));
}

TEST_F(Scale, RefusesWhatWouldUndoTheEntry) {
  entry("block-order = true", "[env]\nCELLS = '{{size}}'\n");
  dir.write("input", "");
  for (const auto& [words, complaint] : std::vector<std::pair<Words, std::string>>{
           {{"--", "-n", "3"}, "would override -n"},
           {{"--env", "CELLS=1"}, "--env CELLS would override"},
           {{"--order", "cyclic"}, "one node after another"},
           {{"--", "--deck=input"}, "a folder of its own"},
           {{"--threshold", "0%"}, "--threshold"},
           {{"--repeats", "0"}, "--repeats"}}) {
    const Reply reply = scale(words);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, HasSubstr(complaint));
  }
  EXPECT_FALSE(exists("out"));
}

TEST_F(Scale, ACheckWhoseScriptIsMissingIsRefusedBeforeAnyRun) {
  entry("", "[[check]]\nname = 'energy'\nkind = 'script'\ncommand = ['./verify']\n");
  for (const Reply& reply : {scale({}), compare({"--app", "./toy.toml", "./toy", "./toy"})}) {
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, HasSubstr("the check 'energy' cannot run"));
  }
  EXPECT_FALSE(exists("calls"));
  EXPECT_THAT(assay({"apps", "check", "toy.toml"}).out, HasSubstr("'energy' cannot run"));
  EXPECT_EQ(scale({"--dry-run"}).status, 0);
}

TEST_F(Scale, AMissingBuildIsRefusedWithAFlagThatThisCommandHas) {
  const Reply reply = assay({"scale", "toy.toml", "--exe", "./absent"});
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err, HasSubstr("absent' of toy is not there"));
  EXPECT_THAT(reply.err, HasSubstr("name your build with --exe"));
}

TEST_F(Scale, RanksThatLoadNoMpiAreSuspectedOfBeingReplicas) {
  ASSERT_EQ(scale({"--repeats", "1"}).status, 0);
  EXPECT_THAT(assay({"report", "out"}).out, HasSubstr("at 2 ranks: no rank was seen to load"));
}

TEST_F(Scale, AnMpiProgramThatIsTimedFromOutsideIsWarnedOfItsStartUp) {
  const std::string allreduce = ASSAY_BUILD_DIR "/examples/allreduce";
  if (!base::find_program(allreduce)) GTEST_SKIP() << "the MPI example is not built";
  dir.write("bare.toml",
            "schema = 'assay.app/1'\nprogram = 'allreduce'\narguments = ['single']\n[strong]\n");
  const Reply reply = assay({"scale", "bare.toml", "--exe", allreduce, "--mode", "strong",
                             "--ranks", "2", "--repeats", "1", "--json", "--allow-oversubscribe"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.json()["warnings"].dump(), HasSubstr("includes MPI's start-up"));
  EXPECT_THAT(reply.out, Not(HasSubstr("replicas")));
}

TEST_F(Scale, AnAnswerThatDiffersFromTheSmallestRunsIsNeverADataPoint) {
  toy("[ $2 = 2 ] && [ $(grep -c 2 $top/calls) = 2 ] && answer=41");
  const Reply reply = scale({"--repeats", "3", "--warmup", "0"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("wrong answer on 2 ranks"));
  const Json points = reply.json()["points"];
  EXPECT_EQ(points[0]["runs"], 3);
  EXPECT_EQ(points[1]["check"], "wrong");
  EXPECT_EQ(points[1]["value"], nullptr);
  EXPECT_EQ(scale({"--repeats", "3"}).status, 1);
  EXPECT_EQ(lines_in("calls"), 5);
}

TEST_F(Scale, APointThatFailsLeavesTheOthersTheirRunsAndIsTriedAgainOnResume) {
  toy("[ $2 = 2 ] && [ ! -e $top/mended ] && { echo out of memory; exit 3; }");
  const Reply reply = scale({"--repeats", "2"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("out of memory"));
  EXPECT_EQ(reply.json()["points"][0]["runs"], 2);
  EXPECT_EQ(reply.json()["points"][1]["check"], "failed");
  dir.write("mended", "");
  const Json resumed = scale({"--repeats", "2"}).json();
  EXPECT_EQ(resumed["points"][1]["runs"], 2);
  EXPECT_EQ(resumed["points"][1]["failures"], 2);
}

TEST_F(Scale, StagesRunOnTheSameRanksInTheRunsFolder) {
  dir.script("prepare", "echo $ASSAY_RANK >>prepared");
  entry("", "[[before]]\nprogram = '{{entry_dir}}/prepare'\n");
  toy("[ $(wc -l <prepared) = $2 ] || exit 4");
  const Reply reply = scale({"--repeats", "1", "--warmup", "0"});
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(lines_in("out/1n-2r/run-1/prepared"), 2);
}

TEST_F(Scale, ResumeAfterAKillKeepsEveryFinishedRun) {
  hang_once();
  const Words words = study({"--repeats", "3", "--json", "--warmup", "0"});
  Background first(command(words), dir / "first");
  await_hang();
  const Json before = assay({"report", "out", "--json"}).json();
  first.end(SIGKILL);
  EXPECT_TRUE(eventually([&] { return living("hung").empty(); }));
  EXPECT_EQ(assay({"status", "out", "--json"}).json()["state"], "dead");
  const Json after = assay(words).json();
  EXPECT_EQ(lines_in("calls"), 7);
  for (const std::size_t point : {0, 1}) {
    EXPECT_EQ(after["points"][point]["runs"], 3);
    EXPECT_EQ(after["points"][point]["values"][1], before["points"][point]["values"][1]);
  }
  EXPECT_EQ(assay({"status", "out", "--json"}).json()["state"], "finished");
}

TEST_F(Scale, ADetachedStudyIsWatchedAndStopped) {
  hang_once();
  ASSERT_EQ(scale({"--detach", "--warmup", "0"}).status, 0);
  await_hang();
  EXPECT_THAT(assay({"status", "out"}).out, HasSubstr("2 of 5 runs"));
  EXPECT_THAT(scale({}).err, HasSubstr("out"));
  const Json stopped = assay({"stop", "out", "--json"}).json();
  EXPECT_EQ(stopped["state"], "stopped");
  EXPECT_EQ(stopped["points"][1]["runs"], 2);
  EXPECT_EQ(stopped["points"][1]["failures"], 0);
  EXPECT_TRUE(living("hung").empty());
}

TEST_F(Scale, MoreRepeatsExtendAStudyAndAChangeMovesItAside) {
  ASSERT_EQ(scale({"--repeats", "1", "--warmup", "0"}).status, 0);
  EXPECT_THAT(scale({"--repeats", "1"}).err, HasSubstr("nothing ran"));
  EXPECT_EQ(scale({"--repeats", "2", "--warmup", "0"}).json()["points"][0]["runs"], 2);
  EXPECT_EQ(lines_in("calls"), 4);
  toy("true");
  EXPECT_THAT(scale({"--repeats", "1"}).err, HasSubstr("toy has changed"));
  EXPECT_THAT(scale({"--repeats", "1", "--size", "24"}).err, HasSubstr("--size was not set"));
  EXPECT_EQ(assay({"report", "out.old-1", "--json"}).json()["points"][0]["runs"], 2);
  EXPECT_TRUE(exists("out.old-1/study-plots/merit.svg") && exists("out.old-1/1n-1r/run-2/used"));
}

TEST_F(Scale, AJournalThatLacksOneOfItsPointsIsMovedAsideAndNotResumed) {
  ASSERT_EQ(scale({"--repeats", "1", "--warmup", "0"}).status, 0);
  const std::string journal = dir.read("out/journal.jsonl");
  Json header = Json::parse(journal.substr(0, journal.find('\n')));
  header.erase("crc");
  header["scales"].erase(1);
  std::string body = header.dump();
  body.pop_back();
  boost::crc_32_type crc;
  crc.process_bytes(body.data(), body.size());
  dir.write("out/journal.jsonl", body + fmt::format(",\"crc\":\"{:08x}\"}}\n", crc.checksum()));

  const Reply again = scale({"--repeats", "1", "--warmup", "0"});
  EXPECT_THAT(again.err, HasSubstr("its journal has other arms or scales"));
  EXPECT_EQ(again.json()["points"][1]["runs"], 1);
  EXPECT_TRUE(exists("out.old-1/journal.jsonl"));
}

TEST_F(Scale, RecordsTheActiveFingerprintsAndAResumeNoticesAChange) {
  const auto install = [&](const std::string& tag) {
    const Reply built = assay({"deps", "build", "lib", "--backend", "cpu", "--tag", tag,
                               "--rebuild", "touch \"$DEP_PREFIX/lib.a\""});
    ASSERT_EQ(built.status, 0) << built.err;
  };
  install("v1");
  const Json first = scale({"--repeats", "1", "--warmup", "0"}).json();
  EXPECT_THAT(first["installs"].dump(), HasSubstr("tag=v1"));
  install("v2");
  const Reply resumed = scale({"--repeats", "2", "--warmup", "0"});
  EXPECT_THAT(resumed.err, HasSubstr("tag: was v1, is now v2"));
  EXPECT_EQ(lines_in("calls"), 6);
}

TEST_F(Scale, AChangeToWhatTheProgramReadsStartsAnew) {
  toy(". $top/part; : $LEVEL");
  dir.write("part", ": 1");
  ASSERT_EQ(scale({"--repeats", "1"}).status, 0);
  variables["SLURM_ARRAY_TASK_ID"] = "4";
  EXPECT_THAT(scale({"--repeats", "2"}).err, HasSubstr("resuming"));
  dir.write("part", ": 2");
  EXPECT_THAT(scale({"--repeats", "1"}).err, HasSubstr("/part has changed"));
  variables["LEVEL"] = "2";
  EXPECT_THAT(scale({"--repeats", "1"}).err, HasSubstr("the variable LEVEL has changed"));
}

TEST_F(Scale, AProgramThatIsRebuiltDuringAStudyEndsIt) {
  toy("[ $calls = 2 ] && echo '# rebuilt' >>$top/toy");
  const Reply reply = scale({"--warmup", "0"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("changed during"));
  EXPECT_EQ(journal_records("run"), 1);
}

TEST_F(SlowScale, ARunThatHangsFailsWithItsStacks) {
  toy("[ $2 = 2 ] && exec sleep 100");
  const Reply reply = scale({"--repeats", "1", "--timeout", "1s", "--fail-max", "1"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.json()["points"][1]["why"].get<std::string>(), HasSubstr("timed out"));
  EXPECT_TRUE(exists("out/1n-2r/warm-up-1.stacks.txt"));
}

TEST_F(Scale, ABudgetThatIsSpentLeavesTheStudyToResume) {
  toy("sleep 0.2");
  const Reply reply = scale({"--budget", "0.00005"});
  EXPECT_EQ(reply.status, 4);
  EXPECT_THAT(reply.err, HasSubstr("buys no further run"));
  EXPECT_EQ(assay({"status", "out", "--json"}).json()["state"], "stopped");
}

TEST_F(Scale, ASmokeTestThatChecksNothingSaysSo) {
  const Reply reply = assay({"scale", "toy.toml", "--exe", "./toy", "--health", "off"});
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.out, HasSubstr("nothing proved its answer"));
  EXPECT_THAT(reply.err, HasSubstr("binding: "));
  EXPECT_EQ(lines_in("calls"), 1);
}

TEST_F(SlowScale, RanksThatShareAGpuEndTheStudyBeforeAnyMeasuredRun) {
  const FakeNvml gpus(2);
  variables = gpus.variables();
  dir.write("gpu.toml", "schema = 'assay.app/1'\ntitle = 'GPU'\nprogram = '" + fake_gpu_program +
                            "'\n[strong]\n");
  const Words words{
      "scale", "gpu.toml", "--mode",     "strong", "--gpus",   "2",   "--repeats",
      "1",     "--json",   "--launcher", "none",   "--health", "off", "--allow-oversubscribe"};
  const Reply bound = assay(words);
  ASSERT_EQ(bound.status, 0) << bound.err;
  EXPECT_THAT(bound.json()["points"][0]["audit"].get<std::string>(), HasSubstr("2 of 2 ranks"));
  const Reply shared = assay(words + Words{"--", "--ignore-binding"});
  EXPECT_EQ(shared.status, 14) << shared.err;
  EXPECT_EQ(shared.json()["points"][0]["runs"], 0);
}

TEST_F(Scale, ASecretReachesTheProgramAndNoResult) {
  toy("[ ${#API_TOKEN} = 8 ] || exit 5");
  const Reply reply = scale({"--repeats", "1", "--env", "API_TOKEN=hunter22"});
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.out + reply.err + dir.read("out/journal.jsonl"), Not(HasSubstr("hunter22")));
}

TEST_F(Scale, ADryRunNeedsNoProgramAndFollowsTheEntrysGpuBinding) {
  const Words words{"scale", "toy.toml", "--mode", "strong",    "--size",
                    "80",    "--gpus",   "1,8,80", "--dry-run", "--json"};
  const Reply reply = assay(words);
  ASSERT_EQ(reply.status, 0) << reply.err;
  const Json largest = reply.json()["points"][2];
  EXPECT_EQ(largest["resources"], "hypothetical");
  EXPECT_THAT(largest["command"].get<std::string>(), HasSubstr("toy -n 80 80"));
  EXPECT_THAT(reply.out, Not(HasSubstr("all-gpus")));
  entry("gpu-binding = 'local-rank'");
  EXPECT_THAT(assay(words).out, HasSubstr("all-gpus"));
  EXPECT_EQ(assay(words + Words{"--gpu-bind", "one"}).status, 2);
  EXPECT_FALSE(exists("assay-results"));
}

TEST_F(Scale, ADryRunsLinesWorkWhenPasted) {
  const Reply pasted = shell("set -e\n" + assay(study({"--dry-run"})).out);
  EXPECT_EQ(pasted.status, 0) << pasted.err;
  EXPECT_EQ(pasted.out, "time 8.001 answer 42\ntime 5.002 answer 42\n");
}

TEST_F(Scale, AJournalOfTheFirstVersionStillOpens) {
  const Json result =
      assay({"report", "--json", ASSAY_SOURCE_DIR "/tests/data/frozen/study-journal-1"}).json();
  EXPECT_EQ(result["app"], "lammps");
  EXPECT_EQ(result["points"][1]["check"], "passed");
  EXPECT_NEAR(result["points"][1]["efficiency"].get<double>(), 0.1279506, 1e-6);
}

}  // namespace
}  // namespace assay::test

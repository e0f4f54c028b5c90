#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string toy_app = R"(schema = "assay.app/1"
title = "A toy"
program = "toy"
arguments = ["-n", "{{size}}"]
set = { word = "plain" }
decks = { deck = "{{word}}" }
merit = { name = "rate", unit = "zones/s", kind = "rate", pattern = 'rate (\S+)' }
strong = { size = "4" }
excuse = [{ status = 7, pattern = "harmless" }]

[[constraint]]
value = "size"
multiple-of = "ranks"
why = "the zones must divide"

[[check]]
name = "verdict"
kind = "never"
pattern = "BROKEN"

[[check]]
name = "answer"
kind = "agrees"
pattern = 'answer (\S+)'
)";

class CompareApp : public AssayTest {
 public:
  CompareApp() {
    dir.write("toy.toml", toy_app);
    build("old", "echo rate 10 answer $2");
    build("new", "echo rate 20 answer $2");
  }

  // It fails in a folder that another run has used.
  void build(const std::string& name, const std::string& body) const {
    dir.script(name, "mkdir used || exit 9\necho " + name + " $(cat deck) \"$@\" >> " +
                         (dir / "calls").string() + "\n" + body);
  }
  Reply builds(const Words& words = {}) const {
    return compare(Words{"--app", "./toy.toml", "./old", "./new"} + words);
  }
  std::string stored_verdict() const {
    return assay({"report", "out", "--format", "json"}).primary().at("verdict");
  }
};

TEST_F(CompareApp, BuildsRunTheProblemInPrivateFoldersAndAreJudgedByItsMerit) {
  const Reply reply = builds({"--size", "6", "--set", "word=fancy"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.primary()["metric"], "rate");
  EXPECT_EQ(reply.primary()["verdict"], "better");
  EXPECT_NEAR(reply.primary()["ratio"].get<double>(), 2, 1e-9);
  EXPECT_THAT(dir.read("calls"), HasSubstr("new fancy -n 6\n"));
  EXPECT_EQ(dir.read("out/1n-1r/runs/b/pair-1/assay-output.txt"), "rate 20 answer 6\n");
  EXPECT_THAT(reply.err, Not(HasSubstr("unchecked")));
}

TEST_F(CompareApp, AChangeToWhatABuildReadsStartsAnew) {
  build("new", ". " + dir.write("part", "echo rate 20 answer $2").string());
  builds({"--max-pairs", "1"});
  EXPECT_THAT(builds({"--max-pairs", "2"}).err, HasSubstr("resuming"));
  dir.write("part", "echo rate 5 answer $2");
  EXPECT_THAT(builds({"--max-pairs", "3"}).err, HasSubstr("/part has changed"));
}

TEST_F(CompareApp, AWrongAnswerIsAFailedRunHoweverFast) {
  build("new", "echo rate 999 answer $2 BROKEN");
  const Reply reply = builds();
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("b failed in the warm-up: wrong answer: verdict"));
  EXPECT_EQ(journal_records("pair"), 0);
}

TEST_F(CompareApp, BuildsThatDisagreeGetNoVerdict) {
  build("new", "echo rate 20 answer 5");
  const Reply reply = builds({"--warmup", "0", "--fail-max", "1000"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.json()["message"].get<std::string>(), HasSubstr("the answers disagree"));
  EXPECT_EQ(journal_records("pair"), 0);
}

TEST_F(CompareApp, OneLateDisagreementWithdrawsTheVerdictAndOutlastsAResume) {
  build("new", "case $PWD in */pair-20) echo rate 20 answer 5;; *) echo rate 20 answer $2;; esac");
  EXPECT_EQ(builds({"--min-pairs", "25"}).status, 1);
  EXPECT_EQ(journal_records("pair"), 19);
  EXPECT_EQ(stored_verdict(), "undecided");
  const std::size_t calls = lines_in("calls");
  const Reply again = builds({"--min-pairs", "25"});
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.json()["message"].get<std::string>(), HasSubstr("b/pair-20"));
  EXPECT_EQ(lines_in("calls"), calls);
  EXPECT_EQ(stored_verdict(), "undecided");
  EXPECT_NE(builds().status, 0);
  EXPECT_EQ(stored_verdict(), "undecided");
  EXPECT_EQ(builds({"--fresh"}).primary()["verdict"], "better");
}

TEST_F(CompareApp, OnlyAnExcusedStatusCounts) {
  build("new", "echo rate 20 answer $2 harmless; exit 7");
  EXPECT_EQ(builds().primary()["verdict"], "better");
  build("new", "echo rate 20 answer $2; exit 7");
  EXPECT_THAT(builds().err, HasSubstr("exited with status 7"));
}

TEST_F(CompareApp, ItResumesUnlessTheProblemOrTheEntryHasChanged) {
  builds({"--max-pairs", "2"});
  EXPECT_THAT(builds({"--max-pairs", "3"}).err, HasSubstr("which holds 2 pairs"));
  EXPECT_TRUE(exists("out/1n-1r/runs/a/warm-up.2/used"));
  const Words larger{"--max-pairs", "2", "--size", "8"};
  EXPECT_THAT(builds(larger).err, HasSubstr("--size was not set, and is now 8"));
  dir.write("toy.toml", toy_app + "absolute = 1\n");
  EXPECT_THAT(builds(larger).err, testing::ContainsRegex("has changed:\n.*toy.toml"));
}

TEST_F(CompareApp, TheStoredFileIsTheSameExperiment) {
  builds({"--pairs", "2", "--size", "6", "--set", "word=fancy"});
  EXPECT_THAT(compare({"-f", "out/experiment.toml"}).err, HasSubstr("nothing ran"));
}

TEST_F(CompareApp, AnEarlierStageSharesTheRunsFolderAndCanFailIt) {
  dir.write("toy.toml", toy_app + "[[before]]\nprogram = './first'\n");
  dir.script("first", "echo rate 30 > handed");
  build("new", "echo $(cat handed) answer $2");
  EXPECT_NEAR(builds().primary()["ratio"].get<double>(), 3, 1e-9);
  dir.script("first", "exit 4");
  EXPECT_THAT(builds().err, HasSubstr("exited with status 4"));
}

TEST_F(CompareApp, AnUncheckedComparisonSaysSo) {
  dir.write("toy.toml", toy_app + "proves = false\n");
  builds({"--pairs", "2"});
  EXPECT_THAT(assay({"report", "out"}).out, HasSubstr("b is unchecked"));
}

TEST_F(CompareApp, ADryRunCanBePasted) {
  const Reply dry = assay({"compare", "--dry-run", "--app", "./toy.toml", "./old", "./new -x"});
  EXPECT_FALSE(exists("assay-results"));
  EXPECT_EQ(shell(dry.out).out, "rate 10 answer 4\nrate 20 answer 4\n") << dry.out << dry.err;
  EXPECT_EQ(dir.read("calls"), "old plain -n 4\nnew plain -n 4 -x\n");
}

TEST_F(CompareApp, WhatWouldSpoilTheProblemIsRefusedBeforeAnyRun) {
  const auto refusal = [&](const Words& words) {
    const Reply reply = assay(Words{"compare"} + words);
    return std::to_string(reply.status) + reply.err;
  };
  const auto says = [](const char* text) {
    return AllOf(testing::StartsWith("2"), HasSubstr(text));
  };
  const Words app{"--app", "./toy.toml", "./old"};
  EXPECT_THAT(refusal(app + Words{"./new -n 2"}), says("would override -n"));
  EXPECT_THAT(refusal(app + Words{"./new | cat"}), says("needs a shell"));
  EXPECT_THAT(refusal(app + Words{"./new", "--ranks", "2", "--size", "3", "--allow-oversubscribe"}),
              says("the zones must divide"));
  EXPECT_THAT(refusal(app + Words{"./new", "--mode", "weak"}), says("has no weak mode"));
  EXPECT_THAT(refusal({"./old", "./new", "--size", "3"}), says("name one with --app"));
  EXPECT_THAT(refusal(app + Words{"./new toy.toml"}), says("each run has a folder of its own"));
  EXPECT_THAT(refusal({"--app", "minibude", "./old", "./new"}), says("which is not there"));
  EXPECT_FALSE(exists("calls"));
}

TEST_F(CompareApp, BuildsOfAShardedAppAreComparedByTheirReducedAnswers) {
  const std::string collatz = ASSAY_BUILD_DIR "/examples/collatz";
  dir.script("short", "'" + collatz + "' \"$@\" | sed 's/^longest .*/longest 1/'");
  const std::string entry = ASSAY_SOURCE_DIR "/examples/collatz/collatz.toml";
  const Words words{"--app",      entry,     "--size",
                    "1000",       "--ranks", "2",
                    "--pairs",    "1",       "--allow-oversubscribe",
                    "--launcher", "none",    collatz};
  const Reply same = compare(words + Words{collatz});
  ASSERT_EQ(same.status, 0) << same.err;
  EXPECT_EQ(same.primary()["metric"], "compute time");
  EXPECT_THAT(compare(words + Words{"./short"}).err,
              HasSubstr("longest: 1 is more than 0 from the 178"));
}

}  // namespace
}  // namespace assay::test

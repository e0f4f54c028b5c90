#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

class BadInput : public AssayTest {
 public:
  void expect_refusal(const Words& words, int status, const Words& parts) const {
    const Reply reply = compare(words);
    EXPECT_EQ(reply.status, status) << reply.err;
    EXPECT_EQ(reply.json()["schema"], "assay.error/1");
    EXPECT_EQ(reply.json()["exit"], status);
    EXPECT_NE(reply.json()["fix"], "");
    for (const std::string& part : parts) EXPECT_THAT(reply.err, HasSubstr(part));
    EXPECT_EQ(journal_records("pair"), 0);
  }
};

TEST_F(BadInput, AMissingProgramStopsBeforeAnyFolderIsMade) {
  expect_refusal({"true", "./nothing --fast"}, 2, {"b: ", "'./nothing' was not found"});
  dir.write("plain", "#!/bin/sh\n");
  expect_refusal({"./plain", "true"}, 2, {"chmod +x"});
  EXPECT_FALSE(exists("out"));
}

TEST_F(BadInput, AProgramThatTheShellCannotFindStopsInTheWarmUp) {
  expect_refusal({"true", "true && no-such-program"}, 2, {"warm-up", "no-such-program: not found"});
}

TEST_F(BadInput, APatternThatNeverMatchesShowsTheLastLines) {
  expect_refusal(printed({"echo t=1", "echo took 5"}), 2,
                 {"matches no line", "| took 5", "b.log:"});
  expect_refusal(printed({"--warmup", "0", "echo t=1", "echo took 5"}), 2, {"matches no line"});
  expect_refusal({"--require", "PASSED", "echo PASSED", "echo FAILED"}, 2, {"PASSED", "| FAILED"});
  expect_refusal({"--metric", "t=(", "true", "true"}, 2, {"("});
}

TEST_F(BadInput, AWrongSampleCountIsNamed) {
  expect_refusal(printed({"--expect", "2", "echo t=1", "echo t=1"}), 2,
                 {"found 1 sample of t, but expected 2"});
}

TEST_F(BadInput, ZeroAndNegativeValuesAreRefusedWithTheirLine) {
  expect_refusal(printed({"echo t=1", "echo hello; echo t=0"}), 2, {"b.log:3", "| t=0"});
  expect_refusal({"--metric", "t=t=-?([0-9.]+)", "echo t=-2.5", "echo t=1"}, 2, {"| t=-2.5"});
}

TEST_F(BadInput, AnEmptyValueNeverTakesTheNextWord) {
  const Words arms{"echo 1", "echo 2", "echo 3"};
  EXPECT_EQ(assay(Words{"compare", "--dry-run", "--setup="} + arms).out,
            "echo 1\necho 2\necho 3\n");
  expect_refusal(Words{"--job="} + arms, 2, {"--job: '' is no job id"});
  EXPECT_EQ(assay(Words{"compare", "--dry-run="} + arms).out, "echo 1\necho 2\necho 3\n");
  expect_refusal(Words{"--seed", "--"} + arms, 2, {"--seed lacks its value"});
  expect_refusal({"-f=absent.toml"}, 2, {"cannot open absent.toml"});
}

TEST_F(BadInput, AJobOfSlurmsFormIsSlurmsWhereThereIsFluxToo) {
  dir.script("flux", "exit 1");
  variables["PATH"] = dir.path();
  for (const char* job : {"4412", "4412_3", "4412+1"}) {
    expect_refusal({"--job", job, "--retry-for", "1s", "/bin/true", "/bin/true"}, 2,
                   {"--cluster slurm needs srun"});
  }
}

TEST_F(BadInput, TheOverviewNamesTheVersionFlag) {
  EXPECT_THAT(assay({"--help"}).out, HasSubstr("assay --version"));
  EXPECT_THAT(assay({"--version"}).out, testing::StartsWith("assay "));
}

TEST_F(BadInput, AMisspeltKeyOrFlagSuggestsTheNearest) {
  dir.write("run.toml", "warmup = 1\nmax-piars = 3\n");
  expect_refusal({"-f", "run.toml"}, 2, {"run.toml:2", "did you mean max-pairs?"});
  dir.write("run.toml", "[[arm]]\ncomand = 'true'\n");
  expect_refusal({"-f", "run.toml"}, 2, {"run.toml:2", "did you mean command?"});
  dir.write("run.toml", "[[arm]]\ncommand = 'true'\nmargin = '1%'\n");
  expect_refusal({"-f", "run.toml"}, 2, {"run.toml:3", "above the first [[arm]]"});
  dir.write("run.toml", "metric = \"t=(\\S+)\"\n");
  expect_refusal({"-f", "run.toml"}, 2, {"run.toml:1", "single quotes"});
  expect_refusal({"--margn", "1%", "true", "true"}, 2, {"did you mean --margin?"});
}

TEST_F(BadInput, ValuesNeedTheirUnitsAndMustAgree) {
  expect_refusal({"--margin", "2", "true", "true"}, 2, {"--margin", "2%"});
  expect_refusal({"--timeout", "5", "true", "true"}, 2, {"--timeout", "90s"});
  expect_refusal({"--pairs", "9", "--precision", "1%", "true", "true"}, 2, {"cannot go with"});
  expect_refusal({"--names", "x,y,z", "true", "true"}, 2, {"3 names, for 2 arms"});
  expect_refusal({"--names", "x,../y", "true", "true"}, 2, {"cannot name an arm"});
  for (const char* variable : {"1X=2", "A-B=2", "=2"})
    expect_refusal({"--env", variable, "true", "true"}, 2, {"cannot name a variable"});
  expect_refusal({"--higher-is-better", "wal", "true", "true"}, 2, {"did you mean wall?"});
  expect_refusal({"--pairs", "3", "--fail-if", "regression", "true", "true"}, 2,
                 {"could never trip"});
  expect_refusal({"--nodes", "2", "--cluster", "local", "true", "true"}, 12, {"--cluster slurm"});
  expect_refusal({"--nodes", "4", "--ranks", "3", "true", "true"}, 2, {"evenly"});
  expect_refusal({"--job", "", "true", "true"}, 2, {"is no job id"});
  expect_refusal({"true"}, 2, {"two commands"});
}

TEST_F(BadInput, AFolderThatCannotBeWrittenOrIsSomeoneElsesIsRefused) {
  dir.write("file", "");
  expect_refusal({"--out", "file/results", "true", "true"}, 2, {"file/results"});
  dir.write("out/report.html", "mine");
  expect_refusal({"true", "true"}, 2, {"report.html"});
  EXPECT_EQ(dir.read("out/report.html"), "mine");
}

TEST_F(BadInput, AFailingSetupOrHookStopsWithItsOutput) {
  expect_refusal({"--setup", "echo no such module; false", "true", "true"}, 1,
                 {"| no such module"});
  expect_refusal({"--prepare", "echo no space; false", "true", "true"}, 1,
                 {"--prepare", "| no space"});
}

TEST_F(BadInput, MoreRanksThanCoresIsExit12BeforeAnyScaleRuns) {
  expect_refusal({"--ranks", "1,100000", "--launcher", "none", "true", "true"}, 12,
                 {"100000 ranks need 100000 cores"});
  EXPECT_FALSE(exists("out"));
}

TEST_F(BadInput, FiveFailuresInARowEndWithNoVerdict) {
  dir.script("wears-out",
             "echo >>runs; echo t=1; test $(wc -l <runs) -le 4 || { echo broke; exit 7; }");
  const Reply reply = compare(printed({"echo t=0.5", "./wears-out"}));
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("b failed 5 times in a row"));
  EXPECT_THAT(reply.err, HasSubstr("| broke"));
  const Json stored = assay({"report", "out", "--json"}).primary();
  EXPECT_EQ(stored["pairs"], 8);
  EXPECT_EQ(stored["verdict"], "undecided");
  EXPECT_EQ(stored["stopped"], "failures");

  // Eight pairs against b would be a verdict, were its failures forgotten.
  EXPECT_EQ(compare(printed({"echo t=0.5", "./wears-out"})).status, 1);
  EXPECT_EQ(assay({"report", "out", "--json"}).primary()["verdict"], "undecided");
  dir.write("runs", "");
  EXPECT_EQ(compare(printed({"echo t=0.5", "./wears-out"})).primary()["failures"]["b"], 5);
}

TEST_F(BadInput, AnArmWithNoGoodRunIsNoSuccessHoweverFewThePairs) {
  const Reply reply = compare({"--pairs", "2", "--warmup", "0", "true", "false"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("every measured run of b failed"));
}

TEST_F(BadInput, AnArmThatNeverWorksGivesUpInTheWarmUp) {
  expect_refusal({"true", "echo >>runs; exit 3"}, 1, {"5 times in a row", "status 3"});
  EXPECT_EQ(lines_in("runs"), 5);
}

}  // namespace
}  // namespace assay::test

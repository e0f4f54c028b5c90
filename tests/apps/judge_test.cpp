#include "apps/judge/judge.hpp"

#include <sys/stat.h>

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "apps/judge/reading.hpp"
#include "support/temp_dir.hpp"

namespace assay::apps {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Judge : public testing::Test {
 public:
  test::TempDir dir;
  JudgeRules rules;

  Evidence printed(const std::string& output, int status = 0) const {
    return {dir.path(), dir.write("output", output), 2.5, status};
  }
  static std::string shown(const Judgement& run) {
    EXPECT_EQ(run.value.has_value(),
              run.state == CheckState::passed || run.state == CheckState::unchecked);
    return std::string(check_state_names.at(static_cast<std::size_t>(run.state))) + ": " + run.why;
  }
  std::string verdict(const std::string& output, int status = 0) const {
    return shown(judge(rules, printed(output, status)));
  }
  std::optional<double> merit(const std::string& pattern, const std::string& output,
                              Pick pick = Pick::only) {
    rules.merit = Source{pattern, "", pick};
    return judge(rules, printed(output)).value;
  }
  Check& add(CheckKind kind, const std::string& pattern, Pick pick = Pick::only) {
    return rules.checks.emplace_back(Check{.kind = kind,
                                           .name = "c" + std::to_string(rules.checks.size()),
                                           .source = {pattern, "", pick}});
  }
};

TEST_F(Judge, ARunWithNoCheckIsUncheckedAndRatedByItsElapsedTime) {
  EXPECT_EQ(verdict(""), "unchecked: nothing proved its answer");
  EXPECT_EQ(judge(rules, printed("")).value, 2.5);
  EXPECT_EQ(judge(rules, {dir.path(), dir / "output", 0}).state, CheckState::failed);
}

TEST_F(Judge, ReadsTheWholeNumberHoweverItIsPrinted) {
  EXPECT_EQ(merit(R"(t (\S+))", "t 103,075\n"), 103075);
  EXPECT_EQ(merit(R"(t (\d+))", "t 103,075\n"), 103075);
  EXPECT_EQ(merit(R"(t ([\d.]+))", "t 1.5e-3\n"), 1.5e-3);
  EXPECT_EQ(merit(R"(t (\S+))", "t 0.396s\n"), 0.396);
  EXPECT_EQ(merit(R"(t (\S+))", "t 2.5(s)\n"), 2.5);
  EXPECT_EQ(merit(R"(t (\S+)ms)", "t 950ms\n"), 950);
  EXPECT_EQ(merit(R"(t (\d+(\.\d+)?))", "t 1.25\n"), 1.25);
  EXPECT_EQ(merit(R"(^t (\S+)$)", "x\r\n\x1b[1mt 1.0D+01\x1b[0m\r\n"), 10);
  EXPECT_EQ(merit(R"(a (\S+)|b (\S+))", "b 4\n"), 4);
}

TEST_F(Judge, RefusesAMeritThatIsNotOnePositiveNumber) {
  for (const char* output :
       {"", "t nan\n", "t -nan\n", "t inf\n", "t 0\n", "t -1\n", "t 1e999\n", "t 950ms\n",
        "t 1.5e\n", "t 1,5\n", "t 1\nt 1\n", "t 1 t 2\n", "t 12"}) {
    EXPECT_EQ(merit(R"(t (\S+))", output), std::nullopt) << output;
    EXPECT_EQ(merit(R"(t ([\d.]+))", output), std::nullopt) << output;
  }
  EXPECT_EQ(merit(R"(t (\S+))", "t 1\nt 2\n", Pick::all), std::nullopt);
}

TEST_F(Judge, PicksTheFirstOrTheLastMatch) {
  EXPECT_EQ(merit(R"(t (\S+))", "t 1\nt 2\nt 3\n", Pick::first), 1);
  EXPECT_EQ(merit(R"(t (\S+))", "t 1\nt 2\nt 3\n", Pick::last), 3);
}

TEST_F(Judge, AnEarlierNumberNeverStandsInForALastOneThatIsNanOrCut) {
  for (const char* last : {"t nan\n", "t -NaN\n", "t Infinity\n", "t ******\n", "t 2.5"}) {
    EXPECT_EQ(merit(R"(t (\d+\.\d+))", std::string("t 1.5\n") + last, Pick::last), std::nullopt);
  }
  EXPECT_EQ(merit(R"(t (\d+\.\d+))", "t 1.5\nlimit: inf\n", Pick::last), 1.5);
}

TEST_F(Judge, EachGroupIsANumberEvenBetweenCommas) {
  EXPECT_THAT(read_numbers({R"((\d+),(\d+),(\d+))"}, printed("1,200,300\n")).numbers,
              ElementsAre(1, 200, 300));
  EXPECT_THAT(read_numbers({R"(v (\S+) (\S+))", "", Pick::all}, printed("v -1 0\nv 3 4\n")).numbers,
              ElementsAre(-1, 0, 3, 4));
}

TEST_F(Judge, FindsALineAcrossPiecesOfALargeOutputAndNamesItsNumber) {
  const std::string filler((1 << 20) - 4, '\n');
  EXPECT_EQ(merit(R"(^t (\S+))", filler + "t 12345\n" + filler), 12345);
  EXPECT_THAT(verdict(filler + "t 12345\n" + filler + "t 2\n"),
              HasSubstr("line 2097146 of the output"));
  EXPECT_THAT(verdict("t 1\n" + std::string(output_line_limit + (2 << 20), 'x')),
              HasSubstr("longer than 16 MiB"));
}

TEST_F(Judge, AVerdictMustBeThereOnce) {
  add(CheckKind::says, "^PASSED");
  EXPECT_EQ(verdict("PASSED\n"), "passed: c0");
  EXPECT_EQ(verdict("NOT PASSED\n"), "wrong: c0: no line of the output matches '^PASSED'");
  EXPECT_THAT(verdict("PASSED\nPASSED\n"), StartsWith("failed: c0: line 2"));
  EXPECT_EQ(verdict("PASSED\n", 139), "failed: it exited with status 139");
  EXPECT_EQ(verdict("", 139), "failed: it exited with status 139");
  rules.checks[0].source.pick = Pick::all;
  EXPECT_EQ(verdict("PASSED\nPASSED\n"), "passed: c0");
}

TEST_F(Judge, ALastLineOrAnAbsentErrorProvesNothing) {
  add(CheckKind::says, "^END").proves = false;
  add(CheckKind::never, "INVALID");
  EXPECT_THAT(verdict("END\n"), StartsWith("unchecked"));
  EXPECT_THAT(verdict("EN"), StartsWith("failed: c0"));
  EXPECT_EQ(verdict("\nINVALID\n", 1), "wrong: c1: line 2 of the output: 'INVALID'");
}

TEST_F(Judge, ABoundHoldsForEveryPickedNumberAndNeverForNan) {
  Check& check = add(CheckKind::bound, R"(r ([-\d.]+))", Pick::all);
  check.least = -1;
  check.most = 1;
  EXPECT_EQ(verdict("r -1\nr 0\nr 1\n"), "passed: c0");
  EXPECT_EQ(verdict("r 0\nr 1.5\nr 0\n"), "wrong: c0: 1.5 is over 1");
  EXPECT_EQ(verdict("r -2\n"), "wrong: c0: -2 is under -1");
  EXPECT_THAT(verdict("r 0\nr nan\nr 0\n"), StartsWith("wrong: c0: line 2"));
  EXPECT_THAT(verdict("r 0\nr -nan\nr 0\n"), StartsWith("wrong: c0: line 2"));
  EXPECT_THAT(verdict("nothing\n"), StartsWith("failed: c0: no line"));
}

TEST_F(Judge, ConservationNeedsAStartAndAnEndForEachQuantity) {
  add(CheckKind::conserved, R"(e (\S+) (\S+))").relative = 0.01;
  EXPECT_EQ(verdict("e -100 5\ne -50 5\ne -100.9 5\n"), "passed: c0");
  EXPECT_EQ(verdict("e 100 5\ne 100 6\n"),
            "wrong: c0: number 2: 6 is more than 0.05 from the 5 at the start");
  EXPECT_THAT(verdict("e 100 5\n"), StartsWith("failed"));
  EXPECT_THAT(verdict("e inf 5\ne inf 5\n"), StartsWith("wrong"));
}

TEST_F(Judge, AReferenceAllowsTheLargerTolerance) {
  Check& check = add(CheckKind::reference, R"(v (\S+))", Pick::all);
  check.values = {1000, 0};
  check.relative = 0.01;
  check.absolute = 0.5;
  EXPECT_EQ(verdict("v 1009\nv -0.4\n"), "passed: c0");
  EXPECT_THAT(verdict("v 1011\nv 0\n"), StartsWith("wrong"));
  EXPECT_THAT(verdict("v 1000\nv 0.6\n"), StartsWith("wrong"));
  EXPECT_EQ(verdict("v 1000\n"), "wrong: c0: 1 number in place of the 2 of the reference");
}

TEST_F(Judge, TheNumbersOfARunThatBrokeOffAreNoAnswer) {
  add(CheckKind::bound, R"(r (\S+))", Pick::last).most = 1e-8;
  add(CheckKind::says, "^END").proves = false;
  EXPECT_THAT(verdict("r 0.1\n"), StartsWith("failed: c1"));
  EXPECT_THAT(verdict("r 0.1\nEND\n", 1), StartsWith("wrong: c0"));
}

TEST_F(Judge, AnExcuseCoversOneStatusAndALeftOutCheckProvesNothing) {
  add(CheckKind::says, "PASSED").unless = "no reference";
  rules.excuses = {{1, "no reference"}};
  EXPECT_THAT(verdict("no reference\nFAILED\n", 1), StartsWith("unchecked"));
  EXPECT_THAT(verdict("no reference\nPASSED\n"), StartsWith("unchecked"));
  EXPECT_THAT(verdict("no reference\n", 2), StartsWith("failed"));
  EXPECT_THAT(verdict("PASSED\n", 1), StartsWith("failed"));
}

TEST_F(Judge, AFileThatIsMissingOrAPipeFailsEvenANeverCheck) {
  add(CheckKind::never, "FAILED").source.file = "log";
  EXPECT_EQ(verdict(""), "failed: c0: log was not written");
  ASSERT_EQ(mkfifo((dir / "log").c_str(), 0600), 0);
  EXPECT_THAT(verdict(""), StartsWith("failed"));
  rules.checks[0].source.file = "other";
  dir.write("other", "FAILED\n");
  EXPECT_THAT(verdict(""), StartsWith("wrong: c0: line 1 of other"));
}

TEST_F(Judge, AScriptJudgesInTheRunsFolder) {
  dir.script("check", R"(grep -q good "$ASSAY_RUN_OUTPUT" || { echo too hot >&2; exit 3; })");
  add(CheckKind::script, "").command = {"./check"};
  EXPECT_EQ(verdict("good\n"), "passed: c0");
  EXPECT_EQ(verdict("bad\n"), "wrong: c0: ./check exited with status 3: too hot");
  dir.script("check", "kill -KILL $$");
  EXPECT_THAT(verdict("good\n"), StartsWith("failed"));
  rules.checks[0].command = {"./absent"};
  EXPECT_THAT(verdict("good\n"), StartsWith("failed: c0: there is no program"));
}

TEST_F(Judge, AgreementWithAnotherRunPassesOrCondemns) {
  add(CheckKind::agrees, R"(e (\S+))", Pick::all).relative = 1e-3;
  const Judgement first = judge(rules, printed("e 10\n"));
  EXPECT_EQ(first.state, CheckState::unchecked);
  const auto beside = [&](const std::string& output, const Answers& other) {
    return shown(against(judge(rules, printed(output)), rules, other, "the 1-rank run"));
  };
  EXPECT_EQ(beside("e 10.001\n", first.answers), "passed: c0 as in the 1-rank run");
  EXPECT_EQ(beside("e 11\n", first.answers),
            "wrong: c0: 11 is more than 0.01 from the 10 of the 1-rank run");
  EXPECT_THAT(beside("e 10\ne 10\n", first.answers), StartsWith("wrong"));
  EXPECT_THAT(beside("e nan\n", first.answers), StartsWith("wrong"));
  EXPECT_THAT(beside("", first.answers), StartsWith("failed"));
  EXPECT_THAT(beside("e 10\n", {}), StartsWith("unchecked"));
  rules.checks[0].proves = false;
  EXPECT_THAT(beside("e 10\n", first.answers), StartsWith("unchecked"));
}

}  // namespace
}  // namespace assay::apps

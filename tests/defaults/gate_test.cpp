// The gate, and arms that fail, stall, or give another answer.
#include <fmt/format.h>

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Verdicts : public AssayTest {
 protected:
  // `sh NAME` runs `body` with $n counting its runs, and $j a jitter of three digits.
  std::string counting(const std::string& name, const std::string& body) const {
    const std::string count = name + ".count";
    dir.write(name, fmt::format("n=0; test -f {0} && n=$(cat {0}); echo $((n+1)) >{0}\n"
                                "j=$((100 + (n * 37 + {1}) % 900))\n{2}\n",
                                count, name.size() * 311, body));
    return "sh " + name;
  }
  Reply gated(const Words& words) const {
    return compare(printed(Words{"--fail-if", "regression", "--fresh"} + words));
  }
  std::string steady() const { return counting("steady", "echo t=1000.$j"); }

  Reply analyze_pairs(int pairs, const std::function<double(int)>& factor,
                      const Words& more = {}) const {
    std::string table = "old,new\n";
    for (int pair = 0; pair < pairs; ++pair)
      table += fmt::format("{},{}\n", 1000 + pair, (1000.3 + pair) * factor(pair));
    dir.write("pairs.csv", table);
    return assay(Words{"analyze", "--json", "--fail-if", "regression", "pairs.csv"} + more);
  }
};

TEST_F(Verdicts, AProvedRegressionExitsThreeInImportedDataToo) {
  EXPECT_EQ(gated({"echo t=1", "echo t=2"}).status, 3);
  for (const Words& more : {Words{}, Words{"--unpaired"}, Words{"--pairs", "12"}}) {
    const Reply reply = analyze_pairs(12, [](int) { return 2; }, more);
    EXPECT_EQ(reply.status, 3);
    EXPECT_THAT(reply.primary()["warnings"].dump(), HasSubstr("not randomised"));
  }
}

TEST_F(Verdicts, UndecidedOnTheBadSideExitsFourWithTheWayOn) {
  const std::string noisy = counting("noisy", "echo t=$((n % 3 ? 1100 : 950)).$j");
  const Reply reply = gated({"--max-pairs", "10", steady(), noisy});
  EXPECT_EQ(reply.status, 4);
  EXPECT_EQ(reply.primary()["gate_undecided"], true);
  EXPECT_THAT(reply.err, HasSubstr("--max-pairs 20"));
  EXPECT_THAT(assay({"report", "out", "--format", "junit"}).out, HasSubstr("<failure"));
  EXPECT_EQ(gated({"--max-pairs", "10", noisy, steady()}).status, 0);
  EXPECT_EQ(analyze_pairs(3, [](int) { return 2; }, {"--unpaired"}).status, 4);
}

TEST_F(Verdicts, AnArmThatFailsMoreIsNeverFavouredAndTripsTheGate) {
  for (const char* fault : {"[ $((n % 2)) = 1 ] && exit 1", "[ $((n % 5)) = 4 ] && kill -SEGV $$",
                            "[ $n = 3 ] && exit 0"}) {
    std::filesystem::remove(dir / "flaky.count");
    const Reply reply = gated(
        {"--max-pairs", "40", steady(), counting("flaky", std::string(fault) + "; echo t=500.$j")});
    EXPECT_EQ(reply.status, 3) << fault;
    EXPECT_THAT(reply.primary()["verdict"], testing::AnyOf("undecided", "mixed")) << fault;
    EXPECT_THAT(reply.primary()["warnings"].dump(), HasSubstr("b failed more often than a"))
        << fault;
  }
}

TEST_F(Verdicts, AnArmThatHangsNowAndThenIsNotFaster) {
  const Reply reply =
      compare(printed({"--timeout", "3s", "--max-pairs", "14", steady(),
                       counting("hangs", "[ $n = 4 ] && sleep 1000; echo t=500.$j")}));
  EXPECT_EQ(reply.primary()["verdict"], "undecided");
  EXPECT_THAT(assay({"report", "out", "--format", "junit"}).out, HasSubstr("<skipped"));
}

TEST_F(Verdicts, ArmsThatFailAlikeStillGetAVerdict) {
  const Reply reply = gated({counting("old", "[ $n = 2 ] && exit 1; echo t=900.$j"),
                             counting("newer", "[ $n = 5 ] && exit 1; echo t=500.$j")});
  EXPECT_EQ(reply.primary()["verdict"], "better");
  EXPECT_EQ(reply.status, 0);
}

TEST_F(Verdicts, AnArmThatStallsIsMixedAndTripsTheGate) {
  for (const int typical : {950, 1000}) {
    std::filesystem::remove(dir / "stalls.count");
    const Reply reply = gated(
        {steady(),
         counting("stalls", fmt::format("echo t=$((n % 12 == 11 ? 10000 : {})).$j", typical))});
    EXPECT_EQ(reply.primary()["verdict"], "mixed");
    EXPECT_EQ(reply.primary()["stalls"], Json::parse(R"({"a": 0, "b": 5})"));
    EXPECT_EQ(reply.primary()["pairs"], 59);
    EXPECT_EQ(reply.status, 3);
    EXPECT_THAT(assay({"report", "out"}).out, HasSubstr("5 of 59 runs of b stalled (a: 0)"));
  }
}

TEST_F(Verdicts, StallsHoldImportedVerdictsToo) {
  for (const Words& more : {Words{}, Words{"--unpaired"}, Words{"--pairs", "40"}}) {
    const Reply suspected = analyze_pairs(40, [](int pair) { return pair == 7 ? 9 : 0.95; }, more);
    EXPECT_EQ(suspected.primary()["withheld"], "stalls");
    EXPECT_EQ(suspected.status, 4);
    const Reply proved = analyze_pairs(40, [](int pair) { return pair % 8 == 7 ? 9 : 0.93; }, more);
    EXPECT_EQ(proved.primary()["verdict"], "mixed");
    EXPECT_EQ(proved.status, 3);
  }
}

TEST_F(Verdicts, ASmallGainTakesThirtyPairsAndSaysWhatTheyCouldMiss) {
  EXPECT_EQ(gated({steady(), counting("gain", "echo t=950.$j")}).primary()["pairs"], 30);
  EXPECT_THAT(assay({"report", "out"}).out,
              HasSubstr("No stall in 30 pairs. One rarer than 1 in 10 runs"));
}

TEST_F(Verdicts, ANonFiniteValueInOneArmWithholdsAFavourableVerdict) {
  for (const char* answer : {"nan", "=-Infinity,", "[1.5, NaN]", "-nan(ind)"}) {
    const Reply reply = gated({"echo t=2 answer 42", fmt::format("echo 't=1 answer {}'", answer)});
    EXPECT_EQ(reply.primary()["verdict"], "undecided") << answer;
    EXPECT_THAT(reply.primary()["warnings"].dump(), HasSubstr("unchecked")) << answer;
    EXPECT_EQ(reply.status, 4);
  }
  EXPECT_EQ(gated({"echo t=1 answer 42", "echo t=2 answer nan"}).status, 3);
}

TEST_F(Verdicts, WordsAndBytesThatOnlyLookNonFiniteWithholdNothing) {
  for (const char* arm :
       {"echo t=1 inf info nano L-inf nans=0", R"(printf 't=1 inf\n%0200d\1 nan \2' 0)"}) {
    EXPECT_EQ(gated({"echo t=2 limit inf", arm}).primary()["verdict"], "better") << arm;
  }
  EXPECT_THAT(assay({"report", "out"}).out, HasSubstr("answers are unchecked"));
}

TEST_F(Verdicts, ARunWhoseAnswerIsNotTheBaselinesHasFailed) {
  const Words same{"--same", R"(answer (.*))", "--warmup", "0"};
  for (const char* wrong : {"43", "nan", "42.001", "42 42"}) {
    const Reply reply =
        gated(same + Words{"echo t=2 answer 42", std::string("echo t=1 answer ") + wrong});
    EXPECT_EQ(reply.status, 1) << wrong;
    EXPECT_THAT(reply.err, HasSubstr("but the baseline's first was 42"));
  }
  EXPECT_EQ(gated(same + Words{"echo t=2 answer 100000001", "echo t=1 answer 100000002"}).status,
            1);
  EXPECT_EQ(gated(same + Words{"echo t=2 answer nan", "echo t=1 answer nan"}).status, 1);
  EXPECT_EQ(gated(same + Words{"echo t=2 answer 42", "echo t=1"}).status, 2);
  const Reply sometimes = gated(
      same + Words{"echo t=2 answer 42", counting("racy", "echo t=1 answer $((n % 6 ? 42 : 41))")});
  EXPECT_EQ(sometimes.primary()["verdict"], "mixed");
  EXPECT_EQ(sometimes.status, 3);
}

TEST_F(Verdicts, AnswersAgreeWithinTheTolerance) {
  const Words same{"--same", R"(answer (.*))"};
  const Reply reply =
      gated(same + Words{"echo t=2 answer 42.0, ok", "echo t=1 nan answer 4.200001e1, ok"});
  EXPECT_EQ(reply.primary()["verdict"], "better");
  EXPECT_EQ(reply.json()["answers"], "checked");
  EXPECT_THAT(assay({"report", "out"}).out, Not(HasSubstr("unchecked")));
  EXPECT_EQ(
      gated(same + Words{"--tolerance", "5%", "echo t=2 answer 42", "echo t=1 answer 43"}).status,
      0);
}

TEST_F(Verdicts, TheBaselinesAnswerOutlastsAResume) {
  const Words arms{"--same", R"(answer (\S+))", counting("old", "echo t=2 answer $((n > 4))"),
                   counting("newer", "echo t=1 answer $((n > 4))")};
  EXPECT_EQ(compare(printed(arms + Words{"--max-pairs", "4"})).status, 0);
  EXPECT_THAT(compare(printed(arms)).err,
              HasSubstr("its answer is 1, but the baseline's first was 0"));
}

}  // namespace
}  // namespace assay::test

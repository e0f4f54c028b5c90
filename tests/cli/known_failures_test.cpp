#include "support/assay.hpp"

// Mistakes that other benchmarking tools have made in public.
namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Each holds for a plain command, and for one under assay-rank.
class KnownFailure : public AssayTest, public testing::WithParamInterface<bool> {
 public:
  Reply run(const Words& words) const {
    return compare((GetParam() ? Words{"--ranks", "1", "--launcher", "none"} : Words{}) + words);
  }
};

INSTANTIATE_TEST_SUITE_P(Launch, KnownFailure, testing::Bool(),
                         [](const auto& test) { return test.param ? "Wrapped" : "Plain"; });

TEST_P(KnownFailure, ARunThatPrintsANumberAndFailsLosesItsPairAndKeepsItsLog) {
  dir.script("flaky", "echo >>runs; test $(wc -l <runs) = 3 && { echo t=1.3; exit 3; }; echo t=10");
  const Json result = run(printed({"--max-pairs", "5", "echo t=10", "./flaky"})).primary();
  EXPECT_EQ(result["pairs"], 5);
  EXPECT_EQ(result["failures"], Json::parse(R"({"a": 0, "b": 1})"));
  EXPECT_EQ(result["total_ratio"], 1.0);
  EXPECT_THAT(dir.read("out/1n-1r/b.log"), HasSubstr("t=1.3\n=== failed: "));
}

TEST_P(KnownFailure, ANumberIsConvertedWholeWhateverThePatternCaptures) {
  const Json results = run({"--metric", "t=t=([0-9.]+)", "echo t=7", "echo t=7e-5",
                            "echo t=1.4D+03", "echo t=103,075"})
                           .json()["results"];
  EXPECT_NEAR(results[0]["total_ratio"], 1e-5, 1e-12);
  EXPECT_NEAR(results[1]["total_ratio"], 200, 1e-6);
  EXPECT_NEAR(results[2]["total_ratio"], 14725, 1e-6);
}

TEST_P(KnownFailure, UnitsAreConvertedAndMismatchedOnesRefused) {
  const Words metric{"--metric", R"(t=took (\S+) (\S+))", "echo took 990 ns"};
  const Json result = run(metric + Words{"echo took 1.1 us"}).primary();
  EXPECT_NEAR(result["ratio"], 1100.0 / 990, 1e-6);
  EXPECT_EQ(result["unit"], "s");
  const Reply mismatch = run(metric + Words{"echo took 1.1 MB"});
  EXPECT_EQ(mismatch.status, 2);
  EXPECT_THAT(mismatch.err, HasSubstr("is in 'B', but was in 's'"));
}

TEST_P(KnownFailure, ADecimalCommaIsNeverCutOff) {
  const Reply reply = run({"--metric", "t=t=([0-9.]+)", "echo t=1", "echo t=0,31"});
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err,
              testing::AllOf(HasSubstr("0,31"), HasSubstr("comma"), HasSubstr("b.log:2")));
}

TEST_P(KnownFailure, InvalidBytesColoursAndCarriageReturnsDoNoHarm) {
  dir.script("messy", R"(echo >>runs; printf 'caf\353 \000\n t=1\r t=\033[32m5\033[0m\r\n'
test $(wc -l <runs) != 2)");
  const Reply reply = run(printed({"--max-pairs", "4", "echo t=10", "./messy"}));
  EXPECT_EQ(reply.primary()["total_ratio"], 0.5);
  EXPECT_THAT(dir.read("out/1n-1r/b.log"), HasSubstr("caf\353"));
  EXPECT_THAT(dir.read("out/report.html"), HasSubstr("caf\\xeb"));
}

TEST_P(KnownFailure, MegabytesOnBothStreamsNeitherHangNorSplitASample) {
  dir.script("loud", R"(yes noise | head -c 3000000 >&2 & printf t=; yes | head -c 1200000 >&2
wait; echo 25; head -c 3000000 /dev/zero; printf ' t=5')");
  const Reply reply = run(printed({"--pairs", "1", "--reduce", "sum", "echo t=10", "./loud"}));
  EXPECT_EQ(reply.primary()["total_ratio"], 3.0);
}

TEST_P(KnownFailure, ATimeOutEndsTheWholeTreeBeforeTheNextRun) {
  dir.script("hangs", R"(test -e pids && exit 0
setsid sh -c 'trap "" TERM; echo $$ >>pids; while :; do sleep 1; done' &
echo $$ >>pids; sleep 1000)");
  dir.script("looks", R"(for pid in $(cat pids); do kill -0 $pid && echo $pid >>seen; done; true)");
  const Reply reply =
      run({"--timeout", "1s", "--warmup", "0", "--pairs", "2", "./looks", "./hangs"});
  EXPECT_EQ(reply.primary()["failures"]["b"], 1);
  EXPECT_THAT(reply.err, HasSubstr("timed out"));
  EXPECT_EQ(lines_in("pids"), 2);
  EXPECT_FALSE(exists("seen"));
}

TEST_P(KnownFailure, WhatARunLeavesBehindIsEndedAndSaid) {
  const Reply reply = run({"--pairs", "1", "true", "setsid sleep 1000 & echo $! >>pids"});
  EXPECT_EQ(reply.status, 0);
  EXPECT_THAT(reply.err, HasSubstr("leaves processes running"));
  EXPECT_EQ(lines_in("pids"), 2);
  EXPECT_THAT(living("pids"), IsEmpty());
}

TEST_P(KnownFailure, ATooShortCommandGivesAValidResultAndSaysSo) {
  const Reply reply = run({"--max-pairs", "20", "true", "true"});
  ASSERT_EQ(reply.status, 0);
  EXPECT_GT(reply.primary()["ratio"], 0.0);
  // On a busy machine even `true` can take long enough to resolve.
  if (reply.primary()["median"]["b"] < 0.002) {
    EXPECT_THAT(reply.out, HasSubstr("too short"));
  }
}

TEST_P(KnownFailure, AResumeRunsExactlyWhatIsMissingAndReportsAll) {
  const Words arms = printed({"--warmup", "0", "echo t=1", "echo t=1; echo >>runs"});
  EXPECT_EQ(run(Words{"--max-pairs", "4"} + arms).primary()["pairs"], 4);
  EXPECT_EQ(run(Words{"--max-pairs", "7"} + arms).primary()["pairs"], 7);
  const Reply again = run(Words{"--max-pairs", "7"} + arms);
  EXPECT_THAT(again.err, HasSubstr("nothing ran"));
  EXPECT_EQ(again.primary()["pairs"], 7);
  EXPECT_EQ(lines_in("runs"), 7);
}

TEST_P(KnownFailure, PeakMemoryIsNotCarriedOverFromAnEarlierChild) {
  const Json result = run({"--metric", "memory", "--pairs", "3",
                           "dd if=/dev/zero of=/dev/null bs=200M count=1", "true"})
                          .primary();
  EXPECT_EQ(result["unit"], "B");
  EXPECT_LT(result["total_ratio"], 0.2);
}

using SlowOutput = AssayTest;

TEST_F(SlowOutput, AGigabyteOnEachStreamIsReadInBoundedMemory) {
  dir.script("flood",
             "yes 'a line of progress' | head -c 1G >&2; head -c 1G /dev/zero; echo ' t=5'");
  for (const Words& launch : {Words{}, Words{"--ranks", "1", "--launcher", "none"}}) {
    const auto words =
        launch + printed({"--fresh", "--pairs", "1", "--warmup", "0", "echo t=10", "./flood"});
    const base::Captured run = base::capture(command(comparison(words)), {});
    EXPECT_EQ(Json::parse(run.out)["results"][0]["total_ratio"], 0.5) << run.err;
    EXPECT_LT(run.ending.peak_bytes, 100U << 20U);
  }
}

}  // namespace
}  // namespace assay::test

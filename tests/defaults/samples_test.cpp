// From what a run prints to its value: reduction, units, direction, and what is kept of it.
#include <fmt/format.h>

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

class RunValues : public AssayTest {
 protected:
  Reply anew(const Words& words) const { return compare(Words{"--fresh"} + words); }
  // Prints `first` once, and `rest` that many times.
  static std::string steps(int first, int rest, int count = 99) {
    return fmt::format("echo t={}; yes t={} | head -n {}", first, rest, count);
  }
  static Words on_ranks(int ranks) {
    return {"--ranks", std::to_string(ranks),  "--launcher", "none", "--bind",
            "none",    "--allow-oversubscribe"};
  }
};

TEST_F(RunValues, ARanksSamplesAreAveragedAndTheWorstRankCounts) {
  const Json one = anew(printed(on_ranks(1) + Words{steps(500, 100), steps(400, 200)})).primary();
  EXPECT_EQ(one["verdict"], "worse");
  EXPECT_NEAR(one["ratio"], 202.0 / 104, 1e-6);
  EXPECT_EQ(one["reduce"], "mean");

  dir.write("app", "echo t=$1; for i in 1 2 3; do echo t=$(($ASSAY_RANK ? $2 : 100)); done");
  const Json two = anew(printed(on_ranks(2) + Words{"sh app 500 100", "sh app 400 200"})).primary();
  EXPECT_NEAR(two["ratio"], 250.0 / 200, 1e-6);
  EXPECT_EQ(two["reduce"], "rank");
  const Json rate = anew(printed(on_ranks(2) + Words{"--higher-is-better", "t", "sh app 100 60",
                                                     "sh app 100 20"}))
                        .primary();
  EXPECT_NEAR(rate["ratio"], 40.0 / 70, 1e-6);
}

TEST_F(RunValues, WhereStepsCouldBeRanksAndThatMattersThereIsNoVerdict) {
  for (const Words& arms :
       {Words{steps(500, 100), steps(400, 200)}, Words{steps(200, 100), steps(400, 50)},
        Words{"--exact", "t", steps(100, 100, 199), steps(200, 100, 199)},
        Words{steps(100, 100, 9), steps(80, 80, 19)}}) {
    const Reply reply = anew(printed(Words{"--fail-if", "regression"} + arms));
    EXPECT_EQ(reply.primary()["verdict"], "undecided") << arms.back();
    EXPECT_THAT(reply.primary()["warnings"].dump(), HasSubstr("--reduce")) << arms.back();
    EXPECT_EQ(reply.status, 4);
  }
  EXPECT_EQ(
      anew(printed({"--reduce", "max", steps(500, 100), steps(400, 200)})).primary()["verdict"],
      "better");
  EXPECT_NEAR(anew(printed({steps(500, 100), steps(500, 200)})).primary()["ratio"], 203.0 / 104,
              1e-6);
}

TEST_F(RunValues, TimesThatOneRankGatheredAreNotTakenForSteps) {
  dir.write("app", "test $ASSAY_RANK = 0 && echo t=$1 && echo t=$2; true");
  const Words arms{"sh app 100 100", "sh app 10 150"};
  EXPECT_EQ(anew(printed(on_ranks(2) + arms)).primary()["withheld"], "reduction");
  EXPECT_NEAR(anew(printed(on_ranks(2) + Words{"--expect", "ranks"} + arms)).primary()["ratio"],
              1.5, 1e-6);
}

TEST_F(RunValues, AFailureInsideAPipeIsAFailedRun) {
  for (const char* arm : {"sh -c 'exit 7' | tee log", "cd . && sh -c 'exit 7' | cat | cat # why"})
    EXPECT_THAT(anew({"true | cat", arm}).err, HasSubstr("b failed 5 times in a row")) << arm;
  for (const char* arm : {"yes | head -n 1", "false | cat; true", "false || true"})
    EXPECT_EQ(anew({"--pairs", "2", "true | cat", arm}).primary()["failures"]["b"], 0) << arm;
}

TEST_F(RunValues, OneSampleARunIsOneRow) {
  for (const Words& words :
       {printed({"echo t=2", "echo t=1"}), Words{"--pairs", "2", "true", "sleep 0"},
        printed({"--reduce", "mean", "echo t=2", "echo t=1"})}) {
    EXPECT_EQ(occurrences(assay(Words{"compare", "--format", "csv"} + words).out, "\n"), 2U);
  }
}

struct PrintedPair {
  const char* pattern;
  const char* baseline;
  const char* arm;
  const char* verdict;
  double ratio;
};

TEST_F(RunValues, AUnitBesideTheNumberSetsItsSizeAndDirection) {
  for (const auto& [pattern, baseline, arm, verdict, ratio] : std::vector<PrintedPair>{
           {R"(t (\S+))", "t 900 ms", "t 1.8 s", "worse", 2},
           {R"(t (\S+))", "t 900ms", "t 1.8s.", "worse", 2},
           {R"(t ([\d.]+))", "t 30 seconds, 4 steps", "t 1 min", "worse", 2},
           {R"(: (\S+))", "time (ms): 900", "time (s): 1.8", "worse", 2},
           {R"(=(\S+))", "time_ms=900", "time_s=1.8", "worse", 2},
           {R"(avg (\S+))", "avg 5 min 4", "avg 10", "worse", 2},
           {R"(t (\S+))", "t 2 converged", "t 1 diverged", "better", 0.5},
           {R"(t (\S+) (\S+))", "t 100 GB/s", "t 50 GB/s", "worse", 0.5},
           {R"(t (\S+))", "t 500 MiB/s", "t 1 GiB/s", "better", 2.048},
           {R"(t (\S+))", "t 900 k tokens per second", "t 1.8 M tokens per second", "better", 2},
           {R"(: (\S+))", "GFLOPS: 10", "GFLOPS: 20", "better", 2},
           {R"((\S+) (\S+/s))", "900 katom-step/s", "1.8 Matom-step/s", "better", 2},
           {R"(Time = (\S+))", "Time = 10 GFLOPS = 50", "Time = 20 GFLOPS = 25", "worse", 2},
           {R"(t = (\S+))", "t = 10 MB/s = 50", "t = 20 MB/s = 25", "worse", 2},
           {R"(time (\S+))", "time 10 GB/s 50", "time 20 GB/s 25", "worse", 2},
           {R"(t (\S+))", "t 500 ms = 0.5 s", "t 1 s = 1000 ms", "worse", 2},
           {R"(cycles/cpu_second = (\S+))", "cycles/cpu_second = 10", "cycles/cpu_second = 5",
            "worse", 0.5},
           {R"(Figure of Merit: (\S+))", "Figure of Merit: 10", "Figure of Merit: 5", "worse", 0.5},
           {R"((\S+) per)", "100 per sec.", "50 per sec.", "worse", 0.5},
           {R"(t (\S+))", "t 40 ns/day", "t 20 ns/day", "worse", 0.5}}) {
    const Json result = anew({"--metric", std::string("t=") + pattern,
                              fmt::format("echo '{}'", baseline), fmt::format("echo '{}'", arm)})
                            .primary();
    EXPECT_EQ(result["verdict"], verdict) << arm;
    EXPECT_NEAR(result["ratio"], ratio, 1e-6) << arm;
  }
}

TEST_F(RunValues, UnitsThatCannotBeConvertedAreRefused) {
  for (const char* arm : {"echo t=2 it/s", "echo t=2", "echo t=2 min 30 s"}) {
    EXPECT_EQ(anew(printed({"echo t=3 s", arm})).status, 2) << arm;
  }
}

TEST_F(RunValues, WithoutAUnitTheMetricsNameMayTellARate) {
  for (const auto& [name, verdict] :
       {std::pair("throughput", "better"), std::pair("error_rate", "worse")})
    EXPECT_EQ(anew({"--metric", std::string(name) + R"(=x (\S+))", "echo x 1", "echo x 2"})
                  .primary()["verdict"],
              verdict);
}

TEST_F(RunValues, TheUserMaySayThatARateIsACost) {
  const Words arms{"--fail-if", "regression", "echo t=10 misses/s", "echo t=20 misses/s"};
  EXPECT_EQ(anew(printed(arms)).status, 0);
  EXPECT_EQ(assay({"report", "--json", "out"}).primary()["higher_is_better"], true);
  EXPECT_EQ(anew(printed(arms + Words{"--lower-is-better", "t"})).status, 3);
}

TEST_F(RunValues, ASecondaryMetricWithoutARatioLeavesTheVerdict) {
  for (const char* retries : {"0", "3", "-1"}) {
    const Reply reply = anew(printed({"--metric", R"(r=retries (\S+))", "echo t=2 retries 0",
                                      std::string("echo t=1 retries ") + retries}));
    EXPECT_EQ(reply.primary()["verdict"], "better");
    EXPECT_THAT(reply.json()["results"][1]["warnings"].dump(), HasSubstr("no ratio"));
  }
}

TEST_F(RunValues, ALongOutputIsReadWholeAndKeptByItsEnds) {
  dir.write("app", "echo first; seq 200000; echo t=$1; seq 200000; echo last");
  for (const Words& how : {Words{}, on_ranks(1)}) {
    EXPECT_NEAR(
        anew(printed(how + Words{"--pairs", "8", "sh app 2", "sh app 1"})).primary()["ratio"], 0.5,
        1e-6);
    const std::string log = dir.read("out/1n-1r/b.log");
    EXPECT_LT(log.size(), 9 * 270'000U);
    EXPECT_EQ(occurrences(log, "\nfirst\n1\n"), 9U);
    EXPECT_EQ(occurrences(log, "\n=== cut: "), 9U);
    EXPECT_EQ(occurrences(log, "\n200000\nlast\n"), 9U);
  }
}

TEST_F(RunValues, BinaryOutputAndAHooksOutputAreBoundedToo) {
  EXPECT_EQ(anew({"--pairs", "1", "--prepare", "seq 500000", "head -c 2M /dev/zero",
                  "head -c 4M /dev/urandom"})
                .status,
            0);
  EXPECT_LT(dir.read("out/1n-1r/a.log").size(), 4 * 270'000U);
  EXPECT_LT(dir.read("out/1n-1r/b.log").size(), 4 * 270'000U);
}

TEST_F(RunValues, EveryReportShowsTheVariablesInWhichTheArmsDiffer) {
  dir.write("e.toml",
            "env={SHARED='both3'}\n[[arm]]\ncommand='true'\nenv={X='one1'}\n[[arm]]\ncommand='true'"
            "\nenv={X='two2', Y='only4'}\nsetup='export Z=five5'\n");
  ASSERT_EQ(anew({"-f", "e.toml", "--pairs", "1"}).status, 0);
  for (const char* format : {"text", "markdown", "html", "json", "csv", "junit"}) {
    const std::string report = assay({"report", "out", "--format", format}).out;
    for (const char* value : {"one1", "two2", "only4", "five5"})
      EXPECT_THAT(report, HasSubstr(value)) << format;
    EXPECT_THAT(report, testing::Not(HasSubstr("both3"))) << format;
  }
}

}  // namespace
}  // namespace assay::test

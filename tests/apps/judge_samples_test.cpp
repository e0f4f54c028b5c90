#include <filesystem>
#include <string>

#include <gmock/gmock.h>

#include "apps/judge_entries.hpp"
#include "base/file.hpp"
#include "support/temp_dir.hpp"

// Outputs that were recorded without Assay, several of which mislead.
namespace assay::apps {
namespace {

using test::shipped_problem;
using test::state_and_why;
using testing::StartsWith;

class SharedAppOutput : public testing::Test {
 public:
  const std::filesystem::path samples = ASSAY_SOURCE_DIR "/../shared/samples/apps-and-gpus/apps";

  void SetUp() override {
    if (!std::filesystem::exists(samples)) GTEST_SKIP() << "the shared samples are absent";
  }
  Judgement judged(const Problem& problem, const std::string& name, int status = 0) const {
    return judge(problem.rules, {samples, samples / (name + ".txt"), 1, status});
  }
  void expect(const Judgement& run, CheckState state, double value) const {
    EXPECT_EQ(run.state, state) << run.why;
    EXPECT_EQ(run.value, value);
  }
  void expect_agreement(const Problem& two, const Judgement& run, const Judgement& first) const {
    EXPECT_THAT(state_and_why(against(run, two.rules, first.answers, "the first")),
                testing::AllOf(StartsWith("passed"), testing::EndsWith("as in the first")));
  }
};

TEST_F(SharedAppOutput, AmgIsRatedByItsLastFigureAndHeldToItsProblemsTolerance) {
  const Problem two = shipped_problem("amg2023", Mode::strong, "32", 2);
  expect(judged(two, "amg2023.np2"), CheckState::passed, 2.139948e+06);
  EXPECT_EQ(judged(two, "amg2023.bad-grid.np2", 1).state, CheckState::failed);
  EXPECT_EQ(judged(two, "amg2023.bad-grid.np2", 0).state, CheckState::failed);
  const Problem one = shipped_problem("amg2023", Mode::strong, "32", 1);
  EXPECT_EQ(judged(one, "amg2023.np1").state, CheckState::passed);
  EXPECT_EQ(judged(one, "amg2023.problem2.np1").state, CheckState::wrong);
  expect(judged(shipped_problem("amg2023", Mode::strong, "32", 1, {"problem=2"}),
                "amg2023.problem2.np1"),
         CheckState::passed, 8.148601e+05);
}

TEST_F(SharedAppOutput, CloverLeafsPassedWithoutAReferenceProvesNothing) {
  for (const int ranks : {1, 2}) {
    Problem problem = shipped_problem("cloverleaf", Mode::strong, "96", ranks, {"steps=10"});
    const std::string name = "cloverleaf.np" + std::to_string(ranks);
    EXPECT_THAT(state_and_why(judged(problem, name)), testing::HasSubstr("clover.out was not"));
    std::erase_if(problem.rules.checks, [](const Check& one) { return !one.source.file.empty(); });
    EXPECT_EQ(judged(problem, name).state, CheckState::unchecked);
    if (ranks == 2) expect(judged(problem, name), CheckState::unchecked, 0.30092);
  }
}

TEST_F(SharedAppOutput, CloverLeafsNotPassedIsWrongWhateverTheStatus) {
  const Problem problem = shipped_problem("cloverleaf", Mode::strong, "96", 1, {"steps=10"});
  for (const int status : {0, 1}) {
    EXPECT_THAT(state_and_why(judged(problem, "cloverleaf.wrong-answer.np1", status)),
                StartsWith("wrong: own verdict"));
  }
}

TEST_F(SharedAppOutput, TeaLeafsFailedWithoutAReferenceIsNoFailure) {
  const auto problem = [](const std::string& size, int ranks) {
    return shipped_problem("tealeaf", Mode::strong, size, ranks, {"steps=1"});
  };
  const Judgement run = judged(problem("48", 1), "tealeaf.no-reference-row.np1", 1);
  EXPECT_EQ(state_and_why(run), "passed: every step converged");
  EXPECT_EQ(run.value, 0.001);
  EXPECT_EQ(judged(problem("48", 1), "tealeaf.no-reference-row.np1", 2).state, CheckState::failed);
  const Judgement two = judged(problem("64", 2), "tealeaf.np2");
  expect(two, CheckState::passed, 0.396);
  expect_agreement(problem("64", 2), two, judged(problem("64", 1), "tealeaf.np1"));
}

TEST_F(SharedAppOutput, KripkeIsUncheckedUntilItAgreesWithAnotherRun) {
  const auto problem = [](int ranks) {
    return shipped_problem("kripke", Mode::strong, "8", ranks,
                           {"groups=8", "quad=16", "legendre=1", "niter=5"});
  };
  const Judgement two = judged(problem(2), "kripke.np2");
  expect(two, CheckState::unchecked, 1.862032e+07);
  expect_agreement(problem(2), two, judged(problem(1), "kripke.np1"));
  EXPECT_EQ(judged(problem(2), "kripke.indivisible.np2", 1).state, CheckState::failed);
  EXPECT_THAT(state_and_why(judged(problem(2), "kripke.np1")), StartsWith("failed: ranks"));
}

TEST_F(SharedAppOutput, BransonAgreesStatistically) {
  const Problem problem = shipped_problem("branson", Mode::strong, "20000", 2, {"steps=3"});
  const Judgement one = judged(problem, "branson.np1");
  const Judgement two = judged(problem, "branson.np2");
  expect(two, CheckState::passed, 23610.2);
  EXPECT_NE(one.answers, two.answers);
  expect_agreement(problem, two, one);
}

TEST_F(SharedAppOutput, MiniWeatherOfAnotherCompiledSizeFails) {
  const Problem problem = shipped_problem("miniweather", Mode::strong, "100x50", 2);
  const Judgement two = judged(problem, "miniweather.np2");
  expect(two, CheckState::passed, 1.15224);
  expect_agreement(problem, two, judged(problem, "miniweather.np1"));
  EXPECT_THAT(state_and_why(judged(shipped_problem("miniweather", Mode::strong, "200x100", 2),
                                   "miniweather.np2")),
              StartsWith("failed: compiled size"));
}

TEST_F(SharedAppOutput, LammpsOnOtherColumnsOrAnotherProgramIsNoPass) {
  const Problem problem = shipped_problem("lammps", Mode::strong, "10", 2);
  for (const char* name : {"lammps.np1", "lammps.np2", "netpipe.np2"}) {
    EXPECT_EQ(judged(problem, name).state, CheckState::failed) << name;
  }
}

TEST_F(SharedAppOutput, HpccIsReadFromItsFile) {
  const test::TempDir dir;
  dir.write("hpccoutf.txt", base::read_file(samples / "hpcc.np1.summary.txt"));
  const Evidence evidence{dir.path(), dir.write("output", ""), 1};
  expect(judge(shipped_problem("hpcc", Mode::smoke, "300", 1).rules, evidence), CheckState::passed,
         0.000303569);
  EXPECT_EQ(judge(shipped_problem("hpcc", Mode::smoke, "300", 2).rules, evidence).state,
            CheckState::failed);
}

}  // namespace
}  // namespace assay::apps

#include "experiment/view/wording.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "present_samples.hpp"
#include "report/strings.hpp"

namespace assay::experiment {
namespace {

class Wording : public testing::Test {
 protected:
  std::string said(Verdict verdict, const Interval& interval) {
    result.verdict = verdict;
    result.interval = interval;
    const report::Headline headline = verdict_headline(history, result);
    return headline.claim + ": " + headline.detail;
  }
  std::string claim(Verdict verdict) {
    const std::string sentence = said(verdict, {1.5, 1.2, 1.8});
    return sentence.substr(0, sentence.find(" ("));
  }

 public:
  History history = samples::timed_history({1, 1}, 0, 0);
  Result result{.primary = true, .unit = "s", .pairs = 14, .stopped = Stopped::decided};
};

TEST_F(Wording, LeadsWithTheVerdictInPlainWords) {
  EXPECT_EQ(said(Verdict::better, {0.812, 0.771, 0.858}),
            "b is faster: 0.81× the time of a (95%: 0.77 to 0.86), 14 pairs");
}

TEST_F(Wording, OnlyTimesAreFasterOrSlower) {
  history.design.metrics[0] = {"size", "(.*)"};
  EXPECT_EQ(claim(Verdict::worse), "b is slower: 1.50× the time of a");
  result.unit = "";
  EXPECT_EQ(claim(Verdict::worse), "b is worse: 1.50× the size of a");
  history.scales[0].scale.reset();
  EXPECT_EQ(claim(Verdict::worse), "b is slower: 1.50× the time of a");
  history.design.metrics[0].higher_is_better = true;
  EXPECT_EQ(claim(Verdict::better), "b is better: 1.50× the size of a");
}

TEST_F(Wording, EquivalenceGivesAProvedDirectionToo) {
  EXPECT_EQ(said(Verdict::equivalent, {1.006, 1.003, 1.009}),
            "b is equivalent (slower by 0.3-0.9%): 1.006× the time of a (95%: 1.003 to 1.009), "
            "14 pairs");
  EXPECT_THAT(said(Verdict::equivalent, {0.99, 0.9851, 0.9958}),
              testing::StartsWith("b is equivalent (faster by 0.42-1.5%): "));
  EXPECT_THAT(said(Verdict::equivalent, {1, 0.99, 1.01}), testing::StartsWith("b is equivalent: "));
}

TEST_F(Wording, RoundingNeverContradictsTheVerdict) {
  EXPECT_EQ(interval_text({1.1, 1.0004, 1.21}, 0.02, Verdict::worse), "1.0004 to 1.21");
  EXPECT_EQ(interval_text({1.1, 1.0, 1.244}, 0.02, Verdict::worse), "just over 1 to 1.24");
  EXPECT_EQ(interval_text({1.1, 1.0203, 1.21}, 0.02, Verdict::worse), "1.0203 to 1.21");
  EXPECT_EQ(interval_text({1.1, 0.9996, 1.21}, 0.02, Verdict::undecided), "0.9996 to 1.21");
  EXPECT_EQ(interval_text({1, 0.9804, 1.01996}, 0.02, Verdict::equivalent), "0.9804 to 1.01996");
}

TEST_F(Wording, ShownEndsAreCloseAndInOrder) {
  std::mt19937 random(1);
  std::uniform_real_distribution<> exponent(-5, 0.7);
  for (int trial = 0; trial < 2000; ++trial) {
    const double low = std::exp((trial % 2 == 0 ? 1 : -1) * std::pow(10, exponent(random)));
    const double high = low * (1 + std::pow(10, exponent(random)));
    const std::string text = interval_text({low, low, high}, 0.02, Verdict::undecided);
    const auto parts = base::words(text);
    const double shown_low = *base::to_number<double>(parts.front());
    const double shown_high = *base::to_number<double>(parts.back());
    ASSERT_LT(shown_low, shown_high) << text;
    ASSERT_NEAR(shown_low, low, 0.11 * (high - low)) << text;
    ASSERT_EQ(shown_low > 1, low > 1) << text;
  }
}

TEST_F(Wording, FarRatiosKeepTheirDigits) {
  EXPECT_EQ(interval_text({0.05, 0.0252, 0.0911}, 0.02, Verdict::better), "0.025 to 0.091");
  EXPECT_EQ(interval_text({150, 140.2, 171.7}, 0.02, Verdict::worse), "140 to 172");
  EXPECT_EQ(interval_text({150, 150.01, 150.09}, 0.02, Verdict::worse), "150.01 to 150.09");
}

TEST_F(Wording, UnboundedEndsAreSaidInWords) {
  EXPECT_EQ(said(Verdict::undecided, {1.5, {}, {}}),
            "b is undecided: 1.50× the time of a (95%: unbounded), 14 pairs");
  EXPECT_THAT(said(Verdict::worse, {{}, 1.2, {}}), testing::HasSubstr("(95%: at least 1.20)"));
}

class ProgressLine : public testing::Test {
 public:
  std::string line() const { return progress_line(design, rule, progress, base::Seconds(0.5)); }

  Design design{.arms = {"a", "b"}};
  StopRule rule;
  std::vector<ArmProgress> progress{{1, 20, {1.03, 0.97, 1.09}}};
};

TEST_F(ProgressLine, CountsDownToTheForecastOrElseTheCap) {
  EXPECT_EQ(line(), "20 pairs, b 1.03× (0.97 to 1.09), at most 40 s left");
  progress[0].forecast = Forecast{60, 400};
  EXPECT_EQ(line(), "20 pairs, b 1.03× (0.97 to 1.09), about 20 s left");
  progress[0].forecast = Forecast{200, 400};
  EXPECT_THAT(line(), testing::EndsWith("at most 40 s left"));
  progress[0].forecast = Forecast{60, 400};
  rule.precision = 0.01;
  EXPECT_THAT(line(), testing::EndsWith("at most 40 s left"));
}

TEST_F(ProgressLine, FixedModeShowsNoInterval) {
  design.fixed_pairs = 30;
  progress[0].interval = {};
  EXPECT_EQ(line(), "20 of 30 pairs, about 5 s left");
}

TEST_F(ProgressLine, StaysOnOneLineOfEightyColumns) {
  design.arms.assign(9, "a very long\nname for an arm, as people write them");
  for (std::size_t arm = 2; arm < 9; ++arm) {
    EXPECT_LT(report::display_width(line()), 80) << line();
    EXPECT_EQ(line().find('\n'), std::string::npos);
    EXPECT_THAT(line(), testing::HasSubstr("0.97 to 1.09"));
    progress.push_back({arm, 20, {1.03, 0.97, 1.09}});
  }
}

}  // namespace
}  // namespace assay::experiment

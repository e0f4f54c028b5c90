#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "readers/scanning.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

TEST(Numbers, ExponentsAndGroupedDigitsConvertWhole) {
  const std::vector<std::pair<std::string, double>> cases{
      {"7e-5", 7e-5},      {"6e+06", 6e6},      {"1.5D+03", 1500}, {"103,075", 103075},
      {"1,234.5", 1234.5}, {"1'234", 1234},     {"1.e3", 1000},    {".5", 0.5},
      {"+2", 2},           {"1\u202f234", 1234}};
  for (const auto& [printed, value] : cases) {
    for (const char* regex : {R"(t=(\S+))", R"(t=\+?([0-9.]+))", R"((\d+))", R"(.*(\d+))"}) {
      EXPECT_EQ(samples(regex, "t=" + printed + " s\n"), of({value}, "s"))
          << regex << " " << printed;
    }
  }
}

TEST(Numbers, ADecimalCommaIsRefusedWithItsCauseAndNeverCut) {
  for (const std::string printed :
       {"0,31", "1,5", "0,310", "1234,567", "1,5e-3", "1.234,5", "12.345.678,90"}) {
    for (const char* regex : {R"(t=(\S+))", R"(t=([0-9.]+))", R"(([\d.]+) s)", R"(.*(\d+))",
                              R"(t=(\d+).*s)", R"(t=(\d+),?)", R"(t=[\d,]*(\d+))"}) {
      EXPECT_THAT(refusal(regex, "\nt=" + printed + " s\n"),
                  testing::MatchesRegex("2: '" + printed + "' has a decimal comma.*LC_ALL=C.*"))
          << regex;
    }
  }
  EXPECT_THAT(refusal(R"(([\d.]+) s)", "1.234,56 s"), HasSubstr("decimal comma"));
}

TEST(Numbers, WhatIsNotOnePositiveNumberIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1.2.3", "not one number"}, {"-nan", "not a finite"},   {"Inf", "not a finite"},
      {"*****", "Fortran"},        {"0.00", "is zero"},        {"-3", "is negative"},
      {"1e999", "not one number"}, {"1e300", "outside"},       {"12#", "not one number"},
      {"", "captured nothing"},    {"8 125", "not one number"}};
  for (const auto& [printed, cause] : cases) {
    EXPECT_THAT(refusal("t=(.*)", "t=" + printed), HasSubstr(cause)) << printed;
  }
}

TEST(Numbers, ASignOrAClockOutsideTheCaptureIsNotDropped) {
  for (const char* line : {"-3.5 s", "t=-.5 s", "\u22123.5 s"}) {
    EXPECT_THAT(refusal(R"(([\d.]+) s)", line), HasSubstr("is negative")) << line;
  }
  EXPECT_THAT(refusal(R"(t=-?([\d.]+))", "t=-3"), HasSubstr("is negative"));
  for (const char* line : {"1:23.4s", "1m23.4s", "0.15-103s", "1d12s", "0x10s"}) {
    EXPECT_THAT(refusal(R"(([\d.]+)s)", line), HasSubstr("not one number")) << line;
  }
  EXPECT_EQ(samples(R"(0m([\d.]+)s)", "0m23.4s"), of({23.4}, "s"));
  EXPECT_EQ(samples(R"(time-([\d.]+))", "time-3.5"), of({3.5}));
}

TEST(Numbers, ACommaThatThePatternSpellsPartsFields) {
  for (const char* regex : {R"(^\d+,(\d+))", R"(,(\d+),)", R"(^[^,]*,([^,]+))", R"(.*,(\d+),.*)"}) {
    EXPECT_EQ(samples(regex, "1,250,300\n"), of({250})) << regex;
  }
  EXPECT_EQ(samples("^([^,]+)", "1,250,300\n"), of({1}));
  EXPECT_EQ(samples(R"(^([\d.]+),)", "1.234,5\n"), of({1.234}));
  EXPECT_EQ(samples("^([^,]+)", "1.234,5\n"), of({1.234}));
  EXPECT_EQ(samples("([^,]+)$", "1,250,300\n"), of({300}));
  EXPECT_EQ(samples(R"((\d+), n)", "t=1,250, n=3\n"), of({1250}));
  EXPECT_THAT(refusal(R"((\d+),ok)", "7,250,ok\n"), HasSubstr("several numbers"));
}

TEST(Numbers, PunctuationAroundANumberIsNoPartOfIt) {
  EXPECT_EQ(samples(R"(([\d.]+))", "1.5,2.25,300\n"), of({1.5, 2.25, 300}));
  EXPECT_EQ(samples(R"(t=([\d.]+))", "t=1.234,5.678\nt=0.234,5\nt=1234.567,8\n"),
            of({1.234, 0.234, 1234.567}));
  EXPECT_EQ(samples(R"(took (\S+))", "took 1.5.\ntook 2, then\ntook 1,234.\n"), of({1.5, 2, 1234}));
  EXPECT_EQ(samples(R"(Time\.*(\d+))", "Time......5.5\n"), of({5.5}));
}

std::size_t random_between(std::size_t least, std::size_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::string random_digits(std::size_t least, std::size_t most) {
  return *rc::gen::container<std::string>(random_between(least, most),
                                          rc::gen::elementOf(std::string("0123456789")));
}

TEST(Numbers, AnyCapturedPartGivesTheWholeValueOrARefusal) {
  rc::detail::TestParams seeded;
  seeded.seed = 1;
  seeded.maxSuccess = 1000;
  const auto property = [] {
    const auto pick = [](const auto&... choices) {
      return *rc::gen::element(std::string(choices)...);
    };
    std::string printed = pick("", "", "", "-") + random_digits(1, 3);
    std::string plain = printed;
    const auto add = [&](const std::string& shown, const char* meant, const std::string& digits) {
      printed += shown + digits;
      plain += meant + digits;
    };
    if (const auto mark = pick("", ",", "'"); !mark.empty()) add(mark, "", random_digits(3, 3));
    if (const auto mark = pick("", ".", ","); !mark.empty()) add(mark, ".", random_digits(1, 2));
    if (const auto mark = pick("", "e", "e-", "E+", "D-"); !mark.empty()) {
      add(mark, mark.ends_with('-') ? "e-" : "e", random_digits(1, 2));
    }
    const std::size_t skipped = random_between(0, printed.size() - 1);
    const std::size_t taken = random_between(1, printed.size() - skipped);
    const std::string regex =
        pick("t=.{" + std::to_string(skipped) + "}(.{" + std::to_string(taken) + "})", R"((\d+))",
             R"(.*(\d+))", R"(([\d.]+) s)", R"(([-+\d.]+) s)", R"(t=-?([\d,]+))", R"((\d)\S* s)");
    const auto scan = scan_output({{"t", regex}}, {}, "t=" + printed + " s\n");
    RC_LOG() << regex << " on " << printed;
    if (!scan.refusal) RC_ASSERT(scan.metrics[0] == of({std::stod(plain)}, "s"));
  };
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, seeded);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace
}  // namespace assay::test

#include <gmock/gmock.h>

#include "readers/scanning.hpp"
#include "support/thrown.hpp"

namespace assay::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Scan, EveryMatchOfEveryLineIsASample) {
  EXPECT_EQ(samples(R"(t=(\d+))", "t=4 t=1\nnoise\nt=10\nt=2"),
            (readers::Summary{.count = 4, .min = 1, .max = 10, .median = 3, .sum = 17}));
  EXPECT_EQ(samples(R"(t=(\d+))", "nothing\n").count, 0);
}

TEST(Scan, AnchorsAreTheEndsOfALineAndNoMatchCrossesOne) {
  for (const char* regex : {R"(^t\s+(\d+)$)", R"(\At\s+(\d+)\z)", R"((?-m)^t\s+(\d+)$)"}) {
    EXPECT_EQ(samples(regex, "t 1\r\nat 2\nt 3 x\nt\n4\n\nt 5\nt 6"), of({1, 5, 6})) << regex;
  }
}

TEST(Scan, ColourCodesBetweenLabelAndDigitsAreIgnored) {
  EXPECT_EQ(samples(R"(^time: (\S+)$)", "\x1b[1mtime:\x1b[0m \x1b[32m1.\x1b[1m5\x1b[0m\n"),
            of({1.5}));
}

TEST(Scan, OfAProgressLineOnlyTheLastSegmentThatMatchesCounts) {
  EXPECT_EQ(samples(R"(t=(\S+))", "t=0\rt=nan\rt=1\rt=2 t=3\rdone\r\nt=4\r\n\rt=5\rt=6\r"),
            of({2, 3, 4, 6}));
  EXPECT_THAT(refusal(R"(t=(\S+))", "\nt=1\rt=0\nt=2\rt=3\n"), StartsWith("2: '0' is zero"));
}

TEST(Scan, InvalidUtf8AndNulsMatchLikeAnyByteAndAreEscapedInARefusal) {
  EXPECT_EQ(samples(R"(^a.*t=(\S+))", "\xeb\xff\na\xeb\0 t=2\n"s), of({2}));
  const auto found = scan_output({{"time", R"(t=(\S+))"}}, {}, "\n\n\xeb t=1\xeb\n").refusal;
  ASSERT_TRUE(found);
  EXPECT_EQ(found->metric, "time");
  EXPECT_EQ(found->line, 3);
  EXPECT_EQ(found->text, R"(\xeb t=1\xeb)");
  EXPECT_EQ(found->cause, R"('1\xeb' is not one number)");
}

TEST(Scan, TheEarliestRefusalOfAnyMetricIsGiven) {
  const auto scan = scan_output({{"a", R"(a=(\S+))"}, {"b", R"(b=(\S+))"}}, {}, "b=0\na=0\nb=x\n");
  ASSERT_TRUE(scan.refusal);
  EXPECT_EQ(scan.refusal->metric, "b");
  EXPECT_EQ(scan.refusal->line, 1);
}

TEST(Scan, RequiredPatternsThatNoLineMatchesAreListed) {
  EXPECT_THAT(
      scan_output({}, {"^PASSED$", R"(x\sy)", "FAILED"}, "x\ny\n\x1b[32mPASSED\r\n").missing,
      testing::ElementsAre(R"(x\sy)", "FAILED"));
}

TEST(Scan, OnlyTheGivenBytesAreRead) {
  const TempDir folder;
  const base::File log(folder.write("log", "t=1\nt=2\nt=3\n"), O_RDONLY);
  const readers::Scanner scanner({{"t", R"(t=(\d+))"}}, {});
  EXPECT_EQ(scanner.scan(log, 4, 8).metrics.at(0), of({2}));
  EXPECT_EQ(scanner.scan(log, 4, 999).metrics.at(0), of({2, 3}));
}

TEST(Scan, APatternThatCannotGiveSamplesIsAUsageError) {
  EXPECT_THAT(thrown([] { samples("t=(", ""); }), StartsWith("2: 't=(' of the metric t is not"));
  EXPECT_THAT(thrown([] { samples("t=.*", ""); }), HasSubstr("has no group"));
  EXPECT_THAT(thrown([] { samples("(a)(b)(c)", ""); }), HasSubstr("has 3 groups"));
  EXPECT_THAT(thrown([] { scan_output({}, {"*ok"}, ""); }), StartsWith("2: the required line"));
}

TEST(Scan, AValueIsReadWholeWhereverAPieceOrAWindowEnds) {
  const std::string value = " t=\x1b[1m12.5 ";
  for (const char filler : {'\n', ' '}) {
    for (const std::size_t edge : {readers::long_line, readers::long_line - (64 << 10)}) {
      for (std::size_t shift = 0; shift <= value.size(); shift += 3) {
        const std::string output =
            std::string(edge - shift, filler) + value + std::string(70'000, filler) + "t=2\nt=3";
        ASSERT_EQ(samples(R"(t=([\d.]+))", output), of({12.5, 2, 3})) << edge << " - " << shift;
      }
    }
  }
}

TEST(Scan, AnEnormousLineIsOneLineWithItsOwnEnds) {
  const std::string line = "1 " + std::string(5 * readers::long_line / 2, 'x') + " 2";
  EXPECT_EQ(samples(R"(^(\d))", line + "\n"), of({1}));
  EXPECT_EQ(samples(R"((\d)$)", line + "\n"), of({2}));
  EXPECT_EQ(samples(R"((\d))", line + "\r7\n" + line), of({7, 1, 2}));
  EXPECT_THAT(scan_output({}, {"^x", "x$", "x 2$"}, line).missing,
              testing::ElementsAre("^x", "x$"));
  EXPECT_THAT(refusal(R"(t=(\d))", line + "\n\nt=0"), StartsWith("3: "));
  EXPECT_THAT(refusal(R"(.*(\d))", line), HasSubstr("a match spans over 32 KiB"));
}

TEST(Units, NanosecondsAndMicrosecondsCompareAsSeconds) {
  EXPECT_EQ(samples(R"(([\d.]+) (\S+))", "990 ns\n1.1 us\n"), of({990 / 1e9, 1.1 / 1e6}, "s"));
}

TEST(Units, EachSpellingGoesToItsBase) {
  const std::vector<std::tuple<std::string, double, std::string>> cases{{"\u00b5s", 8e-6, "s"},
                                                                        {"\u03bcs", 8e-6, "s"},
                                                                        {"\xb5s", 8e-6, "s"},
                                                                        {"usec", 8e-6, "s"},
                                                                        {"msec", 8e-3, "s"},
                                                                        {"Seconds.", 8, "s"},
                                                                        {"min", 480, "s"},
                                                                        {"h", 28800, "s"},
                                                                        {"kB", 8e3, "B"},
                                                                        {"KB", 8e3, "B"},
                                                                        {"MiB", 8 << 20, "B"},
                                                                        {"MBytes/sec", 8e6, "B/s"},
                                                                        {"Mb/s", 1e6, "B/s"},
                                                                        {"Gbps", 1e9, "B/s"},
                                                                        {"Gbit/s", 1e9, "B/s"},
                                                                        {"B/us", 8e6, "B/s"},
                                                                        {"GFLOPS", 8e9, "flop/s"},
                                                                        {"Mflop/s", 8e6, "flop/s"},
                                                                        {"ms/step", 8e-3, "s/step"},
                                                                        {"ns/day", 8, "ns/day"},
                                                                        {"zones/s", 8, "zones/s"},
                                                                        {"mb", 8, "mb"},
                                                                        {"kb", 8, "kb"},
                                                                        {"m", 8, "m"}};
  for (const auto& [printed, value, base] : cases) {
    EXPECT_EQ(samples(R"((\d+) (\S+))", "8 " + printed), of({value}, base)) << printed;
  }
}

TEST(Units, AUnitIsReadWholeWhicheverPartIsCaptured) {
  EXPECT_EQ(samples(R"((\d+).*(s))", "5 ms"), of({0.005}, "s"));
  EXPECT_EQ(samples(R"((\d+) ?(\w*))", "5 µs"), of({5e-6}, "s"));
  EXPECT_EQ(samples(R"((\d+) (\w+))", "5 MB/s"), of({5e6}, "B/s"));
  EXPECT_EQ(samples(R"(([\d.]+)\s*([a-z]+))", "7e-5 s"), of({7e-5}, "s"));
}

TEST(Units, DifferentDimensionsInOneRunAreRefused) {
  for (const char* second : {"2 MB", "2 ticks", "2"}) {
    EXPECT_THAT(refusal(R"((\d+) ?(\S+)?)", "1 ms\n"s + second),
                testing::MatchesRegex("2: this sample is .*, but an earlier one is in s .*"));
  }
  EXPECT_THAT(refusal(R"((\d+) (\d+))", "1 2"), HasSubstr("no unit"));
}

TEST(Units, AGroupInsideTheNumberIsNoUnit) {
  EXPECT_EQ(samples(R"(t=(\d+(\.\d+)?))", "t=1.5 ms\nt=2 ms\n"), of({0.0015, 0.002}, "s"));
}

}  // namespace
}  // namespace assay::test

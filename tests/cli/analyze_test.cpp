#include <map>

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Analyze : public AssayTest {
 protected:
  Reply analyze(const Words& files, const Words& flags = {}) const {
    Words words = Words{"analyze", "--json"} + flags;
    for (const std::string& file : files) words.push_back(folder / file);
    return assay(words);
  }

  /// The primary rows.
  std::vector<Json> rows(const Words& files, const Words& flags = {}) const {
    const Reply reply = analyze(files, flags);
    EXPECT_EQ(reply.status, 0) << reply.out << reply.err;
    std::vector<Json> primary;
    for (const Json& row : reply.json().value("results", Json::array())) {
      if (row["primary"] == true) primary.push_back(row);
    }
    return primary;
  }

  static Words members(const std::vector<Json>& rows, const char* name) {
    Words found;
    for (const Json& row : rows) found.push_back(row.at(name));
    return found;
  }

  std::filesystem::path folder = ASSAY_SOURCE_DIR "/tests/data/imports";
};

class AnalyzeSamples : public Analyze {
 protected:
  void SetUp() override {
    folder = ASSAY_SOURCE_DIR "/../shared/samples/benchmarks";
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << "the shared samples are absent";
  }
};

TEST_F(Analyze, AScanOfTwoCommandsHasARowForEachSetting) {
  const auto scan = rows({"hyperfine-scan.json"});
  EXPECT_THAT(members(scan, "case"), ElementsAre("n=0.01", "n=0.02"));
  EXPECT_THAT(members(scan, "arm"), testing::Each("sleep {n} 0.03"));
  EXPECT_THAT(members(scan, "verdict"), testing::Each("worse"));
  EXPECT_THAT(members(scan, "method"), testing::Each("unpaired"));
}

TEST_F(Analyze, AFailingCommandIsNotTheFastest) {
  const auto arms = rows({"hyperfine-twice-and-failing.json"});
  ASSERT_THAT(members(arms, "arm"), ElementsAre("sleep 0.01 #2", "false"));
  EXPECT_EQ(arms[1]["failures"]["false"], 6);
  EXPECT_EQ(arms[1]["verdict"], "worse");
}

TEST_F(Analyze, DataWithoutACoinTripsAGate) {
  const Words files{"go-new.txt", "go-old.txt"};
  EXPECT_EQ(analyze(files, {"--fail-if", "regression"}).status, 0) << "go-old is the baseline";
  EXPECT_EQ(analyze(files, {"--fail-if", "regression", "--names", "go-new,go-old"}).status, 3);
}

TEST_F(Analyze, EncodingsLineEndsAndPipesChangeNothing) {
  for (const auto& [baseline, name] : {std::pair("go-old.txt", "go-new.txt"),
                                       std::pair("hyperfine-scan.json", "hyperfine-scan.json")}) {
    const auto with = [&, old = folder / baseline](const std::string& bytes) {
      dir.write("saved", bytes);
      return shell("cat saved | " + base::quote(assay_program) + " analyze --json " +
                   base::quote(old.string()) + " b=/dev/stdin")
          .json()
          .at("results");
    };
    const std::string text = base::read_file(folder / name);
    std::string windows = "\xef\xbb\xbf";
    std::string wide;
    for (const char byte : text) {
      windows += byte == '\n' ? "\r\n" : std::string(1, byte);
      wide += {byte == '\n' ? '\r' : byte, '\0'};
    }
    for (const std::string& bytes : {windows, "\xff\xfe" + wide})
      EXPECT_EQ(with(bytes), with(text));
  }
}

TEST_F(AnalyzeSamples, GoAgreesWithBenchstat) {
  const auto ours = rows({"go-old.txt", "go-new.txt"});
  const std::string oracle = base::read_file(folder / "go-old-new.benchstat-expected.txt");
  std::size_t next = 0;
  for (const auto line : base::split(oracle, '\n')) {
    if (!line.starts_with("Encode/")) continue;
    const auto cells = base::split(line, ',');
    const Json& row = ours.at(next++);
    const double before = std::stod(std::string(cells[1]));
    const double after = std::stod(std::string(cells[3]));
    EXPECT_EQ(row["case"], std::string(cells[0]));
    EXPECT_NEAR(row["median"]["go-old"], before, before * 1e-9);
    EXPECT_NEAR(row["median"]["go-new"], after, after * 1e-9);
    EXPECT_NEAR(row["ratio"], after / before, 0.005);
    EXPECT_EQ(row["verdict"] == "better", cells[5].starts_with('-'));
    EXPECT_EQ(row["verdict"] == "worse", cells[5].starts_with('+'));
  }
  EXPECT_EQ(next, 2);
  EXPECT_EQ(ours.size(), 2);
}

TEST_F(AnalyzeSamples, TiesAndZeroVarianceHideNoClearWin) {
  const Json row = rows({"go-issue19634.txt"}).at(0);
  EXPECT_EQ(row["arm"], "after");
  EXPECT_EQ(row["verdict"], "better");
  EXPECT_NEAR(row["ratio"], 78.8 / 115, 1e-6);
}

TEST_F(AnalyzeSamples, TwoIdenticalCommandsCarryTheWarningOfDrift) {
  const Reply reply = analyze({"hyperfine-1.15.0-generated-aa.json"});
  EXPECT_EQ(reply.status, 0);
  EXPECT_EQ(reply.primary()["randomised"], false);
  EXPECT_THAT(reply.primary()["warnings"].dump(),
              HasSubstr("drift cannot be told from the change"));
}

TEST_F(AnalyzeSamples, HyperfinesMediansAreOurs) {
  for (const char* name : {"hyperfine-public-two.json", "hyperfine-1.15.0-generated-aa.json",
                           "hyperfine-1.20.0-generated-maxrss.json"}) {
    const Reply reply = analyze({name});
    EXPECT_EQ(reply.json()["results"].size(), 1) << "the inherited memory is no metric";
    const Json exported = Json::parse(base::read_file(folder / name));
    for (const Json& result : exported["results"]) {
      const std::string arm = result["command"];
      EXPECT_NEAR(reply.primary()["median"][arm], result["median"], 1e-12);
      EXPECT_EQ(reply.primary()["runs"][arm], result["times"].size());
    }
  }
  EXPECT_THAT(analyze({"hyperfine-public-one.json"}).out, HasSubstr("nothing to compare"));
  const auto scan = rows({"hyperfine-1.20.0-generated-one-run-failures.json"});
  ASSERT_THAT(members(scan, "case"), ElementsAre("n=0.01", "n=0.02"));
  EXPECT_EQ(scan[1]["failures"], (Json{{"sleep {n}", 0}, {"false", 1}}));
}

TEST_F(AnalyzeSamples, GoogleBenchmarksAggregatesAreNoRuns) {
  for (const char* name :
       {"gbench-2019.json", "gbench-compare-input.json", "gbench-generated-repetitions.json"}) {
    std::map<std::string, int> expected;
    const Json exported = Json::parse(base::read_file(folder / name));
    for (const Json& result : exported["benchmarks"]) {
      if (result.value("run_type", "") != "aggregate")
        ++expected[result["name"].get<std::string>()];
    }
    std::map<std::string, int> found;
    for (const Json& row : rows({name, dir.write("copy", exported.dump())})) {
      found[row["case"].get<std::string>()] = row["runs"]["copy"];
      EXPECT_EQ(row["ratio"], 1);
    }
    EXPECT_EQ(found, expected);
  }
}

TEST_F(AnalyzeSamples, GosOtherSamplesAreRead) {
  EXPECT_NEAR(rows({"go-units.txt"}).at(0)["ratio"], 1.05, 1e-9);
  EXPECT_THAT(members(rows({"go-zero.txt"}, {"--metric", "y"}), "case"),
              ElementsAre("NonZeroOverZero", "NonZeroOverZero2"));
  const auto copy = dir.write("copy", base::read_file(folder / "go-duplicate-names.txt"));
  EXPECT_EQ(rows({"go-duplicate-names.txt", copy}).size(), 4);
  const Words crc{"go-crc-old.txt", "go-crc-new.txt"};
  const auto times = rows(crc);
  const auto rates = rows(crc, {"--metric", "MB/s"});
  ASSERT_EQ(times.size(), 36);
  ASSERT_EQ(rates.size(), 36);
  EXPECT_EQ(times[6]["case"], "CRC32/poly=IEEE/size=1kB/align=0-8");
  EXPECT_EQ(times[6]["verdict"], "better");
  EXPECT_EQ(rates[6]["verdict"], "better");
  EXPECT_GT(rates[6]["ratio"], 1);
}

TEST_F(AnalyzeSamples, OneRunOfEachArmGivesRatiosButNoVerdict) {
  const Words files{"osu-latency-ib.txt", "osu-latency-roce.txt"};
  const auto sizes = rows(files);
  ASSERT_EQ(sizes.size(), 24);
  for (const Json& row : sizes) {
    EXPECT_EQ(row["verdict"], "undecided");
    EXPECT_NEAR(row["ratio"],
                double(row["median"]["osu-latency-roce"]) / double(row["median"]["osu-latency-ib"]),
                1e-9);
  }
  EXPECT_THAT(analyze(files).err, HasSubstr("too few runs for any verdict"));
}

}  // namespace
}  // namespace assay::test

#include "experiment/import/import.hpp"

#include <climits>

#include <gmock/gmock.h>

#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::experiment {
namespace {

class Import : public testing::Test {
 protected:
  History load(const std::vector<std::string>& tables, bool replay = false) {
    std::vector<std::string> files;
    files.reserve(tables.size());
    for (const auto& text : tables)
      files.push_back(folder.write(std::to_string(files.size()), text));
    return import_files(files, {design, rule, replay});
  }

  std::string refusal(const std::vector<std::string>& tables) {
    return test::thrown([&] { load(tables); });
  }

  // A row for each letter, which is the arm that ran first.
  bool is_randomised(const std::string& first_arms) {
    std::string text = "order,a,b\n";
    for (const char first : first_arms) text += first == 'A' ? "AB,1,2\n" : "BA,1,2\n";
    return load({text}).design.randomised;
  }

  const test::TempDir folder;
  Design design;
  StopRule rule;
};

TEST_F(Import, EveryRowOfEveryFileIsAPairWithArmsMatchedByName) {
  const History history = load({"order,old,new\nBA,1,2\n", "order,New,old\nBA,inf,3\n"});
  EXPECT_THAT(history.design.arms, testing::ElementsAre("old", "new"));
  EXPECT_EQ(history.rule.max_pairs, INT_MAX);
  EXPECT_THAT(history.context.at(0).second, testing::HasSubstr((folder / "1").string()));
  EXPECT_FALSE(history.scales.at(0).scale);
  const auto& pairs = history.scales.at(0).pairs;
  ASSERT_EQ(pairs.size(), 2);
  EXPECT_EQ(pairs[0].runs[0].arm, 1);
  EXPECT_EQ(pairs[0].runs[0].metrics.at(0).max, 2);
  EXPECT_EQ(pairs[1].runs[0].arm, 0);
  EXPECT_EQ(pairs[1].runs[0].metrics.at(0).max, 3);
  EXPECT_EQ(pairs[1].runs[1].failure->log, (folder / "1:2").string());
}

TEST_F(Import, OnlyAnOrderThatACoinCouldHaveGivenIsRandomised) {
  EXPECT_TRUE(is_randomised("ABBABAAABABB"));
  EXPECT_TRUE(is_randomised("ABABAB"));
  EXPECT_FALSE(is_randomised("AAAA"));
  EXPECT_FALSE(is_randomised("ABABABABAB"));
  EXPECT_FALSE(is_randomised("ABBAABBAABBA"));
  EXPECT_FALSE(load({"order,a,b\nAB,1,2\nBA,1,2\n", "a,b\n1,2\n"}).design.randomised);
}

TEST_F(Import, FilesThatDoNotBelongTogetherAreRefused) {
  EXPECT_THAT(refusal({"a,b\n1,2\n", "a,c\n1,2\n"}), testing::HasSubstr("has the arms a, c"));
  EXPECT_THAT(refusal({"a,b\n1,2\n", "a,b\n1s,2s\n"}), testing::HasSubstr("its values in s"));
  EXPECT_THAT(test::thrown([&] { import_files({folder / "0", folder / "./0"}, {}); }),
              testing::HasSubstr("given twice"));
}

TEST_F(Import, NamesReplaceThoseOfTheHeader) {
  design.arms = {"off", "on"};
  EXPECT_EQ(load({"a,b\n1,2\n"}).design.arms, design.arms);
  EXPECT_THAT(refusal({"a,b,c\n1,2,3\n"}), testing::HasSubstr("--names gives 2 names"));
}

TEST_F(Import, FixedPairsTakesTheFirstRowsAndRefusesFewer) {
  design.fixed_pairs = 2;
  const auto pairs = load({"a,b\n1,2\n3,4\n5,6\n"}).scales.at(0).pairs;
  ASSERT_EQ(pairs.size(), 2);
  EXPECT_EQ(pairs[1].runs[1].metrics.at(0).max, 4);
  EXPECT_THAT(refusal({"a,b\n1,2\n"}), testing::HasSubstr("asks for 2 pairs"));
}

TEST_F(Import, ReplayDropsAnArmThatIsDecidedAndStopsAtTheLimit) {
  std::string text = "a,slow,noisy\n";
  for (int row = 0; row < 60; ++row) {
    text += std::to_string(1000 + row) + "," + std::to_string(2000 + 7 * row) + "," +
            std::to_string((row % 2 == 0 ? 700 : 1500) + row) + "\n";
  }
  rule.max_pairs = 40;
  const auto pairs = load({text}, true).scales.at(0).pairs;
  ASSERT_EQ(pairs.size(), 40);
  EXPECT_EQ(pairs.front().runs.size(), 3);
  ASSERT_EQ(pairs.back().runs.size(), 2);
  EXPECT_EQ(pairs.back().runs[1].arm, 2);
}

TEST_F(Import, TheColumnsOwnNamesChooseAndOrderThem) {
  design.arms = {"NEW", "old"};
  const History history = load({"order,old,mid,new\nABC,1,2,3\nCAB,4,5,6\n"});
  std::vector<std::pair<std::size_t, double>> runs;
  for (const Pair& pair : history.scales.at(0).pairs) {
    for (const auto& run : pair.runs) runs.emplace_back(run.arm, run.metrics.at(0).max);
  }
  EXPECT_EQ(runs, (decltype(runs){{1, 1}, {0, 3}, {0, 6}, {1, 4}}));
  EXPECT_TRUE(history.design.randomised);
  EXPECT_FALSE(load({"order,old,mid,new\nABC,1,2,3\nBAC,4,5,6\n"}).design.randomised);
}

TEST_F(Import, NamesThatNeitherChooseNorRenameAreRefused) {
  design.arms = {"new", "newer"};
  EXPECT_THAT(refusal({"old,new\n1,2\n"}), testing::HasSubstr("--names gives new, newer, but"));
  design.arms = {"new", "New"};
  EXPECT_THAT(refusal({"old,new\n1,2\n"}), testing::HasSubstr("gives New twice"));
  design.arms = {"new"};
  EXPECT_THAT(refusal({"old,new\n1,2\n"}), testing::HasSubstr("gives 1 name"));
}

}  // namespace
}  // namespace assay::experiment

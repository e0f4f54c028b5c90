#include "apps/catalogue_entries.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "support/temp_dir.hpp"

namespace assay::apps {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The JSON list that a refusal offers, or "valid".
std::string counts_offered(const App& app, int ranks, const Choice& choice = {}) {
  try {
    problem_for(app, choice, ranks);
  } catch (const base::Error& error) {
    return error.fields().at(0).json;
  }
  return "valid";
}

std::string limit_on_ranks(const std::string& limit) {
  return "[[constraint]]\nwhy = 'because'\nvalue = 'ranks'\n" + limit + "\n";
}

TEST(Size, AnEntryWithoutOneMayUseItsNamesForItsOwnValues) {
  const App app =
      small_entry("arguments = ['{{size}}', '{{sy}}']\nset.size = 7\nlet.sy = '2 * size'");
  EXPECT_THAT(problem_for(app, {}, 1).stages.at(0).argv, ElementsAre("p", "7", "14"));
  EXPECT_THAT(problem_for(app, {.assignments = {{"size=4", "--set"}}}, 1).stages.at(0).argv,
              ElementsAre("p", "4", "8"));
  EXPECT_THAT(test::thrown([&] { problem_for(app, {.size = base::Value{"4", "--size"}}, 1); }),
              HasSubstr("has no effect"));
}

TEST(Constraint, EachKindHoldsAtItsEdge) {
  EXPECT_EQ(counts_offered(small_entry(limit_on_ranks("at-most = 4")), 5), "[4]");
  EXPECT_EQ(counts_offered(small_entry(limit_on_ranks("at-least = 4")), 3), "[4]");
  EXPECT_EQ(counts_offered(small_entry(limit_on_ranks("multiple-of = 4")), 9), "[8,12]");
  EXPECT_EQ(counts_offered(small_entry(limit_on_ranks("one-of = [2, 7]")), 3), "[2,7]");
  EXPECT_EQ(counts_offered(small_entry(limit_on_ranks("equals = 'root(ranks, 3)^3'")), 9),
            "[8,27]");
  EXPECT_EQ(counts_offered(small_entry(limit_on_ranks("at-most = 0\nwhen = 'gpus'")), 3), "valid");
}

TEST(Constraint, TheCountsOfferedAreTheNearestThatKeepAllLimits) {
  const App app =
      small_entry("grid = { must-divide = [6, 4] }\n" + limit_on_ranks("multiple-of = 3"));
  EXPECT_EQ(counts_offered(app, 7), "[6,12]");
  EXPECT_EQ(counts_offered(app, 8), "[6,12]");
  EXPECT_EQ(counts_offered(app, 13), "[12,24]");
  EXPECT_EQ(counts_offered(app, 25), "[24]");
  EXPECT_EQ(test::thrown([&] { problem_for(app, {}, 8); }),
            "2: a on 8 ranks: because (8 is not a multiple of 3) | use 6 or 12 ranks, or change "
            "the size or the parameters");
}

TEST(Constraint, AnOverflowOffersCountsToo) {
  EXPECT_EQ(counts_offered(small_entry("work = '2^61 * ranks'"), 8), "[3]");
}

TEST(Constraint, ACountFarOutsideStillGetsAnOffer) {
  EXPECT_EQ(counts_offered(small_entry(limit_on_ranks("at-most = 100")), 100'000'000), "[64]");
}

TEST(Constraint, AnAppWithoutADistributedPathRunsOnOneRank) {
  EXPECT_EQ(counts_offered(small_entry("type = 'no-scaleout-path'"), 4), "[1]");
}

TEST(Constraint, AWarningRefusesNothing) {
  EXPECT_THAT(problem_for(small_entry(limit_on_ranks("at-most = 1\nwarn = true")), {}, 2).warnings,
              ElementsAre("because (2 is over 1)"));
}

TEST(Constraint, AScriptBesideTheEntryJudgesTheCountAndTheOffers) {
  const test::TempDir dir;
  dir.script("even", "test $(($1 % 2)) = 0 || { echo $1 is odd; exit 1; }");
  const App app = find_app(dir.write("a.toml",
                                     "schema = 'assay.app/1'\nprogram = 'p'\n[[smoke.constraint]]\n"
                                     "why = 'pairs'\nscript = ['./even', '{{ranks}}']"));
  EXPECT_THAT(test::thrown([&] { problem_for(app, {}, 5); }),
              HasSubstr("pairs (5 is odd) | use 4 or 6 ranks"));
}

TEST(Choosing, WhatTheAppLacksIsAUsageError) {
  const auto fault = [](const Choice& choice) {
    return test::thrown([&] { problem_for(frozen_entry(), choice, 1); });
  };
  EXPECT_EQ(fault({}), "2: slab has no smoke mode | use --mode strong or --mode weak");
  for (const char* size : {"4x4x4", "0", "-4", "4x", "big", ""}) {
    EXPECT_THAT(fault({Mode::weak, base::Value{size, "--size"}}), HasSubstr("is not a size"))
        << size;
  }
  EXPECT_THAT(fault({Mode::weak, {}, {{"step=1", "--set"}}}), HasSubstr("did you mean steps?"));
  EXPECT_THAT(fault({Mode::weak, {}, {{"steps=1.5", "--set"}}}), HasSubstr("not an integer"));
  EXPECT_THAT(small_entry_fault("", {.size = base::Value{"4", "--size"}}), HasSubstr("no effect"));
}

TEST(Choosing, TheUsersValuesAreNeverTemplates) {
  const Choice choice{.assignments = {{"x={{1/0}} y", "--set"}}, .extra = {"{{x}}"}};
  EXPECT_THAT(
      problem_for(small_entry("arguments = ['{{x}}']\nset.x = ''"), choice, 1).stages[0].argv,
      ElementsAre("p", "{{1/0}} y", "{{x}}"));
}

TEST(Choosing, AnExtraArgumentMayNotOverrideACheckedOneInAnySpelling) {
  const std::string entry =
      "arguments = ['--zone-count', '-1', '-n', 4, 'nx=3', '--steps=2']\nchecked = ['--restart']";
  for (const char* word : {"--zone-count", "--zone-count=2", "-zone-count", "--zone_count", "--zon",
                           "-n", "-n8", "nx=4", "--steps", "--restart"}) {
    EXPECT_THAT(small_entry_fault(entry, {.extra = {word}}), HasSubstr("would override")) << word;
  }
  for (const char* word : {"-1", "4", "-nocite", "--zone-counter", "ny=4", "--", "n"}) {
    EXPECT_EQ(small_entry_fault(entry, {.extra = {word}}), "") << word;
  }
  EXPECT_THAT(small_entry_fault("checked = '*'", {.extra = {"x"}}), HasSubstr("no extra argument"));
}

TEST(Inputs, NoNameLeavesTheRunsFolder) {
  for (const std::string name : {"../x", "/x", "a/../../x", ".", "", "a/"}) {
    for (const std::string table : {"decks", "links"}) {
      EXPECT_THAT(small_entry_fault(table + ".'" + name + "' = 'x'"),
                  HasSubstr("within the run's"));
    }
  }
  EXPECT_THAT(small_entry_fault("links.a = '/'\ndecks = { 'a.b' = '', 'a/x' = '' }"),
              HasSubstr("lies within the deck or link a"));
}

TEST(Inputs, NothingIsWrittenThroughALinkOrOverAFile) {
  const test::TempDir dir;
  dir.write("outside/kept", "kept");
  dir.write("run/old", "old");
  std::filesystem::create_symlink(dir / "outside", dir / "run/folder");
  std::filesystem::create_symlink(dir / "outside/kept", dir / "run/file");
  for (const char* name : {"folder/new", "file", "old"}) {
    EXPECT_NE(test::thrown([&] { lay_out({.decks = {{name, "x"}}}, dir / "run"); }), "") << name;
  }
  EXPECT_EQ(dir.read("outside/kept") + dir.read("run/old") + dir.read("outside/new"), "keptold");
  EXPECT_THAT(test::thrown([&] { lay_out({.links = {{"in", dir / "absent"}}}, dir / "run"); }),
              HasSubstr("2: the input in is missing"));
}

TEST(Inputs, ADryRunsLinesMakeTheSameFiles) {
  const test::TempDir dir;
  const std::string text = "it's $HOME `x` %s \\n\n-e\n";
  const Problem problem{.decks = {{"a b/deck", text}, {"empty", ""}},
                        .links = {{"c/in", dir.write("in put", "data")}}};
  lay_out(problem, dir / "real");
  const std::string script = base::join(lay_out_lines(problem, "-dry run"), "\n");
  ASSERT_TRUE(base::capture({{"sh", "-ec", script}, {}, {}, dir.path()}).ending.succeeded());
  for (const std::string folder : {"real", "-dry run"}) {
    EXPECT_EQ(dir.read(folder + "/a b/deck"), text);
    EXPECT_EQ(dir.read(folder + "/c/in"), "data");
    EXPECT_TRUE(std::filesystem::exists(dir / folder / "empty"));
  }
}

}  // namespace
}  // namespace assay::apps

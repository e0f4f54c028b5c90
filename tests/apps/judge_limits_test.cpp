#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "apps/judge_entries.hpp"
#include "base/text.hpp"
#include "support/thrown.hpp"

// The problems and refusals of the entries that have recorded runs.
namespace assay::apps {
namespace {

using test::shipped_problem;
using testing::HasSubstr;

std::string command_of_entry(const std::string& app, Mode mode, int ranks) {
  return base::join(shipped_problem(app, mode, "", ranks).stages.back().argv, " ");
}

void expect_entry_refuses(const std::string& cause, const std::string& app, Mode mode,
                          const std::string& size, int ranks,
                          const std::vector<std::string>& assignments = {}) {
  EXPECT_THAT(test::thrown([&] { shipped_problem(app, mode, size, ranks, assignments); }),
              testing::AllOf(testing::StartsWith("2: "), HasSubstr(cause)));
}

TEST(CpuEntries, AmgStopsAtTwoToTheThirtyFirstUnknowns) {
  EXPECT_THAT(command_of_entry("amg2023", Mode::weak, 80), HasSubstr("-P 5 4 4 -n 256 256 256"));
  EXPECT_THAT(command_of_entry("amg2023", Mode::strong, 40), HasSubstr("-P 5 4 2 -n 48 60 120"));
  EXPECT_NO_THROW(shipped_problem("amg2023", Mode::weak, "", 127));
  expect_entry_refuses("2147483648 unknowns", "amg2023", Mode::weak, "", 128);
  EXPECT_NO_THROW(shipped_problem("amg2023", Mode::weak, "", 128, {"index_bits=64"}));
  expect_entry_refuses("matrix entries", "amg2023", Mode::weak, "512", 1);
  expect_entry_refuses("problems are 1 and 2", "amg2023", Mode::smoke, "", 1, {"problem=3"});
}

TEST(CpuEntries, KripkeKeepsEveryDivisibility) {
  EXPECT_THAT(command_of_entry("kripke", Mode::weak, 40),
              HasSubstr("--procs 5,4,2 --zones 160,128,64"));
  EXPECT_THAT(command_of_entry("kripke", Mode::weak, 80),
              HasSubstr("--procs 5,4,4 --zones 160,128,128"));
  expect_entry_refuses("", "kripke", Mode::strong, "9", 2);
  expect_entry_refuses("", "kripke", Mode::strong, "8x3x3", 4, {"zset_x=4"});
  expect_entry_refuses("zone sets", "kripke", Mode::weak, "", 2, {"zset_y=3"});
  expect_entry_refuses("group sets", "kripke", Mode::weak, "", 1, {"gset=5"});
  expect_entry_refuses("octants", "kripke", Mode::weak, "", 1, {"dset=12"});
  expect_entry_refuses("octants", "kripke", Mode::weak, "", 1, {"quad=4"});
  expect_entry_refuses("100 directions", "kripke", Mode::weak, "", 1, {"quad=100"});
}

TEST(CpuEntries, CloverLeafAsksForABuiltInReferenceOnlyAtItsSize) {
  const auto deck = [](Mode mode, int ranks, const std::vector<std::string>& assignments = {}) {
    return shipped_problem("cloverleaf", mode, "", ranks, assignments).decks.at("clover.in");
  };
  EXPECT_THAT(deck(Mode::smoke, 1), HasSubstr("test_problem 2\n"));
  EXPECT_THAT(deck(Mode::strong, 40), HasSubstr("test_problem 4\n"));
  EXPECT_THAT(deck(Mode::strong, 1, {"steps=86"}), HasSubstr("test_problem 0\n"));
  EXPECT_THAT(deck(Mode::weak, 40), HasSubstr("x_cells=30720\ny_cells=19200\n"));
}

TEST(CpuEntries, TeaLeafsWiderDomainDoesNotBorrowTheAnswerOfASquareOne) {
  EXPECT_EQ(shipped_problem("tealeaf", Mode::strong, "8000", 4).decks.at("tea.problems"),
            "8000 8000 10 95174738769e-9\n");
  EXPECT_EQ(shipped_problem("tealeaf", Mode::weak, "4000", 4).decks.at("tea.problems"),
            "0 8000 10 0e-9\n");
}

TEST(CpuEntries, BransonWarnsThatParticlePassingIsUnvalidated) {
  EXPECT_THAT(shipped_problem("branson", Mode::strong, "", 2).warnings, testing::IsEmpty());
  EXPECT_THAT(shipped_problem("branson", Mode::strong, "", 2, {"transport=PARTICLE_PASS"}).warnings,
              testing::ElementsAre(HasSubstr("unvalidated")));
  expect_entry_refuses("REPLICATED or", "branson", Mode::strong, "", 2, {"transport=other"});
}

TEST(CpuEntries, MiniWeatherIsBoundByItsCompiledSize) {
  EXPECT_NO_THROW(shipped_problem("miniweather", Mode::strong, "100x50", 50));
  expect_entry_refuses("100 compiled columns", "miniweather", Mode::strong, "100x50", 51);
  expect_entry_refuses("no weak mode", "miniweather", Mode::weak, "", 2);
}

TEST(CpuEntries, LammpsAndHpccRefuseWhatTheyCannotHold) {
  expect_entry_refuses("32-bit ids", "lammps", Mode::weak, "200", 80);
  expect_entry_refuses("without a block", "hpcc", Mode::strong, "100", 4);
  EXPECT_THAT(shipped_problem("hpcc", Mode::weak, "1000", 4).size, HasSubstr("order 2000 on 2x2"));
}

}  // namespace
}  // namespace assay::apps

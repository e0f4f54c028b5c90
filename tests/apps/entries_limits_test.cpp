// The limits of the shipped entries, each on both of its sides.
#include <gmock/gmock.h>

#include "apps/entries.hpp"

namespace assay::apps::entries {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

auto refused(const std::string& why, const std::string& fix = "") {
  return testing::AllOf(testing::StartsWith("2: "), HasSubstr(why), HasSubstr("| " + fix));
}

TEST(EntryLimits, AmgHoldsFewerThanTwoToThe31Unknowns) {
  const Ask amg{"amg2023", Mode::weak, "256"};
  EXPECT_EQ(amg.refusal(127), "");
  EXPECT_THAT(amg.refusal(128), refused("2147483648", "use 127 ranks"));
}

TEST(EntryLimits, ExaMiniMdHoldsTwentyMillionAtomsARank) {
  EXPECT_EQ((Ask{"examinimd", Mode::strong, "170"}.refusal(1)), "");
  const Ask larger{"examinimd", Mode::strong, "171"};
  EXPECT_THAT(larger.refusal(1), refused("neighbour list", "use 2 ranks"));
  EXPECT_EQ(larger.refusal(2), "");
}

TEST(EntryLimits, ExaMiniMdHoldsTwoToThe31AtomsInAll) {
  const Ask md{"examinimd", Mode::weak, "170"};  // 19,652,000 a rank
  EXPECT_EQ(md.refusal(109), "");
  EXPECT_THAT(md.refusal(110), refused("ids", "use 109 ranks"));
}

TEST(EntryLimits, ExaMpmsSlabIsNoThinnerThanItsHalo) {
  const Ask coarse{"exampm", Mode::strong, "100"};
  EXPECT_THAT(coarse.command(35), HasSubstr("DamBreak 0.010000 2 3 "));
  EXPECT_THAT(coarse.refusal(36), refused("halo", "use 35 ranks"));
  const Ask fine{"exampm", Mode::strong, "200"};
  EXPECT_THAT(fine.command(40), HasSubstr("DamBreak 0.005000 2 3 "));
  EXPECT_THAT(fine.refusal(80), refused("halo", "use 68 ranks"));
}

TEST(EntryLimits, ExaMpmsCellDividesItsCube) {
  EXPECT_THAT((Ask{"exampm", Mode::strong, "10"}.command(1)), HasSubstr(" 0.100000 "));
  EXPECT_THAT((Ask{"exampm", Mode::strong, "30"}.refusal(1)), refused("exact decimal"));
}

TEST(EntryLimits, KripkesZonesGroupsAndDirectionsDivide) {
  EXPECT_THAT((Ask{"kripke", Mode::strong, "64"}.refusal(40)), refused("64", "use 32 or 64 ranks"));
  EXPECT_THAT((Ask{"kripke", Mode::weak, "", {"gset=5"}}.refusal(1)), refused("group sets"));
  EXPECT_THAT((Ask{"kripke", Mode::weak, "", {"quad=100"}}.refusal(1)), refused("direction sets"));
  EXPECT_THAT((Ask{"kripke", Mode::weak, "", {"zset_x=3"}}.refusal(1)), refused("zone sets"));
}

TEST(EntryLimits, Heat3dsStrongGridDivides) {
  const Ask heat{"heat3d_mpi", Mode::strong, "512"};
  EXPECT_THAT(heat.refusal(40), refused("512", "use 32 or 64 ranks"));
  EXPECT_THAT(heat.command(32), HasSubstr("--px 4 --py 4 --pz 2 --nx 128 --ny 128 --nz 256"));
}

TEST(EntryLimits, Heat3dsDomainIsACube) {
  EXPECT_EQ((Ask{"heat3d_mpi", Mode::strong, "32x32x32"}.refusal(1)), "");
  EXPECT_THAT((Ask{"heat3d_mpi", Mode::strong, "48x24x24"}.refusal(1)), refused("cube"));
  EXPECT_EQ((Ask{"heat3d_mpi", Mode::weak, "24"}.on(2).size), "30x30x30 points");
}

TEST(EntryLimits, LaghosAndRemhosNeedAnElementForEachRank) {
  for (const std::string app : {"laghos", "remhos"}) {
    const Ask ask{app, Mode::strong, "1"};
    EXPECT_EQ(ask.refusal(64), "");
    EXPECT_THAT(ask.refusal(80), refused("64 elements", "use 64 ranks"));
  }
}

TEST(EntryLimits, LaghosAndRemhosKeepTheirCountersFromOverflowing) {
  EXPECT_THAT((Ask{"laghos", Mode::weak}.refusal(129)), refused("counter", "use 128 ranks"));
  EXPECT_THAT((Ask{"remhos", Mode::weak}.refusal(81)), refused("counter", "use 80 ranks"));
  for (const std::string app : {"laghos", "remhos"}) {
    EXPECT_EQ((Ask{app, Mode::weak, "", {"hypre_bits=64"}}.refusal(4096)), "");
    EXPECT_THAT((Ask{app, Mode::weak, "", {"steps=-1"}}.refusal(1)), refused("limit on its steps"));
  }
}

TEST(EntryLimits, RemhosKeepsItsGpuSolvers) {
  EXPECT_THAT((Ask{"remhos", Mode::weak}.command(2)), HasSubstr("-ho 3 -lo 5 -fct 2"));
  for (const std::string flag : {"-ho", "-lo", "-fct", "--ho-type", "--lo-type", "--fct-type"}) {
    EXPECT_THAT((Ask{"remhos", Mode::weak, "", {}, {flag, "1"}}.refusal(2)), refused(flag));
  }
}

TEST(EntryLimits, MiniWeatherIsBoundByItsCompiledSize) {
  EXPECT_THAT((Ask{"miniweather", Mode::strong, "100x50"}.refusal(80)),
              refused("compiled", "use 50 ranks"));
  EXPECT_THAT((Ask{"miniweather", Mode::weak}.refusal(2)), refused("no weak mode"));
}

TEST(EntryLimits, HaccsTwoStagesShareOneGridOfRanks) {
  const Problem problem = Ask{"haccabanapm", Mode::weak}.on(40);
  ASSERT_EQ(problem.stages.size(), 2U);
  EXPECT_THAT(problem.stages[0].argv,
              ElementsAre(testing::EndsWith("pm_ic"), "indat.params", "start.h5"));
  EXPECT_THAT(problem.stages[1].argv, ElementsAre("pm_run", "start.h5", "end.h5", "indat.params"));
  for (const Stage& stage : problem.stages) {
    EXPECT_EQ(stage.variables.at("PMKOKKOS_TOPOLOGY"), "5,4,2");
  }
  EXPECT_THAT(problem.warnings, IsEmpty());
}

TEST(EntryLimits, HaccOnlyWarnsOfAnUnevenGrid) {
  EXPECT_THAT((Ask{"haccabanapm", Mode::strong}.on(40).warnings),
              ElementsAre(HasSubstr("do not divide 256")));
}

TEST(EntryLimits, Vlp4dKeepsTenPointsBetweenCuts) {
  const Ask vlasov{"vlp4d_mpi", Mode::strong, "20"};
  EXPECT_THAT(vlasov.on(16).warnings, ElementsAre(HasSubstr("no cut")));
  EXPECT_THAT(vlasov.refusal(17), refused("10 points", "use 16 ranks"));
}

TEST(EntryLimits, AppsWithoutADistributedPathTakeOneRank) {
  for (const std::string app : {"p3_heat3d", "p3_vlp4d", "cabanapic", "shaw"}) {
    EXPECT_EQ(Ask{app}.refusal(1), "");
    EXPECT_THAT(Ask{app}.refusal(2), refused("no distributed path", "use 1 rank"));
    EXPECT_THAT((Ask{app, Mode::strong}.refusal(1)), refused("no strong mode"));
  }
}

TEST(EntryLimits, AModeThatAnAppLacksIsRefused) {
  EXPECT_THAT((Ask{"exampm", Mode::weak}.refusal(1)), refused("no weak mode"));
}

TEST(EntryLimits, AnExtraArgumentMayNotOverrideACheckedOne) {
  const std::vector<std::pair<std::string, std::string>> overrides{
      {"amg2023", "-n"},     {"kripke", "--zones"},           {"laghos", "-rs"},
      {"laghos", "--mesh"},  {"examinimd", "--input-lammps"}, {"hipbone", "--dimx"},
      {"heat3d_mpi", "-nx"}, {"vlp4d_mpi", "--file"},         {"miniem", "--x-elements=9"}};
  for (const auto& [app, flag] : overrides) {
    EXPECT_THAT((Ask{app, Mode::weak, "", {}, {flag}}.refusal(2)), refused("would override"))
        << app;
  }
  EXPECT_THAT((Ask{"laghos", Mode::weak, "", {}, {"-pool", "8"}}.command(2)),
              testing::EndsWith(" -pool 8"));
}

}  // namespace
}  // namespace assay::apps::entries

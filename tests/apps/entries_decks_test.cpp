// The problems that the shipped entries set on 40 and 80 GPUs.
#include <gmock/gmock.h>

#include "apps/entries.hpp"

namespace assay::apps::entries {
namespace {

using testing::HasSubstr;

std::string weak_command(const std::string& app, int ranks) {
  return Ask{app, Mode::weak}.command(ranks);
}

std::string weak_deck(const std::string& app, int ranks, const std::string& name) {
  return Ask{app, Mode::weak}.on(ranks).decks.at(name);
}

TEST(EntryDecks, SizesOfOneRankStayFixedInAWeakStudy) {
  EXPECT_THAT(weak_command("amg2023", 80), HasSubstr("-P 5 4 4 -n 256 256 256"));
  EXPECT_THAT(weak_command("hipbone", 80), HasSubstr("-nx 24 -ny 24 -nz 24 -px 5 -py 4 -pz 4"));
  for (const std::string app : {"laghos", "remhos"}) {
    EXPECT_THAT(weak_command(app, 80), testing::EndsWith("-epm 32768"));
    EXPECT_THAT(weak_command(app, 80), testing::Not(testing::ContainsRegex(" -(rs|m) ")));
  }
}

TEST(EntryDecks, GlobalSizesGrowWithTheGridInAWeakStudy) {
  EXPECT_THAT(weak_deck("examinimd", 40, "melt.in"), HasSubstr("block 0 500 0 400 0 200\n"));
  EXPECT_THAT(weak_deck("haccabanapm", 1, "indat.params"), HasSubstr("NG 256\nNP 256\nRL 256\n"));
  EXPECT_THAT(weak_deck("haccabanapm", 8, "indat.params"), HasSubstr("NG 512\nNP 512\nRL 512\n"));
  EXPECT_THAT(weak_deck("vlp4d_mpi", 40, "landau.dat"), HasSubstr("x points: 320\ny points: 128"));
  EXPECT_THAT(weak_command("heat3d_mpi", 40), HasSubstr("--pz 2 --nx 352 --ny 440 --nz 880"));
  EXPECT_THAT(weak_command("miniem", 40), HasSubstr("=240 --y-elements=192 --z-elements=96"));
}

TEST(EntryDecks, AStrongStudyKeepsItsWorkAndAWeakOneItsWorkARank) {
  for (const App& app : catalogue()) {
    if (app.type != Type::native_mpi) continue;
    for (const Mode mode : app.modes) {
      if (mode == Mode::smoke) continue;
      const Ask ask{app.name, mode};
      const double growth = ask.on(8).work / ask.on(1).work;
      // Linpack keeps its memory a rank, so its work grows faster.
      if (app.name == "hpcc" && mode == Mode::weak) continue;
      EXPECT_EQ(growth, mode == Mode::weak ? 8 : 1) << app.name;
    }
  }
}

TEST(EntryDecks, WithoutGpusNoEntryAsksForOne) {
  for (const std::string app : {"laghos", "remhos", "exampm", "hipbone"}) {
    EXPECT_THAT(Ask{app}.command(1), testing::ContainsRegex(" (cuda|CUDA)")) << app;
    EXPECT_THAT(base::join(problem_for(find_app(app), {}, 1).stages.back().argv, " "),
                testing::Not(testing::ContainsRegex(" (cuda|CUDA|-gam|-ga)( |$)")));
  }
}

}  // namespace
}  // namespace assay::apps::entries

#include "launch/fold.hpp"

#include <gmock/gmock.h>

#include "support/temp_dir.hpp"

namespace assay::launch {
namespace {

using rank::encode_record;
using rank::Kind;

std::string end_record(int rank, const base::Ending& ending) {
  return encode_record(Kind::end, rank, rank::encode_fields(rank::fields_of(ending)));
}

class Folding : public testing::Test {
 public:
  test::TempDir dir;

  Outcome fold(const std::string& records) const {
    dir.write("run/node1", records);
    std::filesystem::remove(dir / "log");
    Log log(dir / "log");
    Outcome outcome{.ranks = std::vector<RankOutcome>(2), .launcher = base::Ending{.exit_code = 0}};
    Fold folding(dir / "run", log, outcome);
    folding.take_new();
    outcome.last_lines = folding.finish();
    return outcome;
  }
};

TEST_F(Folding, LinesThatRanksWroteInPiecesComeOutWhole) {
  fold(encode_record(Kind::out, 0, "t=1") + encode_record(Kind::out, 1, "t=3\nt=") +
       encode_record(Kind::err, 0, "9\n") + encode_record(Kind::out, 0, "2\n") +
       encode_record(Kind::out, 1, "4"));
  EXPECT_EQ(dir.read("log"), "t=3\n9\nt=12\nt=4\n");
}

TEST_F(Folding, ARunCountsOnlyWithEveryWholeEndRecord) {
  const std::string records = end_record(0, {.exit_code = 0}) + end_record(1, {.exit_code = 0});
  EXPECT_EQ(failure_of(fold(records)), std::nullopt);
  for (std::size_t cut = 0; cut < records.size(); ++cut) {
    EXPECT_TRUE(failure_of(fold(records.substr(0, cut)))) << cut;
  }
}

TEST_F(Folding, ARankThatExitsWithZeroAfterASignalDoesNotCount) {
  const auto records =
      end_record(0, {.exit_code = 0, .stopped_by = 15}) + end_record(1, {.exit_code = 3});
  EXPECT_EQ(failure_of(fold(records)),
            "rank 1 exited with status 3; rank 0 was ended from outside by SIGTERM");
}

TEST_F(Folding, TwoProcessesThatClaimOneRankSpoilTheRun) {
  const std::string start = encode_record(Kind::start, 0, "pid=5\n");
  const auto ends = end_record(0, {.exit_code = 0}) + end_record(1, {.exit_code = 0});
  EXPECT_EQ(failure_of(fold(start + start + ends)), "rank 0 started twice");
}

TEST_F(Folding, AFailedRanksLastLinesOutliveThoseOfManyLaterNodes) {
  constexpr int ranks = 200;
  for (int rank = 0; rank < ranks; ++rank) {
    dir.write("run/node" + std::to_string(rank),
              encode_record(Kind::err, rank, rank == 0 ? "no memory" : "fine\n") +
                  end_record(rank, {.exit_code = rank == 0 ? 1 : 0}));
  }
  Log log(dir / "log");
  Outcome outcome{.ranks = std::vector<RankOutcome>(ranks)};
  Fold folding(dir / "run", log, outcome);
  EXPECT_TRUE(folding.take_new());
  EXPECT_THAT(folding.finish(), testing::EndsWith("[99] fine\n[0] no memory\n"));
  EXPECT_EQ(log.next_line(), ranks + 1);
}

}  // namespace
}  // namespace assay::launch

#include "workflow/sdiag/sdiag.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/file.hpp"
#include "support/thrown.hpp"

namespace assay::workflow {
namespace {

using testing::HasSubstr;

constexpr std::int64_t some_midnight = 1786147200;

std::string sdiag_row(const std::string& name, int id, std::int64_t count, std::int64_t time) {
  return fmt::format("\t{:<16}({:8}) count:{:<6} ave_time:{:<6} total_time:{}\n", name, id, count,
                     time / count, time);
}

// Its times are seconds from a midnight.
std::string sdiag_text(int now, int since, const std::string& users,
                       const std::string& types = "") {
  return fmt::format(
      "sdiag output at Sat ({})\nData since      Sat ({})\n"
      "Remote Procedure Call statistics by message type\n{}\n"
      "Remote Procedure Call statistics by user\n{}",
      some_midnight + now, some_midnight + since, types, users);
}

RpcDelta delta_of_texts(const std::string& before, const std::string& after,
                        const std::string& user = "bench") {
  return rpcs_between(parse_sdiag(before, "a"), parse_sdiag(after, "b"), user);
}

std::string sdiag_refusal(const std::string& before, const std::string& after) {
  return test::thrown([&] { delta_of_texts(before, after); });
}

std::string bench_row(std::int64_t count, std::int64_t time) {
  return sdiag_row("bench", 7, count, time);
}

TEST(Sdiag, MidnightIsAcceptedButNoOtherNewStart) {
  const std::string before = sdiag_text(-500, -86400, bench_row(10, 100));
  const RpcDelta delta = delta_of_texts(before, sdiag_text(900, 2, bench_row(13, 150)));
  EXPECT_TRUE(delta.spans_midnight);
  EXPECT_EQ(delta.user.count, 3);
  EXPECT_EQ(delta.user.microseconds, 50);
  for (const int since : {-20, 61, 400}) {
    EXPECT_THAT(sdiag_refusal(before, sdiag_text(900, since, bench_row(13, 150))),
                HasSubstr("no daily roll"));
  }
}

TEST(Sdiag, ARestartJustAfterTheRollIsNoSecondRoll) {
  EXPECT_THAT(
      sdiag_refusal(sdiag_text(5, 0, bench_row(1, 9)), sdiag_text(99, 30, bench_row(5, 50))),
      HasSubstr("no daily roll"));
}

TEST(Sdiag, AResetThatMidnightHidesShowsInAnyCounterThatFell) {
  const std::string before = sdiag_text(-500, -86400, bench_row(10, 100) + sdiag_row("u", 8, 5, 50),
                                        sdiag_row("PING", 1, 9, 90));
  const std::string grown = bench_row(20, 200);
  EXPECT_THAT(sdiag_refusal(before, sdiag_text(9, 0, grown)), HasSubstr("counters of u fell"));
  EXPECT_THAT(sdiag_refusal(before, sdiag_text(9, 0, grown + sdiag_row("u", 8, 5, 50),
                                               sdiag_row("PING", 1, 8, 95))),
              HasSubstr("counters of PING fell"));
}

TEST(Sdiag, ACountWrapsAt32BitsOnlyWhileItsTimeGrows) {
  const std::string before = sdiag_text(1, 0, bench_row(4294967290, 50'000'000'000));
  EXPECT_EQ(delta_of_texts(before, sdiag_text(2, 0, bench_row(4, 50'000'000'100))).user.count, 10);
  EXPECT_THAT(sdiag_refusal(before, sdiag_text(2, 0, bench_row(4, 100))), HasSubstr("reset"));
}

TEST(Sdiag, AMissingRowIsExplained) {
  std::string users;
  for (int uid = 100; uid < 299; ++uid) users += sdiag_row(fmt::format("u{}", uid), uid, 1, 1);
  const std::string roomy = sdiag_text(1, 0, users);
  const std::string full = roomy + sdiag_row("last", 299, 1, 1);
  EXPECT_THAT(sdiag_refusal(roomy, roomy), HasSubstr("only after one call"));
  EXPECT_THAT(sdiag_refusal(full, full), HasSubstr("first 200 users"));
}

TEST(Sdiag, ARowIsFoundByALongNameOrAUid) {
  const std::string name = "a.very.long.user.name";
  const Snapshot snapshot =
      parse_sdiag(sdiag_text(1, 0, sdiag_row(name, 7, 3, 9) + sdiag_row("admin", 0, 4, 8)), "a");
  EXPECT_EQ(row_of(snapshot, name).rpcs.count, 3);
  EXPECT_EQ(row_of(snapshot, "7").name, name);
  EXPECT_EQ(row_of(snapshot, "root").name, "admin");
}

TEST(Sdiag, DamagedOrSwappedOutputIsRefused) {
  const std::string good = sdiag_text(5, 0, bench_row(10, 12345));
  EXPECT_THAT(sdiag_refusal(good, sdiag_text(1, 0, bench_row(1, 1))), HasSubstr("earlier one"));
  EXPECT_THAT(sdiag_refusal(good, good + bench_row(1, 1)), HasSubstr("b:7: bench has a second"));
  EXPECT_THAT(sdiag_refusal(good, good + "***********\n" + good), HasSubstr("second output"));
  EXPECT_THAT(sdiag_refusal(good.substr(0, good.size() - 2), good), HasSubstr("cut short"));
  EXPECT_EQ(sdiag_refusal(good.substr(0, good.size() - 1), good), "");
  EXPECT_THAT(sdiag_refusal(good, good + "\tu (8) count:\n"), HasSubstr("not a row"));
  EXPECT_THAT(sdiag_refusal("sdiag: error", good), HasSubstr("not the output of sdiag"));
  EXPECT_THAT(sdiag_refusal("{\"statistics\":", good), HasSubstr("not sdiag's JSON"));
}

TEST(Sdiag, TextAndJsonCanBeCompared) {
  const RpcDelta delta = delta_of_texts(sdiag_text(5, 0, bench_row(10, 100)), R"({"statistics": {
      "req_time_start": {"set": true, "number": 1786147200},
      "rpcs_by_user": [{"user": "bench", "user_id": 7, "count": 12, "total_time": 130}]}})");
  EXPECT_EQ(delta.user.count, 2);
  EXPECT_FALSE(delta.spans_midnight);
}

// From Slurm 22.05.8, in its first second, after three jobs, and after `sdiag --reset`.
TEST(Sdiag, AFreshControllersFirstStampIsNoReset) {
  const auto recorded = [](const std::string& name) {
    return base::read_file(ASSAY_SOURCE_DIR "/tests/data/workflow/sdiag/" + name);
  };
  const RpcDelta delta = delta_of_texts(recorded("before.txt"), recorded("after.txt"), "alice");
  EXPECT_EQ(delta.user.count, 3);
  EXPECT_FALSE(delta.spans_midnight);
  for (const char* first : {"before.txt", "after.txt"}) {
    EXPECT_THAT(test::thrown(
                    [&] { delta_of_texts(recorded(first), recorded("after-reset.txt"), "alice"); }),
                HasSubstr("reset or restarted"));
  }
}

class SharedSdiag : public testing::Test {
 public:
  const std::filesystem::path folder = ASSAY_SOURCE_DIR "/../shared/samples/workflow";

  void SetUp() override {
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << "the shared samples are not here";
  }
  Snapshot read(const std::string& name) const {
    return parse_sdiag(base::read_file(folder / name), name);
  }
};

TEST_F(SharedSdiag, EverySampleGivesEachOfItsRows) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().lexically_relative(folder);
    const bool boundary = name.ends_with("before.txt") || name.ends_with("after.txt");
    if (!entry.is_regular_file() || (name.find("sdiag/") == std::string::npos && !boundary))
      continue;
    const std::string text = base::read_file(entry.path());
    std::size_t rows = 0;
    for (std::size_t at = 0; (at = text.find("total_time", at + 1)) != std::string::npos;) ++rows;
    const Snapshot snapshot = read(name);
    EXPECT_EQ(snapshot.by_type.size() + snapshot.by_user.size(), rows) << name;
    EXPECT_TRUE(snapshot.server_threads && snapshot.agent_queue) << name;
    ++files;
  }
  EXPECT_GE(files, 41);
}

TEST_F(SharedSdiag, AnOldOutputHasNoTablesAndJsonIsRead) {
  const Snapshot old = read("sdiag/2017-no-rpc-tables.txt");
  EXPECT_THAT(test::thrown([&] { row_of(old, "root"); }), HasSubstr("no table of RPCs"));
  EXPECT_EQ(row_of(read("sdiag/23.02.4.json"), "root").rpcs.microseconds, 24828276785);
  EXPECT_EQ(read("sdiag/24.05.5.json").since, 1739822537);
}

TEST_F(SharedSdiag, RealWindowsGiveTheirAuthorsFigures) {
  const std::string run = "asu-campaign/dev/rep1/native/sdiag/boundary_";
  const RpcDelta delta = rpcs_between(read(run + "before.txt"), read(run + "after.txt"), "bench");
  EXPECT_EQ(delta.user.count, 5120);
  EXPECT_EQ(delta.user.microseconds, 15173451);
  EXPECT_EQ(delta.root.count, 20058);
  EXPECT_EQ(delta.all.count, 25178);
  EXPECT_EQ(delta.life_cycle.count, 4 * 4923);
  const RpcDelta roll = rpcs_between(read("sdiag/26.05.1-before-roll.txt"),
                                     read("sdiag/26.05.1-after-roll.txt"), "bench");
  EXPECT_TRUE(roll.spans_midnight);
  EXPECT_EQ(roll.user.count, 13);
}

}  // namespace
}  // namespace assay::workflow

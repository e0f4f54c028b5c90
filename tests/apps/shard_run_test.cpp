#include <gmock/gmock.h>

#include "apps/shard/shard.hpp"
#include "base/file.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::apps {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Lays a run out, starts its ranks one after another, and judges it.
class ShardRun : public testing::Test {
 public:
  test::TempDir dir;
  App app;
  Problem problem;

  // `body` is the program: a script that gets the offset and the count.
  void define(const std::string& body, const std::string& more = "",
              const std::string& merit = "time") {
    dir.script("program", body);
    app =
        find_app(dir.write("app.toml", R"(schema = "assay.app/1"
title = "t"
type = "sharded-embarrassingly-parallel"
program = "./program"
arguments = ["{{offset}}", "{{count}}"]
merit = { name = "m", unit = "s", pattern = 'merit (\S+)', kind = ")" +
                                           merit + "\" }\n[smoke]\n[batch]\nitems = 10\n" + more));
  }

  Judgement run(int ranks, int started = 100) {
    problem = problem_for(app, {}, ranks);
    const test::TempDir folder;
    const Stage stage = lay_out_run(app, problem, folder / "it's here").at(0);
    int status = 0;
    for (int rank = 0; rank < std::min(ranks, started); ++rank) {
      base::Command command{stage.argv, stage.variables};
      command.variables["ASSAY_RANK"] = std::to_string(rank);
      status = std::max(status, base::capture(command, {}).ending.status());
    }
    return judge_run(app, problem, {folder / "it's here", {}, 1, status});
  }

  std::string refusal(const std::string& more) {
    return test::thrown([&] {
      define("", more);
      problem_for(app, {}, 2);
    });
  }
};

const std::string shard_claims = "says-count = 'did (\\d+)'\nsays-offset = 'from (\\d+)'\n";
const std::string shard_sum = R"(reduce = { total = "sum" }
[[check]]
name = "total"
kind = "reference"
pattern = 'total (\d+)'
values = [45]
)";
const std::string shard_adder = "echo merit 1 total $(($1 * $2 + $2 * ($2 - 1) / 2))";

TEST_F(ShardRun, AReferenceIsForTheReducedAnswer) {
  define(shard_adder, shard_sum);
  for (const int ranks : {1, 3, 10}) EXPECT_EQ(run(ranks).state, CheckState::passed) << ranks;
}

TEST_F(ShardRun, AProgramThatIgnoresItsOffsetIsWrongAndHasNoValue) {
  define("set 0 $2; " + shard_adder, shard_sum);
  EXPECT_EQ(run(1).state, CheckState::passed);
  const Judgement two = run(2);
  EXPECT_EQ(two.state, CheckState::wrong);
  EXPECT_THAT(two.why, HasSubstr("20 is more than 0 from the 45"));
  EXPECT_EQ(two.value, std::nullopt);
}

TEST_F(ShardRun, WhatTheShardsSayTheyDidMustTileTheBatch) {
  define("echo merit 1 did $2 from $1", shard_claims);
  EXPECT_EQ(run(3).state, CheckState::unchecked);
  define("echo merit 1 did $2 from 0", shard_claims);
  EXPECT_EQ(run(2).why, "the shards do not tile the batch: item 0 is in two shards");
  define("echo merit 1 did 3 from $1", shard_claims);
  EXPECT_EQ(run(3).why, "the shards do not tile the batch: item 3 is in no shard");
  define("echo merit 1", shard_claims);
  EXPECT_EQ(run(2).state, CheckState::wrong);
}

TEST_F(ShardRun, TheSlowestShardRatesTheRun) {
  define("echo merit $(($1 + 2))");
  EXPECT_EQ(run(2).value, 7);
  // 4, 3 and 3 items, at 2, 6 and 9 a second.
  define("echo merit $(($1 + 2))", "", "rate");
  EXPECT_EQ(run(3).value, 5);
}

TEST_F(ShardRun, AShardThatFailsOrNeverRanFailsTheRun) {
  define("echo merit 1; exit $1");
  EXPECT_EQ(run(2).why, "shard 1: it exited with status 5");
  const Judgement cut = run(2, 1);
  EXPECT_EQ(cut.state, CheckState::failed);
  EXPECT_EQ(cut.why, "shard 1 did not finish");
}

TEST_F(ShardRun, AJoinIsInTheBatchsOrderAndNeedsEveryItem) {
  const std::string join = R"(reduce = { all = "join" }
[[check]]
name = "all"
kind = "agrees"
pattern = '^(\d+)$'
pick = "all"
)";
  define("echo merit 1; seq $1 $(($1 + $2 - 1))", join);
  EXPECT_THAT(run(3).answers["all"], ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  define("echo merit 1; seq $1 8 | head -n $2", join);
  EXPECT_EQ(run(2).why, "all: shard 1 printed 4 numbers, not 5");
}

TEST_F(ShardRun, DecksAndVariablesGetEachRanksSliceAsText) {
  define("[ \"$(cat deck)\" = \"$1 $2\" ] && [ \"$FIRST\" = \"\\$(false) $1\" ] && echo merit 1",
         "[decks]\ndeck = '{{offset}} {{count}}'\n[env]\nFIRST = '$(false) {{offset}}'\n");
  EXPECT_EQ(run(3).value, 1);
}

TEST_F(ShardRun, ADryRunsLinesMakeTheSameFolders) {
  const std::string input = dir.write("in", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  define("", "slice = [{ file = 'data/in' }]\n[links]\n'data/in' = '" + input + "'\n");
  problem = problem_for(app, {}, 3);
  lay_out_run(app, problem, dir / "real");
  std::vector<std::string> lines;
  describe_run(app, problem, dir / "dry", lines);
  lines.emplace_back("diff -rN real dry");
  const auto pasted =
      base::capture({{"sh", "-ec", base::join(lines, "\n")}, {}, {}, dir.path()}, {});
  EXPECT_TRUE(pasted.ending.succeeded()) << pasted.out << pasted.err;
  EXPECT_EQ(dir.read("real/rank-1/data/in"), "4\n5\n6\n");
}

TEST_F(ShardRun, AnEntryThatCouldNotBeJudgedIsRefused) {
  const std::string check = "[[check]]\nname = 'c'\npattern = '(x)'\nkind = ";
  EXPECT_THAT(refusal(check + "'agrees'"), HasSubstr("has no reduction"));
  EXPECT_THAT(refusal("reduce = { c = 'sum' }\n" + check + "'says'"), HasSubstr("by itself"));
  EXPECT_THAT(refusal("reduce = { c = 'summ' }\n" + check + "'agrees'"), HasSubstr("sum"));
  EXPECT_THAT(refusal(check + "'says'\nunless = '{{count}}'"), HasSubstr("differ by rank"));
  EXPECT_THAT(refusal("slice = [{ file = 'in' }]"), HasSubstr("names no input"));
  EXPECT_THAT(refusal("says-count = 'did'"), HasSubstr("exactly one group"));
  EXPECT_THAT(refusal("multiple = 10"), HasSubstr("use 1 rank"));
  EXPECT_THAT(refusal("[[before]]\nprogram = 'true'"),
              HasSubstr("app.toml:10: before: shards and replicas cannot have [[before]]"));
  EXPECT_EQ(refusal("[[before]]\nprogram = 'true'\nwhen = 'gpus'"), "");
}

TEST_F(ShardRun, RanksThatWouldAllDoTheSameAreNoShards) {
  const auto file = dir.write("same.toml", R"(schema = "assay.app/1"
title = "t"
type = "sharded-embarrassingly-parallel"
program = "true"
arguments = ["{{count}}"]
batch = { items = 4 }
[smoke]
)");
  EXPECT_THAT(test::thrown([&] { problem_for(find_app(file), {}, 2); }),
              HasSubstr("makes replicas"));
}

}  // namespace
}  // namespace assay::apps

#include <map>

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class BenchmarkTable : public AssayTest {
 public:
  BenchmarkTable() {
    variables["XDG_CONFIG_HOME"] = dir / "config";
    // Each argument is SIZE:MICROSECONDS.
    dir.script("osu", R"(echo '# OSU MPI Latency Test v7.4'; echo '# Size    Avg Latency(us)'
for row; do echo "${row%:*}    ${row#*:}"; done)");
  }

  static std::map<std::string, Json> by_case(const Reply& reply) {
    std::map<std::string, Json> rows;
    reply.primary();
    const Json results = reply.json()["results"];
    for (const Json& row : results) {
      if (row["primary"] == true) rows[row["case"].get<std::string>()] = row;
    }
    return rows;
  }

  const std::string own_reader = R"(format = "lines"
[[column]]
name = "time"
line = '^(?P<label>\w+) took (?P<value>\S+) (?P<unit>\w+)$'
)";
};

TEST_F(BenchmarkTable, EachSizeGetsAVerdictWhateverTheOrderOfTheRows) {
  for (const char* warmup : {"0", "1"}) {
    const Reply reply = compare({"--fresh", "--warmup", warmup, "--metric", "osu", "--metric",
                                 "wall", "./osu 8:1.0 1024:8.0", "./osu 1024:4.0 8:2.0"});
    auto rows = by_case(reply);
    ASSERT_EQ(rows.size(), 2U);
    EXPECT_EQ(rows["8"]["verdict"], "worse");
    EXPECT_NEAR(rows["8"]["ratio"], 2, 1e-6);
    EXPECT_EQ(rows["1024"]["verdict"], "better");
    EXPECT_NEAR(rows["1024"]["ratio"], 0.5, 1e-6);
    EXPECT_EQ(journal_records("rows"), 1U);
    EXPECT_EQ(assay({"report", "--json", "out"}).json()["results"], reply.json()["results"]);
  }
}

TEST_F(BenchmarkTable, ARowOfZerosCostsTheOthersNothing) {
  auto rows = by_case(compare({"--metric", "osu", "./osu 0:0.00 8:1", "./osu 0:0.00 8:2"}));
  EXPECT_TRUE(rows["0"]["ratio"].is_null());
  EXPECT_EQ(rows["8"]["verdict"], "worse");
}

TEST_F(BenchmarkTable, ARowOfZerosLeavesNoGateOpen) {
  const Reply reply =
      compare({"--fail-if", "worse", "--metric", "osu", "./osu 0:0.00 8:2", "./osu 0:0.00 8:1"});
  EXPECT_EQ(by_case(reply)["8"]["verdict"], "better");
  EXPECT_THAT(reply.err, Not(HasSubstr("the gate did not decide")));
}

TEST_F(BenchmarkTable, AReadersFileMayEndInCapitals) {
  dir.write("MINE.TOML", own_reader);
  auto rows = by_case(compare({"--metric", "MINE.TOML", "echo x took 2 s", "echo x took 1 s"}));
  EXPECT_NEAR(rows["x"]["ratio"], 0.5, 1e-6);
}

TEST_F(BenchmarkTable, ArmsWhoseRowsDifferAreRefused) {
  const Reply reply = compare({"--metric", "osu", "./osu 8:1 16:2", "./osu 8:1 32:2"});
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err, HasSubstr("lacks 1 row (16) and adds 1 row (32)"));
}

TEST_F(BenchmarkTable, ALaterRunThatLacksARowFails) {
  dir.script("b", "echo >>runs; [ $(wc -l <runs) = 3 ] && exec ./osu 16:2; ./osu 8:1 16:2");
  const Reply reply = compare({"--metric", "osu", "--pairs", "4", "./osu 8:1 16:2", "./b"});
  EXPECT_EQ(reply.primary()["failures"]["b"], 1);
  EXPECT_THAT(reply.err, HasSubstr("lacks 1 row (8)"));
}

TEST_F(BenchmarkTable, AFailedCheckFailsTheRunThoughItExitsWithZero) {
  const Reply reply =
      compare({"--metric", "osu", "./osu 8:1", "./osu 8:1; echo DATA VALIDATION ERROR"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("own check failed"));
}

TEST_F(BenchmarkTable, ResumeAfterKillKeepsTheRowsAndThePairs) {
  dir.script("b", R"(echo >>runs
if [ $(wc -l <runs) = 5 ]; then touch waiting; exec sleep 300; fi; ./osu 16:1 8:3)");
  const Words words = comparison({"--metric", "osu", "--pairs", "12", "./osu 8:1 16:2", "./b"});
  Background first(command(words), dir / "first");
  ASSERT_TRUE(eventually([&] { return exists("waiting"); }));
  first.end(SIGKILL);
  const Reply reply = assay(words);
  EXPECT_THAT(reply.err, HasSubstr("which holds 3 pairs"));
  auto rows = by_case(reply);
  EXPECT_EQ(rows["8"]["pairs"], 12);
  EXPECT_NEAR(rows["8"]["ratio"], 3, 1e-6);
  EXPECT_NEAR(rows["16"]["ratio"], 0.5, 1e-6);
  EXPECT_EQ(journal_records("rows"), 1U);
}

TEST_F(BenchmarkTable, AUsersReaderIsPartOfTheExperiment) {
  dir.write("readers/mine.toml", own_reader);
  const Words words{"--metric", "readers/mine.toml", "echo solve took 2 s",
                    "echo solve took 500 ms"};
  EXPECT_NEAR(by_case(compare(words))["solve"]["ratio"], 0.25, 1e-6);
  dir.write("readers/mine.toml", own_reader + "higher-is-better = true\n");
  const Reply changed = compare(words);
  EXPECT_THAT(changed.err, HasSubstr("the hash of the reader mine was"));
  EXPECT_EQ(changed.primary()["verdict"], "worse");

  std::filesystem::remove(dir / "readers/mine.toml");
  dir.write("again.toml", dir.read("out/experiment.toml"));
  EXPECT_THAT(compare({"-f", "again.toml"}).err, HasSubstr("nothing ran"));
  EXPECT_EQ(compare({"-f", "again.toml", "--fresh"}).primary()["verdict"], "worse");
}

TEST_F(BenchmarkTable, AUsersReaderIsFoundByName) {
  dir.write("config/assay/readers/mine.toml", own_reader);
  EXPECT_EQ(
      compare({"--metric", "mine:time", "echo x took 2 s", "echo x took 1 s"}).primary()["verdict"],
      "better");
  EXPECT_THAT(compare({"--metric", "mien", "true", "true"}).err, HasSubstr("did you mean mine?"));
  EXPECT_THAT(compare({"--metric", "nccl:bus", "true", "true"}).err, HasSubstr("algbw, busbw"));
}

TEST_F(BenchmarkTable, OnlyWhatARunAddsToItsResultFileIsRead) {
  dir.script("hpcc",
             R"(printf 'Success=1\nHPL_Tflops=%s\nEnd of Summary section.\n' $1 >>hpccoutf.txt)");
  shell("./hpcc 0.001");
  auto rows = by_case(compare({"--metric", "hpcc", "./hpcc 2", "./hpcc 3"}));
  EXPECT_NEAR(rows["HPL"]["ratio"], 1.5, 1e-6);
  EXPECT_EQ(rows["HPL"]["verdict"], "better");
  EXPECT_THAT(dir.read("out/1n-1r/b.log"), HasSubstr("HPL_Tflops=3"));

  const Reply stale = compare({"--metric", "hpcc", "./hpcc 2", "sh -c 'touch hpcc*.txt'"});
  EXPECT_EQ(stale.status, 2);
  EXPECT_THAT(stale.err, HasSubstr("wrote nothing new to hpccoutf.txt"));
}

TEST_F(BenchmarkTable, TheReaderIsSuggestedOnceWhereItIsMissed) {
  const Words arms{"--fresh", "--pairs", "2", "./osu 8:1", "./osu 8:2"};
  EXPECT_EQ(occurrences(compare(arms).err, "--metric osu"), 1U);
  EXPECT_THAT(compare(Words{"--metric", "osu"} + arms).err, Not(HasSubstr("looks like")));
  EXPECT_THAT(compare(Words{"--metric", "imb"} + arms).err,
              AllOf(HasSubstr("--metric osu"), HasSubstr("no row of the Intel MPI Benchmarks")));
  EXPECT_THAT(compare(printed(Words{"--warmup", "0"} + arms)).err, HasSubstr("--metric osu"));
}

TEST_F(BenchmarkTable, NoiseTakesAReader) {
  dir.script("noisy", "echo >>runs; ./osu 8:1.$(wc -l <runs) 16:2");
  const Reply reply = assay({"noise", "--json", "--pairs", "8", "--metric", "osu", "./noisy"});
  EXPECT_GT(reply.json()["cv"], 0) << reply.err;
}

TEST_F(BenchmarkTable, NetpipeOverTwoTransportsGetsAVerdictPerSize) {
  if (shell("command -v NPopenmpi && command -v mpirun.openmpi").status != 0)
    GTEST_SKIP() << "NetPIPE for Open MPI is not installed";
  const auto over = [](const std::string& transport) {
    return "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 2 --mca pml ob1 "
           "--mca mpi_yield_when_idle 1 --mca btl_tcp_if_include lo --mca btl self," +
           transport + " NPopenmpi -l 1024 -u 2048 -n 5 -p 0";
  };
  const Reply reply = compare(
      {"--metric", "netpipe:time", "--pairs", "8", "--warmup", "0", over("tcp"), over("vader")});
  auto rows = by_case(reply);
  ASSERT_EQ(rows.size(), 3U) << reply.out;
  // Which is faster depends on the machine's load.
  for (const char* size : {"1024", "1536", "2048"}) {
    EXPECT_EQ(rows[size]["unit"], "s");
    EXPECT_EQ(rows[size]["pairs"], 8);
    EXPECT_EQ(rows[size]["failures"], Json::parse(R"({"a": 0, "b": 0})"));
    EXPECT_GT(rows[size]["ratio"], 0);
    EXPECT_TRUE(rows[size]["verdict"].is_string());
  }
}

TEST_F(BenchmarkTable, AFrozenJournalWithRowsGivesItsResult) {
  auto rows =
      by_case(assay({"report", "--json", ASSAY_SOURCE_DIR "/tests/data/frozen/journal-1-rows"}));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows["8"]["verdict"], "worse");
  EXPECT_NEAR(rows["65536"]["ratio"], 0.5, 1e-6);
}

}  // namespace
}  // namespace assay::test

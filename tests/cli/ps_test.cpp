#include "support/flux.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

class Ps : public AssayTest {
 public:
  void SetUp() override {
    variables = {{"XDG_STATE_HOME", dir / "state"}};
    // Each rank tells its own pid, and then becomes `sleep`.
    dir.script("rank", "echo $$ >>pids; echo $$ >pid$ASSAY_RANK; exec sleep 300");
  }

  Background start(const Words& words, const std::string& name = "live") const {
    return {command(words), dir / name};
  }
  static Words two_ranks(const Words& rest) {
    return Words{"run", "--ranks", "2", "--allow-oversubscribe", "--launcher", "none"} + rest;
  }
  int pid_in(const std::string& name) const {
    eventually([&] { return lines_in(name) == 1; });
    return std::stoi(dir.read(name));
  }
  Json listed(const Words& words = {}) const {
    const Reply reply = assay(Words{"ps", "--json"} + words);
    if (reply.status != 0) throw std::runtime_error(reply.err);
    return reply.json().at("processes");
  }
};

TEST_F(Ps, ListsALiveRunAndLaterItsKeptTableInEveryFormat) {
  Background live = start(two_ranks({"--out", "out", "./rank"}));
  const std::array pids{pid_in("pid0"), pid_in("pid1")};
  const Json ranks = listed();
  ASSERT_EQ(ranks.size(), 2);
  for (std::size_t rank = 0; rank < 2; ++rank) {
    EXPECT_EQ(ranks[rank]["pid"], pids.at(rank));
    EXPECT_EQ(ranks[rank]["local_id"], rank);
    EXPECT_EQ(ranks[rank]["host"], base::host_name());
  }
  EXPECT_EQ(listed({"out", "--rank", "7,1"})[0]["pid"], pids[1]);
  EXPECT_EQ(listed({"--local-id", "0", "--host", base::host_name()}).size(), 1);
  live.end(SIGTERM);

  EXPECT_THAT(assay({"ps"}).err, HasSubstr("no launch of yours is live"));
  EXPECT_TRUE(std::filesystem::is_empty(dir / "state/assay/live"));
  const Json kept = listed({"out"});
  EXPECT_EQ(kept[1]["pid"], pids[1]);
  EXPECT_EQ(kept[1]["executable"], (dir / "rank").string());
  for (const std::string format : {"tsv", "compact", "flux", "json"}) {
    const std::string ps = base::quote(assay_program) + " ps ";
    EXPECT_EQ(shell(ps + "out --format " + format + " | " + ps + "- --json").json()["processes"],
              kept);
  }
  EXPECT_THAT(assay({"ps", "out", "--host", "elsewhere"}).err, HasSubstr("no rank fits"));
  EXPECT_EQ(assay({"ps", "out", "--rank", "x"}).status, 2);
}

TEST_F(Ps, GivesTheProgramBelowAScriptAndLeavesOutARankThatHasEnded) {
  dir.script("outer", "[ $ASSAY_RANK = 0 ] && exit; ./rank; true");
  const Background live = start(two_ranks({"./outer"}));
  const int program = pid_in("pid1");
  ASSERT_TRUE(eventually([&] { return listed().size() == 1; }));
  EXPECT_EQ(listed()[0]["pid"], program);
  EXPECT_THAT(assay({"ps"}).err, HasSubstr("already ended: rank 0"));
  EXPECT_EQ(assay({"ps", "--format", "compact"}).status, 1);
}

TEST_F(Ps, GivesTheMpiProgramAmongAScriptsChildren) {
  for (const std::string mpi : {"openmpi", "mpich"}) {
    const std::string program = ASSAY_BUILD_DIR "/examples/faults-" + mpi;
    if (!std::filesystem::exists(program)) GTEST_SKIP() << "this MPI is not installed: " << mpi;
    dir.write("pids", "");
    dir.script("outer", "sleep 300 & " + base::quote(program) + " hang | cat");
    const Background live = start({"run", "--ranks", "1", "--mpi", mpi, "./outer"});
    const int pid = pid_in("pids");
    const Json ranks = listed();
    ASSERT_EQ(ranks.size(), 1);
    EXPECT_EQ(ranks[0]["pid"], pid);
    EXPECT_EQ(ranks[0]["executable"], std::filesystem::canonical(program).string());
  }
}

TEST_F(Ps, APidWithAnotherStartTimeIsNotTheRanks) {
  const Background live = start(two_ranks({"--out", "out", "./rank"}));
  const int pid = pid_in("pid0");
  ASSERT_EQ(listed().size(), 2);
  // As if rank 0 had been killed with its wrapper, and its pid had gone to another process.
  ASSERT_EQ(shell("sed -i '/^pid=" + std::to_string(pid) +
                  "$/,/^ticks=/{/^ticks=/y/0123456789/1234567890/}' out/live/*/*")
                .status,
            0);
  const Json ranks = listed();
  ASSERT_EQ(ranks.size(), 1);
  EXPECT_EQ(ranks[0]["rank"], 1);
}

TEST_F(Ps, SeveralLaunchesAreListedAndAKilledOneIsForgotten) {
  Background run = start({"run", "./rank"});
  const int first = pid_in("pid0");
  const Background plain = start(comparison({"./rank", "./rank b"}), "plain");
  const int second = pid_in("pid");
  const Reply both = assay({"ps"});
  EXPECT_EQ(both.status, 2);
  const std::size_t title = both.err.find(": the run of ./rank");
  ASSERT_NE(title, std::string::npos) << both.err;
  EXPECT_EQ(listed({"--step", both.err.substr(title - 6, 6)})[0]["pid"], first);
  EXPECT_EQ(listed({"out"})[0]["pid"], second);

  run.end(SIGKILL);
  EXPECT_EQ(listed()[0]["pid"], second);
  EXPECT_TRUE(eventually([&] { return !is_alive(first); }));
}

TEST_F(Ps, WithoutAHomeALaunchIsFoundByItsFolder) {
  variables["XDG_STATE_HOME"] = dir / "rank";
  const Background live = start({"run", "--out", "out", "./rank"});
  const int pid = pid_in("pid0");
  EXPECT_EQ(listed({"out"})[0]["pid"], pid);
}

TEST_F(Ps, AComparisonKeepsEachRunsTableAndSurvivesATornLine) {
  dir.script("arm", "echo $$ >>pids$1");
  const Words flags{"--ranks", "1", "--launcher", "none", "--health", "off", "--pairs", "2"};
  ASSERT_EQ(compare(flags + Words{"./arm a", "./arm b"}).status, 0);
  const std::string pids = dir.read("pidsb");
  EXPECT_EQ(listed({"out", "--run", "b/warm-up"})[0]["pid"], std::stoi(pids));
  EXPECT_THAT(assay({"ps", "out", "--run", "c"}).err, HasSubstr("b/pair-2"));
  const Json last = listed({"out"});
  shell("head -c 40 out/1n-1r/processes.txt >torn; cat torn >>out/1n-1r/processes.txt");
  EXPECT_EQ(listed({"out"}), last);

  ASSERT_EQ(compare({"--fresh", "--health", "off", "--pairs", "2", "./arm c", "./arm  c"}).status,
            0);
  EXPECT_THAT(dir.read("pidsc"), testing::EndsWith(listed({"out"})[0]["pid"].dump() + "\n"));
}

TEST_F(Ps, OpensKeptTablesOfVersion1) {
  const Json ranks = listed({ASSAY_SOURCE_DIR "/tests/data/frozen/processes-1", "--run", "report"});
  ASSERT_EQ(ranks.size(), 4);
  EXPECT_EQ(ranks[3]["host"], "node2");
  EXPECT_EQ(ranks[3]["local_id"], 1);
}

// Flux 0.88's own table puts these four ranks on node01 to node04.
TEST_F(Ps, AFluxJobWithOneTaskOnOneNodeAndThreeOnTheNextComesOutRight) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({});
  variables["FLUX_URI"] = instance.uri();
  dir.script("task",
             "echo \"$FLUX_TASK_RANK node0$(($(flux getattr rank) + 1)) "
             "$FLUX_TASK_LOCAL_ID $$\" >>said; exec sleep 300");
  const std::string job(
      base::trim(shell("flux submit -N2 -n4 --taskmap='manual:[[0,1,1,1],[1,1,3,1]]' ./task").out));
  ASSERT_TRUE(eventually([&] { return lines_in("said") == 4; }));
  const Reply reply = assay({"ps", "--job", job, "--format", "tsv"});
  dir.write("listed", reply.out);
  EXPECT_EQ(shell("sed 1d listed | cut -f 1-4 | tr '\t' ' '").out, shell("sort said").out)
      << reply.err;
  EXPECT_EQ(occurrences(reply.out, "node02"), 3);
  shell("flux cancel " + job + "; flux job wait-event " + job + " clean");
  EXPECT_THAT(assay({"ps", "--job", job}).err, HasSubstr("is not running"));
}

using SlowPs = Ps;

TEST_F(SlowPs, FindsItsOwnLaunchInFluxFromAShellOutsideTheInstance) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance instance({.distinct_hosts = false});
  variables["FLUX_URI"] = instance.uri();
  dir.script("outer", "./rank; true");
  const Background live = start({"run", "--cluster", "flux", "--nodes", "2", "./outer"});
  const std::array pids{pid_in("pid0"), pid_in("pid1")};
  variables["FLUX_URI"] = std::nullopt;
  const Json ranks = listed();
  ASSERT_EQ(ranks.size(), 2);
  EXPECT_EQ(ranks[0]["pid"], pids[0]);
  EXPECT_EQ(ranks[1]["pid"], pids[1]);
}

}  // namespace
}  // namespace assay::test

#include "base/affinity.hpp"
#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

const Words allreduce_metric{"--metric", R"(t=allreduce (\S+) (\S+))", "--expect", "ranks"};

class TwoCores : public AssayTest {
 public:
  void SetUp() override {
    if (assay({"run", "--ranks", "2", "--launcher", "none", "true"}).status == 12) {
      GTEST_SKIP() << "two MPI ranks need two cores";
    }
  }
};

class Mpi : public TwoCores, public testing::WithParamInterface<const char*> {
 public:
  static std::string program(const std::string& name, const std::string& mpi = GetParam()) {
    return ASSAY_BUILD_DIR "/examples/" + name + "-" + mpi;
  }
  static std::string other_mpi() {
    return GetParam() == std::string("mpich") ? "openmpi" : "mpich";
  }

  void SetUp() override {
    if (!std::filesystem::exists(program("allreduce"))) {
      GTEST_SKIP() << "this MPI is not installed: " << GetParam();
    }
    TwoCores::SetUp();
  }
};

INSTANTIATE_TEST_SUITE_P(Real, Mpi, testing::Values("openmpi", "mpich"),
                         [](const auto& test) { return test.param; });

TEST_P(Mpi, TheMatchingMpirunFormsOneWorldAndReachesAVerdict) {
  const Reply reply = compare(allreduce_metric + Words{"--ranks", "2", "--require", "rank 1 of 2",
                                                       program("allreduce") + " chunked",
                                                       program("allreduce") + " single"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.primary()["verdict"], "better");
  EXPECT_EQ(reply.primary()["ranks"], 2);
  EXPECT_THAT(reply.err, HasSubstr("as the program links"));
  EXPECT_FALSE(exists("out/live"));
}

TEST_P(Mpi, ASweepHasAResultPerScaleAndWallComesWithAWarning) {
  const std::string arm = program("allreduce") + " single";
  const Reply reply = compare({"--ranks", "1,2", "--pairs", "1", "--warmup", "0", arm, arm});
  const Json results = reply.json()["results"];
  EXPECT_EQ(results[0]["ranks"], 1);
  EXPECT_EQ(results[1]["ranks"], 2);
  EXPECT_EQ(results[1]["primary"], true);
  EXPECT_THAT(results[1]["warnings"].dump(), HasSubstr("--metric"));
  EXPECT_THAT(dir.read("out/1n-1r/a.log"), HasSubstr("rank 0 of 1"));
  EXPECT_THAT(dir.read("out/1n-2r/b.log"), HasSubstr("rank 1 of 2"));
}

TEST_P(Mpi, EachRankHasACoreOfItsOwnUnlessTheArmIsUnbound) {
  dir.write("run.toml", "ranks = 2\npairs = 1\nwarmup = 0\nmpi = '" + std::string(GetParam()) + R"('
[[arm]]
command = "grep Cpus_allowed_list /proc/self/status"
[[arm]]
command = "grep Cpus_allowed_list /proc/self/status"
bind = "none"
)");
  ASSERT_EQ(compare({"-f", "run.toml"}).status, 0);
  const std::string all = "\t" + base::affinity().to_string() + "\n";
  EXPECT_EQ(occurrences(dir.read("out/1n-2r/a.log"), all), 0);
  EXPECT_EQ(shell("grep Cpus out/1n-2r/a.log | sort -u | wc -l").out, "2\n");
  EXPECT_EQ(occurrences(dir.read("out/1n-2r/b.log"), all), 2);
}

TEST_P(Mpi, AnArmsLibraryPathStaysInFront) {
  const Reply reply = compare({"--ranks", "2", "--mpi", GetParam(), "--pairs", "1", "--env",
                               "LD_LIBRARY_PATH=/mine", "--require", "^/mine(:|$)",
                               "printenv LD_LIBRARY_PATH", "printenv LD_LIBRARY_PATH"});
  EXPECT_EQ(reply.status, 0) << reply.err;
}

TEST_P(Mpi, TheMessageOfAnAbortAfterTwoMegabytesIsShown) {
  const Reply reply = compare({"--ranks", "2", "--fail-max", "1", program("faults") + " abort",
                               program("faults") + " none"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("| [1] the mesh has a negative volume"));
  EXPECT_THAT(dir.read("out/1n-2r/a.log"), testing::ContainsRegex("=== cut: [0-9]{7} bytes"));
}

TEST_P(Mpi, TheMessageOfAnAbortIsKeptThoughTheWrapperNeverRunsAgain) {
  const Reply reply = compare({"--ranks", "2", "--fail-max", "1",
                               program("faults") + " abort-unheard", program("faults") + " none"});
  EXPECT_THAT(reply.err, HasSubstr("| [1] the mesh has a negative volume"));
  EXPECT_THAT(dir.read("out/1n-2r/a.log"), testing::ContainsRegex("=== cut: 3[0-9]{6} bytes"));
}

TEST_P(Mpi, AHungRankTimesOutAndLeavesNoProcess) {
  const Reply reply = compare({"--ranks", "2", "--fail-max", "1", "--timeout", "4s",
                               program("faults") + " hang", program("faults") + " none"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("ranks 0-1 timed out"));
  EXPECT_EQ(lines_in("pids"), 2);
  EXPECT_THAT(living("pids"), IsEmpty());
}

TEST_P(Mpi, AKilledAssayLeavesNoRank) {
  const std::string arm = program("faults") + " hang";
  Background live(command(comparison({"--ranks", "2", arm, arm})), dir / "live");
  ASSERT_TRUE(eventually([&] { return lines_in("pids") == 2; }));
  live.end(SIGKILL);
  EXPECT_TRUE(eventually([&] { return living("pids").empty(); }));
}

TEST_P(Mpi, ARunWithAnEndRecordMissingLosesItsPair) {
  const Reply reply = compare(
      printed({"--ranks", "2", "--mpi", GetParam(), "--pairs", "2", "--warmup", "0", "echo t=1",
               "echo t=1; if [ $ASSAY_RANK = 1 ] && mkdir once; then kill -KILL $PPID; fi"}));
  EXPECT_EQ(reply.primary()["failures"]["b"], 1);
  EXPECT_THAT(reply.err, HasSubstr("left no end record"));
}

TEST_P(Mpi, BehindAScriptTheNamedMpiIsUsedAndTheWrongOneIsCaught) {
  if (!std::filesystem::exists(program("allreduce", other_mpi()))) {
    GTEST_SKIP() << "this MPI is not installed: " << other_mpi();
  }
  dir.script("wrapper", "exec " + program("allreduce") + " single");
  const Words words =
      allreduce_metric + Words{"--ranks", "2", "--pairs", "1", "./wrapper", "./wrapper"};
  const Reply right = compare(Words{"--mpi", GetParam(), "--require", "rank 1 of 2"} + words);
  EXPECT_EQ(right.status, 0) << right.err;
  EXPECT_THAT(right.err, HasSubstr("as --mpi asks"));
  const Reply wrong = compare(Words{"--mpi", other_mpi()} + words);
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr(std::string("pass --mpi ") + GetParam()));
  EXPECT_THAT(compare(Words{"--dry-run"} + words).err, HasSubstr("the one on the PATH"));
  EXPECT_THAT(compare({"--mpi", other_mpi(), program("allreduce"), "true"}).err,
              HasSubstr("does not fit the program"));
}

TEST_P(Mpi, ADryRunsLineRunsWhenPastedAndLauncherArgumentsArrive) {
  const Words variable = GetParam() == std::string("mpich")
                             ? Words{"--launcher-arg", "-genv", "--launcher-arg", "WORD=a,b"}
                             : Words{"--launcher-arg", "-x", "--launcher-arg=WORD=a,b"};
  const Reply reply = assay(Words{"compare", "--dry-run", "--ranks", "2", "--mpi", GetParam()} +
                            variable + Words{"echo $WORD >>words", "touch : x"});
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
  // An input that never ends, like a terminal's: MPICH's mpirun can die of SIGPIPE when it passes
  // the end of its input to ranks that have already left.
  EXPECT_EQ(shell("set -e; mkfifo idle; exec <>idle\n" + reply.out).status, 0) << reply.out;
  EXPECT_EQ(dir.read("words"), "a,b\na,b\n");
  EXPECT_TRUE(exists(":"));
}

using Lammps = TwoCores;

TEST_F(Lammps, TwoDecksAreComparedOnTheirLoopTime) {
  if (!base::find_program("lmp")) GTEST_SKIP() << "LAMMPS (lmp) is not installed";
  const std::string deck = "lmp -log none -in " ASSAY_SOURCE_DIR "/tests/data/lammps/";
  const Reply reply = compare({"--ranks", "2", "--metric", R"(loop=Loop time of (\S+) on 2 procs)",
                               "--expect", "1", deck + "long-cutoff.in", deck + "short-cutoff.in"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.primary()["verdict"], "better");
  EXPECT_THAT(dir.read("out/report.html"), HasSubstr("long-cutoff.in"));
}

}  // namespace
}  // namespace assay::test

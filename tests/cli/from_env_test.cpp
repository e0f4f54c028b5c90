#include "support/flux.hpp"
#include "support/original.hpp"

namespace assay::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class FromEnv : public AssayTest {
 public:
  void SetUp() override {
    variables = {{"CLUSTER", "local"},   {"PLUGIN", "toy"}, {"N", "1"},
                 {"TARGET", "3"},        {"BIND", "none"},  {"ASSAY_LAUNCHER", "none"},
                 {"ASSAY_HEALTH", "off"}};
    dir.write("plugins/toy.sh", R"sh(
bench_arms() { echo "on off"; }
bench_arm_cmd() { echo "-x ARM=$1 -x 'NOTE=a b' sh -c './toy $RANDOM'"; }
bench_ldpath() { echo /toy/lib; }
bench_ppn() { echo 1; }
bench_expect() { echo $(($1 * PPN)); }
bench_sample_grep() { echo '(took|needed)'; }
)sh");
    program("");
  }

  /// `first` sees in $run how often its arm has been started. Run 1 is the warm-up.
  void program(const std::string& first) const {
    dir.script("toy", "echo >>runs.$ARM; run=$(wc -l <runs.$ARM)\n" + first + R"sh(
[ "$NOTE $LD_LIBRARY_PATH" = "a b /toy/lib" ] || exit 9
if [ $ARM = on ]; then echo "took 1.$run"; else echo "took 2.$run"; fi)sh");
  }

  Reply run(const Words& flags = {}) const {
    return assay(Words{"compare", "--from-env", "--json"} + flags);
  }
  std::string log(const std::string& arm) const { return dir.read(folder + "/" + arm + ".log"); }
  int blocks(const std::string& arm) const { return complete_blocks(log(arm), "took", 1); }
  void expect_refusal(const std::string& part, const Words& flags = {}) const {
    const Reply reply = run(flags);
    EXPECT_EQ(reply.status, 2) << reply.err;
    EXPECT_THAT(reply.out + reply.err, HasSubstr(part));
  }
  /// The resolved experiment, after one pair.
  std::string resolved(const Words& flags = {}) const {
    const Reply reply = run(flags + Words{"--target", "1", "--fresh"});
    EXPECT_EQ(reply.status, 0) << reply.err;
    return dir.read(folder + "/experiment.toml");
  }

  std::string folder = "results/toy/1n";
};

TEST_F(FromEnv, LogsHoldJustTheMeasuredRunsAndARaisedTargetNumbersOn) {
  const Reply first = run();
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_EQ(first.json()["baseline"], "off");
  EXPECT_THAT(log("on"), testing::MatchesRegex("=== iter 1 on t=[0-9]{10} ===\ntook 1.2\n"
                                               "=== iter 2 on t=[0-9]{10} ===\ntook 1.3\n"
                                               "=== iter 3 on t=[0-9]{10} ===\ntook 1.4\n"));
  variables["TARGET"] = "30";
  const Json result = run().primary();
  EXPECT_EQ(result["pairs"], 30);
  EXPECT_EQ(result["verdict"], "better");
  EXPECT_EQ(result["method"], "sequential");
  EXPECT_EQ(blocks("on"), 30);
  EXPECT_EQ(blocks("off"), 30);
  EXPECT_EQ(occurrences(log("off"), "=== iter 1 "), 1);
  EXPECT_THAT(log("off"), HasSubstr("=== iter 30 off"));
  EXPECT_EQ(assay({"report", folder, "--json"}).primary(), result);
}

TEST_F(FromEnv, ALostPairCountsInTheStatisticsButNotTowardTheTarget) {
  program("case $ARM$run in on2) echo took 0.1; exit 42;; off3) echo took 7;; esac");
  const Json result = run().primary();
  EXPECT_EQ(result["pairs"], 5);
  EXPECT_EQ(result["failures"], Json::parse(R"({"off": 1, "on": 1})"));
  EXPECT_THAT(log("on"), ContainsRegex("=== failed iter 1 on rc=42 t=[0-9]+ ===\ntook 0.1\n"));
  EXPECT_THAT(log("off"), HasSubstr("=== failed iter 2 off rc=1 "));
  EXPECT_EQ(blocks("on"), 4);
  EXPECT_EQ(blocks("off"), 4);
}

TEST_F(FromEnv, AWrongSampleCountEndsAtFailmax) {
  variables["FAILMAX"] = "2";
  program("[ $ARM = off -o $run = 1 ] || exit 0");
  EXPECT_EQ(run().status, 1);
  EXPECT_EQ(occurrences(log("on"), "=== failed iter"), 2);
}

TEST_F(FromEnv, ArmsThatFailByTurnsDoNotRunForEver) {
  variables["FAILMAX"] = "2";
  program("case $ARM$run in on*[02468] | off[3579]) exit 1;; esac");
  const Reply reply = run();
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.out, HasSubstr("4 pairs in a row had a failed run"));
}

TEST_F(FromEnv, AnalyzeReadsTheLogsBack) {
  program("echo '=== iter 9 on t=1 ==='; [ $ARM$run != on3 ] || exit 7");
  const Json live = run().primary();
  const Json read = assay({"analyze", "--json", "--metric", R"(t=took (\S+))", folder}).primary();
  EXPECT_EQ(read["failures"]["on"], 1);
  for (const char* member : {"arm", "pairs", "failures", "median"}) {
    EXPECT_EQ(read.at(member), live.at(member)) << member;
  }
}

TEST_F(FromEnv, HalfOfAVoidPairIsInNoLog) {
  program(R"sh([ $(cat runs.* | wc -l) != 6 ] || { touch held; sleep 100; })sh");
  Background live(command({"compare", "--from-env"}), dir / "live");
  ASSERT_TRUE(eventually([&] { return exists("held"); })) << live.err();
  live.end(SIGKILL);
  EXPECT_EQ(blocks("on") + blocks("off"), 2);
  EXPECT_EQ(run().primary()["pairs"], 3);
  EXPECT_EQ(blocks("on"), 3);
  EXPECT_EQ(blocks("off"), 3);
}

TEST_F(FromEnv, AProgramCannotForgeOrCutABlock) {
  program("echo '=== iter 9 on t=1 ==='; echo =====");
  EXPECT_THAT(run().err, HasSubstr("starts with ==="));
  EXPECT_EQ(occurrences("\n" + log("on"), "\n==="), 3);
  EXPECT_EQ(blocks("on"), 3);
}

TEST_F(FromEnv, ALogThatWasCutShortHealsAndOneThatWasAddedToIsRefused) {
  run();
  const std::string whole = log("on");
  for (const std::size_t size : {std::size_t{0}, std::size_t{5}, whole.size() - 3}) {
    dir.write(folder + "/on.log", whole.substr(0, size));
    EXPECT_EQ(run().status, 0);
    EXPECT_EQ(log("on"), whole);
  }
  dir.write(folder + "/on.log", whole + "=== iter 1 on t=5 ===\n");
  expect_refusal("on.log does not agree");
  std::filesystem::remove(dir / folder / "on.log");
  dir.write(folder + "/on.log.bak-1", whole);
  expect_refusal("on.log.bak-1 does not agree");
}

TEST_F(FromEnv, TheOriginalsLogsAreNeitherOverwrittenNorCounted) {
  const std::string theirs = "=== iter 1 on t=5 ===\ntook 99\n";
  dir.write(folder + "/on.log", theirs);
  dir.write(folder + "/off.log.bak-1", theirs);
  expect_refusal("runs that are in no journal");
  EXPECT_EQ(log("on"), theirs);
  EXPECT_EQ(run({"--fresh"}).primary()["pairs"], 3);
  EXPECT_EQ(dir.read(folder + ".old-1/on.log"), theirs);
  EXPECT_EQ(dir.read(folder + ".old-1/off.log.bak-1"), theirs);
  EXPECT_EQ(blocks("on"), 3);
}

TEST_F(FromEnv, AChangedScriptStartsAnewAndTakesTheLogsAlong) {
  run();
  const std::string before = log("off");
  dir.write("plugins/toy.sh", dir.read("plugins/toy.sh") + "# changed\n");
  EXPECT_THAT(run().err, AllOf(HasSubstr("starting anew"), HasSubstr("toy.sh")));
  EXPECT_EQ(dir.read(folder + ".old-1/off.log"), before);
  EXPECT_EQ(blocks("off"), 3);
}

TEST_F(FromEnv, ADryRunMakesNothing) {
  variables["DRY_RUN"] = "1";
  EXPECT_EQ(run().json()["commands"].size(), 2);
  EXPECT_FALSE(exists("results"));
  EXPECT_FALSE(exists("runs.on"));
}

TEST_F(FromEnv, ValuesWithoutUnitsAndTheDefaultsAreTheOriginals) {
  variables["TIMEOUT"] = variables["SPARE"] = "";
  EXPECT_THAT(resolved(), AllOf(HasSubstr("timeout = '160s'"), HasSubstr("load-max = '8.0'"),
                                HasSubstr("target = 1\n")));
  variables.insert({{"SETTLE", "3"}, {"LOADMAX", "99"}, {"OUTROOT", "there"}, {"QOS", "q"}});
  variables["TIMEOUT"] = "77";
  variables["MPI_MCA_ARGS"] = "-mca btl '^a,b'\n  -x FROM_MCA=1";
  folder = "there/toy/1n";
  EXPECT_THAT(resolved(),
              AllOf(HasSubstr("timeout = '77s'"), HasSubstr("settle = '3s'"),
                    HasSubstr("load-max = 99"), HasSubstr("qos = 'q'"),
                    HasSubstr("mpirun-arg = ['-mca', 'btl', '^a,b']"), HasSubstr("'FROM_MCA=1'")));
  EXPECT_THAT(resolved({"--timeout", "9m"}), HasSubstr("timeout = '9m'"));
  variables["TIMEOUT"] = "0";
  EXPECT_THAT(resolved(), Not(HasSubstr("timeout")));
  for (const auto& [given, meant] : {std::pair{"90", "90m"},
                                     {"2h", "2h"},
                                     {"30:15", "1815s"},
                                     {"02:00:00", "7200s"},
                                     {"1-2", "93600s"},
                                     {"1-0:01", "86460s"}}) {
    variables["ALLOC_TIME"] = given;
    EXPECT_THAT(resolved(), HasSubstr(std::string("time = '") + meant + "'"));
  }
}

TEST_F(FromEnv, AnErrorNamesItsVariableAndWithoutTheFlagNoneIsRead) {
  const base::Variables good = variables;
  for (const std::string name :
       {"CLUSTER", "PLUGIN", "N", "TARGET", "BIND", "SPARE", "DRY_RUN", "FAILMAX",
        "SLURM_NODE_FORMAT", "NODE_FEATURE", "EXCLUDE_NODES", "ALLOC_TIME", "LOADMAX", "SETTLE",
        "TIMEOUT", "MPI_MCA_ARGS", "JOBID", "JOB_ID"}) {
    variables = good;
    variables[name] = "-[(";
    expect_refusal(name + ": '-[('");
    EXPECT_EQ(compare({"--pairs", "1", "--fresh", "true", "true"}).status, 0) << name;
  }
  variables = good;
  variables["N"] = "";
  expect_refusal("N is not set");
}

TEST_F(FromEnv, AFlagsWayToStopBeatsTheTarget) {
  variables["TARGET"] = "50";
  EXPECT_EQ(run({"--max-pairs", "2"}).primary()["pairs"], 2);
  expect_refusal("cannot go with", {"--target", "3", "--max-pairs", "4"});
}

TEST_F(FromEnv, AFaultyScriptIsNamed) {
  variables["PLUGIN"] = "./half.sh";
  dir.write("half.sh", "bench_arms() { echo on off; }\nbench_ppn() { echo 1; }");
  expect_refusal("does not define bench_arm_cmd bench_ldpath bench_expect bench_sample_grep");
  dir.write("half.sh", "echo no licence >&2; exit 3");
  expect_refusal("no licence");
  dir.write("half.sh", dir.read("plugins/toy.sh") + "bench_arm_cmd() { echo -np 4 true; }");
  expect_refusal("'-np' cannot stand before the program");
}

TEST_F(FromEnv, AParameterIsOneWordFromAFlagAVariableOrItsDefault) {
  dir.write("own.toml", R"(metric = 't=t=(\S+)'
set = { TEXT = "plain", VALUE = 2 }
arm = [{ name = "on", command = "echo t={{VALUE}}; echo {{TEXT}} >seen" },
       { name = "off", command = ["echo", "t={{VALUE}}0"] }])");
  variables["PLUGIN"] = "own.toml";
  variables["TEXT"] = "it's; $HOME";
  EXPECT_NEAR(run().primary()["ratio"], 0.1, 1e-6);
  EXPECT_EQ(dir.read("seen"), "it's; $HOME\n");
  run({"--set", "TEXT=flag"});
  EXPECT_EQ(dir.read("seen"), "flag\n");
  EXPECT_TRUE(exists("results/own/1n.old-1/on.log"));
  compare({"-f", "own.toml", "--pairs", "1"});
  EXPECT_EQ(dir.read("seen"), "plain\n");
  expect_refusal("did you mean TEXT?", {"--set", "TEXTT=1"});
  dir.write("own.toml", "set = { A = '$(id)' }\nprepare = 'echo \"{{A}}\"'");
  expect_refusal("stands inside quotes");
  dir.write("own.toml", "set = { A = 1 }\ndir = '{{B}}'");
  expect_refusal("is no parameter");
}

TEST_F(FromEnv, TheShippedExperimentsRefuseWhereTheToggleDoesNothing) {
  variables["BIN"] = dir.script("all_gather_perf", all_gather_stand_in);
  for (const std::string fabric : {"ib", "tcp", "local"}) {
    variables["PLUGIN"] = "rccl_bootstrap_" + fabric;
    variables["PPN"] = "1";
    expect_refusal("fewer than 3 ranks");
    const Reply by_name = compare({"-f", "rccl_bootstrap_" + fabric, "--set", "PPN=1"});
    EXPECT_THAT(by_name.out, HasSubstr("fewer than 3 ranks"));
  }
  EXPECT_FALSE(exists("results"));
  variables["PLUGIN"] = "";
  EXPECT_EQ(run({"--check", ""}).primary()["reduce"], "min");
  EXPECT_TRUE(exists("results/rccl_bootstrap_ib/1n/on.log"));
  variables["PPN"] = "some";
  expect_refusal("(from PPN)");
}

TEST_F(FromEnv, OnFluxTheMapChoosesTheNodesAndEachRankGetsAGpu) {
  if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  const FluxInstance flux({});
  dir.write("map", "node01\tleaf10\nnode02\tleaf10\nnode03\tleaf1\nnode04\tleaf1\n");
  variables = {
      {"FLUX_URI", flux.uri()}, {"CLUSTER", "flux"},       {"PLUGIN", "toy"},          {"N", "2"},
      {"DRY_RUN", "1"},         {"NODE_FEATURE", "leaf1"}, {"FLUX_FEATURE_MAP", "map"}};
  EXPECT_THAT(run().out, AllOf(HasSubstr("--tasks-per-node=1"), HasSubstr("--gpus-per-slot=1"),
                               HasSubstr("not rank:0-1")));
  variables["GPUS_PER_TASK"] = "0";
  variables["FLUX_FEATURE_MAP"] = "";
  const Reply plain = run();
  EXPECT_THAT(plain.out, AllOf(HasSubstr("--tasks-per-node=1"), Not(HasSubstr("--gpus"))));
  EXPECT_THAT(plain.err, HasSubstr("NODE_FEATURE filters nothing"));
}

}  // namespace
}  // namespace assay::test

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

class RunOnce : public AssayTest {
 public:
  void SetUp() override {
    variables = {{"XDG_STATE_HOME", dir / "state"}, {"CUDA_VISIBLE_DEVICES", ""}};
  }
  static Words ranks(const std::string& count) {
    return {"run", "--launcher", "none", "--allow-oversubscribe", "--ranks", count};
  }
};

TEST_F(RunOnce, InputOutputAndStatusPassThrough) {
  for (const Words& launch : {Words{"run"}, ranks("1")}) {
    const Words words =
        Words{assay_program} + launch + Words{"sh", "-c", "cat; echo oh >&2; exit 7"};
    const Reply reply = shell("printf 'a b' | " + base::quote_all(words));
    EXPECT_EQ(reply.status, 7);
    EXPECT_EQ(reply.out, "a b");
    EXPECT_THAT(reply.err, HasSubstr("oh\n"));
  }
  EXPECT_EQ(assay({"run", "--", "sh", "-c", "kill -SEGV $$"}).status, 139);
  EXPECT_EQ(
      assay(ranks("2") + Words{"sh", "-c", "test $ASSAY_RANK = 1 && kill -9 $$; sleep 100"}).status,
      137);
  EXPECT_EQ(assay({"run", "printf", "%s|", "--json", "$HOME", ""}).out, "--json|$HOME||");
  EXPECT_TRUE(std::filesystem::is_empty(dir / "state/assay/runs"));
}

TEST_F(RunOnce, JsonHasStdoutToItselfAndNamesEachProcess) {
  const Reply reply = assay(ranks("2") + Words{"--json", "--out", "out", "--", "sh", "-c",
                                               "echo $$ | tee pid$ASSAY_RANK"});
  const Json run = reply.json();
  EXPECT_EQ(run["schema"], "assay.run/1");
  EXPECT_EQ(run["app_status"], 0);
  ASSERT_EQ(run["processes"].size(), 2);
  EXPECT_EQ(run["processes"][1]["pid"].dump() + "\n", dir.read("pid1"));
  EXPECT_EQ(run["processes"][1]["host"], base::host_name());
  EXPECT_THAT(reply.err, HasSubstr(dir.read("pid1")));
  EXPECT_EQ(Json::parse(dir.read("out/report.json")), run);
  EXPECT_TRUE(exists("out/report.html"));
}

TEST_F(RunOnce, OutputIsLiveAndSignalsReachEveryRank) {
  dir.script("app",
             "trap 'echo usr1' USR1; trap 'echo term; exit 0' TERM; echo up; while :; do sleep "
             "0.05; done");
  Background live(command(ranks("2") + Words{"./app"}), dir / "live");
  const auto all_say = [&](const char* word) {
    return eventually([&] { return occurrences(dir.read("live.out"), word) == 2; });
  };
  ASSERT_TRUE(all_say("up"));
  kill(live.pid(), SIGUSR1);
  EXPECT_TRUE(all_say("usr1"));
  const Reply reply = live.end(SIGTERM);
  EXPECT_EQ(reply.status, 143);
  EXPECT_EQ(occurrences(reply.out, "term"), 2);
}

TEST_F(RunOnce, EachRefusalHasItsExitCode) {
  EXPECT_EQ(assay({"run", "--gpus", "some", "true"}).status, 2);
  EXPECT_EQ(assay({"run", "--gpus", "1", "true"}).status, 13);
  EXPECT_EQ(assay({"run", "--gpus", "all", "true"}).status, 13);
  EXPECT_EQ(assay({"run", "--ranks", "1", "--cpus-per-rank", "100000", "true"}).status, 12);
  EXPECT_EQ(assay({"run", "--timeout", "100ms", "sleep", "1000"}).status, 124);
  variables["CUDA_VISIBLE_DEVICES"] = "0,1";
  EXPECT_EQ(assay({"run", "--gpus", "1", "--env", "CUDA_VISIBLE_DEVICES=1", "true"}).status, 2);
  EXPECT_EQ(
      assay({"run", "--gpus", "1", "--setup", "export CUDA_VISIBLE_DEVICES=2", "true"}).status, 2);
}

TEST_F(RunOnce, TheVariablesOfTheShellLauncherWork) {
  variables.insert({{"HPCPERF_GPUS", "all"},
                    {"HPCPERF_NODES", "10"},
                    {"HPCPERF_GPUS_PER_NODE", "8"},
                    {"HPCPERF_NP", "80"},
                    {"HPCPERF_CPUS_PER_RANK", "4"},
                    {"HPCPERF_LAUNCHER", "srun"},
                    {"HPCPERF_SITE_PROFILE", "generic"},
                    {"HPCPERF_DRY_RUN", "1"}});
  const Json run = assay({"run", "--json", "./not-built-yet"}).json();
  EXPECT_EQ(run["resources"], "hypothetical");
  EXPECT_EQ(run["ranks"], 80);
  EXPECT_THAT(run["commands"].dump(), HasSubstr("--nodes=10"));
  EXPECT_THAT(run["commands"].dump(), HasSubstr("--plan=8,4,8"));
  variables["HPCPERF_NP"] = "8";
  EXPECT_THAT(assay({"run", "true"}).err, HasSubstr("contradicts HPCPERF_GPUS, which comes to 80"));
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

TEST_F(RunOnce, ADryRunDoesNotWaitForAClusterThatIsNotThere) {
  for (const char* name : {"bin/srun", "bin/sinfo"}) dir.script(name, "echo >>asked; exit 1");
  variables["PATH"] = (dir / "bin").string() + ":" + *base::variable("PATH");
  const Reply reply =
      assay({"run", "--dry-run", "--json", "--cluster", "slurm", "--gpus", "80", "./app"});
  EXPECT_EQ(reply.json()["resources"], "hypothetical");
  EXPECT_LT(lines_in("asked"), 5);
}

TEST_F(RunOnce, OversubscriptionIsLoudAndStaysWithTheResult) {
  variables["HPCPERF_ALLOW_OVERSUBSCRIBE"] = "1";
  const Words shared{"--launcher", "none", "--ranks", "1", "--cpus-per-rank", "5000"};
  const Reply once = assay(Words{"run", "--json"} + shared + Words{"true"});
  EXPECT_THAT(once.err, HasSubstr("warning: OVERSUBSCRIBED"));
  EXPECT_THAT(once.json()["warnings"].dump(), HasSubstr("OVERSUBSCRIBED"));
  compare(shared + Words{"--pairs", "1", "true", "true"});
  EXPECT_THAT(assay({"report", "out", "--json"}).primary()["warnings"].dump(),
              HasSubstr("OVERSUBSCRIBED"));
}

TEST_F(RunOnce, ASiteBlocksOrLabelsWithItsReason) {
  const auto run_at = [&](const std::string& support) {
    dir.write("site.toml",
              "gpu-aware-mpi = '" + support + "'\ngpu-aware-mpi-reason = 'UCX hangs'\n");
    return assay({"run", "--json", "--site", "site.toml", "--gpu-aware", "touch", "ran"});
  };
  const Reply blocked = run_at("blocked");
  EXPECT_EQ(blocked.status, 1);
  EXPECT_THAT(blocked.err, HasSubstr("UCX hangs"));
  EXPECT_FALSE(exists("ran"));
  EXPECT_THAT(run_at("unverified").json()["warnings"].dump(), HasSubstr("UCX hangs"));
  const Reply example = assay({"run", "--dry-run", "--site", "gmu-hopper", "--gpus", "40", "true"});
  EXPECT_THAT(example.err,
              testing::AllOf(HasSubstr("HYPOTHETICAL"), HasSubstr("is blocked at this site")));
  EXPECT_THAT(example.out, HasSubstr("self,sm,smcuda"));
}

}  // namespace
}  // namespace assay::test

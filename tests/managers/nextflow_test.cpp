#include "managers/rig.hpp"

namespace assay::test {
namespace {

using testing::Each;
using testing::Field;
using testing::MatchesRegex;

class RealNextflow : public ManagerTest {
 public:
  static constexpr const char* lingering = "Submitted process > LINGER";
  // The RPCs of one call. Nextflow asks for the queue at once, and then each minute.
  static constexpr int squeue = 3;
  static constexpr int scancel = 2;

  RealNextflow() : ManagerTest("nextflow") {}

  // The directive must lose to the back end.
  void prepare(const std::string& backends) const {
    dir.write("main.nf", R"(process WORK {
  executor 'pbs'
  input: val i
  output: val i
  script: "true"
}
process LINGER {
  input: val all
  script: "sleep 600"
}
workflow { WORK(Channel.of(1..)" +
                             std::to_string(tasks) + "))" +
                             (lingers ? " | collect | LINGER }\n" : " }\n"));
    write_campaign("main.nf", backends);
  }
  static std::string backend(const std::string& name, const std::string& lines = "") {
    return "[backend." + name + "]\npoll-interval = '200ms'\n" + lines + "\n";
  }
};

TEST_F(RealNextflow, StoppedByHandItLeavesNoJobAndSubmitsOneForEachTask) {
  lingers = true;
  prepare(backend("native"));
  run_by_hand("native", lingering);
  expect_complete("native", "ENDPOINT_STOPPED");
  expect_rpcs("native", 1 + tasks + 1, squeue + 2 * scancel, squeue / 60.0);
  EXPECT_EQ(all_jobs("%a %P"), "lab main\nlab main\nlab main\nlab main");
  expect_nothing_left();
}

class SlowNextflow : public RealNextflow {
 public:
  // Returns whether the program was found.
  bool load(const std::string& program) {
    const auto path = base::find_program(program);
    if (path) setup = "PATH=$PWD/../../../../bin:$PATH:" + path->parent_path().string();
    return path.has_value();
  }

  // Nextflow 24.10 writes a --log directive, which HyperQueue dropped in 0.20.
  void adapt_hyperqueue() const {
    dir.script("bin/hq",
               R"(if [ "$2" = submit ]; then sed -i 's/^#HQ --log /#HQ --stdout /' .command.run; fi
exec )" + base::quote(base::find_program("hq")->string()) +
                   R"( "$@")");
  }
};

TEST_F(SlowNextflow, ABlockSubmitsWhatEachBackEndNeeds) {
  tasks = 4;
  prepare(backend("native") + backend("jobarray", "array-size = 2") + backend("local", "cpus = 2"));
  run_block();
  for (const char* name : {"native", "jobarray", "local"}) expect_complete(name, "COMPLETED");
  expect_rpcs("native", 5, squeue, squeue / 60.0);
  expect_rpcs("jobarray", 3, squeue, squeue / 60.0);
  expect_rpcs("local", 1, 0);
  EXPECT_THAT(rows("jobarray"), Each(Field(&Row::native_id, MatchesRegex("[0-9]+_[01]"))));
  expect_nothing_left();
}

TEST_F(SlowNextflow, ABeforeScriptAndARateReachItAsTheyWereWritten) {
  prepare(backend("native", R"(submit-rate-limit = "60/1min"
before-script = '''
printf '%s\n' 'it'"'"'s ${1+1} \u0027 é' >../../../seen
true''')"));
  run_block();
  EXPECT_EQ(dir.read("runs/v/rep1/native/seen"), "it's ${1+1} \\u0027 é\n");
}

TEST_F(SlowNextflow, TheJobsOfAKilledManagerAreCancelled) {
  const auto launcher = dir.script("launcher", R"(echo $$ >manager.pid; exec nextflow "$@")");
  prepare("launcher = ['" + launcher.string() + "']\n" +
          backend("jobarray", "array-size = 2\nbefore-script = 'sleep 600'"));
  root("assay workflow open campaign.toml v 1 jobarray");
  alice("assay workflow launch campaign.toml v 1 jobarray");
  ASSERT_TRUE(eventually([&] { return occurrences(job_log("jobarray"), "> WORK") == 2; }));
  const std::string host = root("squeue -h -j 1 -o %N");
  run("alice", host, "kill -KILL $(cat runs/v/rep1/jobarray/manager.pid)");
  EXPECT_TRUE(eventually([&] { return queue().empty(); })) << queue();
  EXPECT_EQ(dir.read("runs/v/rep1/jobarray/cancelled-jobs.txt"), "2\n");
}

TEST_F(SlowNextflow, FluxRunsEveryTaskInsideOneJobOfTwoNodes) {
  if (!load("flux")) GTEST_SKIP() << "flux is not on the PATH";
  tasks = 4;
  prepare(backend("flux", "nodes = 2"));
  run_block();
  expect_complete("flux", "COMPLETED");
  expect_rpcs("flux", 1, 8);
  EXPECT_THAT(rows("flux"), Each(Field(&Row::native_id, testing::StartsWith("ƒ"))));
  expect_nothing_left();
}

TEST_F(SlowNextflow, AStopTakesFluxDown) {
  if (!load("flux")) GTEST_SKIP() << "flux is not on the PATH";
  lingers = true;
  prepare(backend("flux"));
  run_by_hand("flux", lingering);
  expect_complete("flux", "ENDPOINT_STOPPED");
  expect_rpcs("flux", 1, 12);
  expect_nothing_left();
}

TEST_F(SlowNextflow, HyperQueueSubmitsATrialAndOneWorker) {
  if (!load("hq")) GTEST_SKIP() << "hq is not on the PATH";
  adapt_hyperqueue();
  tasks = 4;
  prepare(backend("hyperqueue", "worker-cpus = 2\nworker-memory-mib = 500"));
  run_block();
  expect_complete("hyperqueue", "COMPLETED");
  expect_rpcs("hyperqueue", 3, 10, 0.2);
  expect_nothing_left();
}

TEST_F(SlowNextflow, AStopTakesHyperQueueAndItsWorkerDown) {
  if (!load("hq")) GTEST_SKIP() << "hq is not on the PATH";
  adapt_hyperqueue();
  lingers = true;
  prepare(backend("hyperqueue"));
  run_by_hand("hyperqueue", lingering);
  expect_complete("hyperqueue", "ENDPOINT_STOPPED");
  expect_rpcs("hyperqueue", 3, 10, 0.2);
  // The worker's id came from HyperQueue's files, as it must when the server is dead.
  EXPECT_EQ(dir.read("runs/v/rep1/hyperqueue/cancelled-jobs.txt"), "3\n");
  // Not processes: a task that HyperQueue cancels leaves orphans, which only a cgroup would catch.
  EXPECT_EQ(queue(), "");
}

}  // namespace
}  // namespace assay::test

#include "managers/rig.hpp"

namespace assay::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;

class RealSnakemake : public ManagerTest {
 public:
  // A task's step takes 3 RPCs and a poll 5. Polls are 11 s apart, but for one after each task.
  static constexpr int at_start = 15;
  static constexpr int per_task = 3 + 5;
  static constexpr double per_second = 5.0 / 11;

  RealSnakemake() : ManagerTest("snakemake") {}

  void prepare(const std::string& backends) const {
    const std::string outputs = "expand('{i}.txt', i=range(" + std::to_string(tasks) + "))";
    dir.write("Snakefile", (lingers ? "rule LINGER:\n  input: " + outputs +
                                          "\n  output: 'never'\n  shell: 'sleep 600'\n"
                                    : "rule all:\n  input: " + outputs + "\n") +
                               "rule WORK:\n  output: '{i}.txt'\n  shell: 'touch {output}'\n");
    write_campaign("./Snakefile", backends);
  }
  static std::string backend(const std::string& name, const std::string& lines = "") {
    return "[backend." + name + "]\npoll-interval = '1s'\nstatus-command = 'squeue'\n" + lines +
           "\n";
  }
};

TEST_F(RealSnakemake, DrivenByRunItSubmitsOneJobForEachTask) {
  tasks = 1;
  prepare(backend("native"));
  run_block();
  expect_complete("native", "COMPLETED");
  expect_rpcs("native", 1 + tasks, at_start + per_task * tasks, per_second);
  EXPECT_THAT(rows("native"), Contains(Field(&Row::native_id, "2")));
  EXPECT_EQ(all_jobs("%a %P"), "lab main\nlab main");
  expect_nothing_left();
}

using SlowSnakemake = RealSnakemake;

TEST_F(SlowSnakemake, StoppedByHandItLeavesNoJob) {
  lingers = true;
  prepare(backend("native"));
  run_by_hand("native", "Job 0 has been submitted");
  expect_complete("native", "ENDPOINT_STOPPED");
  expect_rpcs("native", 1 + tasks + 1, at_start + per_task * (tasks + 1) + 6, per_second);
  EXPECT_THAT(rows("native"), Contains(AllOf(Field(&Row::process, "LINGER"),
                                             Field(&Row::status, workflow::TaskStatus::aborted))));
  expect_nothing_left();
}

TEST_F(SlowSnakemake, ABlockSubmitsWhatEachBackEndNeeds) {
  tasks = 4;
  prepare(backend("jobarray", "array-size = 2\nsubmit-rate-limit = '100/2s'") +
          "[backend.local]\ncpus = 2\nmemory-mib = 1500");
  run_block();
  for (const char* name : {"jobarray", "local"}) expect_complete(name, "COMPLETED");
  expect_rpcs("jobarray", 3, at_start + per_task * tasks, per_second);
  // The Slurm executor reads the configuration when it is loaded, used or not.
  expect_rpcs("local", 1, 2);
  expect_nothing_left();
}

}  // namespace
}  // namespace assay::test

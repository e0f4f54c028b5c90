#pragma once

#include <algorithm>
#include <iostream>

#include "support/lab.hpp"
#include "workflow/sdiag/sdiag.hpp"
#include "workflow/trace/trace.hpp"

namespace assay::test {

/// A campaign of a real manager on the lab. Its pipeline has `tasks` tasks of WORK, the endpoint,
/// and may go on to one of LINGER, which only a stop ends.
class ManagerTest : public LabTest {
 public:
  struct Row {
    std::string process;
    std::string native_id;
    workflow::TaskStatus status;
    bool timed = false;
  };

  int tasks = 2;
  bool lingers = false;
  std::string setup;

  explicit ManagerTest(std::string manager) : manager_(std::move(manager)) {
    lab_nodes = "2";
    lab_settings["LAB_CPUS"] = "4";
  }

  void SetUp() override {
    if (!std::filesystem::exists(ASSAY_SOURCE_DIR "/.deps/" + manager_ + "/complete")) {
      GTEST_SKIP() << manager_ << " is not installed; run scripts/deps workflow";
    }
    LabTest::SetUp();
  }
  void TearDown() override {
    if (HasFailure())
      std::cout << root("tail -n 40 runs/v/rep1/*/*.log runs/v/rep1/*/trace.txt || :");
    LabTest::TearDown();
  }

  void write_campaign(const std::string& source, const std::string& backends) const {
    const auto file =
        dir.write("campaign.toml", R"(name = "real"
cluster = "lab"
user = "alice"
account = "lab"
partition = "main"
reset-fairshare = false
monitor-root = "monitor"
pipeline-root = "runs"
lock-root = "locks"
[timing]
settle = "1s"
poll = "200ms"
roll-guard = "off"
run-limit = "5m"
[endpoint]
process = "WORK"
key = "name"
expected = )" + std::to_string(tasks) + (lingers ? "\nafter = 'LINGER'" : "") +
                                       "\n[pipeline]\nmanager = '" + manager_ + "'\nsource = '" +
                                       source + "'\nsetup = '" + setup + "'\n" + backends + "\n");
    std::filesystem::permissions(file, std::filesystem::perms(0644));
  }

  void run_block() const { root("assay workflow run campaign.toml v 1"); }

  /// Stops once the main job has printed `sign`.
  void run_by_hand(const std::string& backend, const std::string& sign) const {
    const std::string folder = " " + (dir / "monitor/v/rep1").string() + "/" + backend;
    root("assay workflow open campaign.toml v 1 " + backend);
    alice("assay workflow launch" + folder);
    alice("timeout 300 assay workflow watch --follow" + folder);
    ASSERT_TRUE(eventually([&] { return occurrences(job_log(backend), sign) > 0; })) << sign;
    alice("assay workflow stop --wait-seconds 100" + folder);
    root("assay workflow close --drain-seconds 60" + folder);
  }

  std::string job_log(const std::string& backend) const {
    return dir.read("runs/v/rep1/" + backend + "/main-job.log");
  }
  Json record(const std::string& backend) const { return Json::parse(kept(backend, "run.json")); }

  std::vector<Row> rows(const std::string& backend) const {
    std::vector<Row> found;
    workflow::read_trace(dir / ("monitor/v/rep1/" + backend + "/trace.txt"), {},
                         [&](const workflow::Task& task) {
                           found.push_back({std::string(task.process), std::string(task.native_id),
                                            task.status, task.start && task.realtime});
                         });
    return found;
  }

  /// Every task of WORK succeeded, with its own id and times, in a run that counts.
  void expect_complete(const std::string& backend, const std::string& state) const {
    EXPECT_EQ(record(backend).at("state"), state) << backend;
    EXPECT_EQ(record(backend).at("failure"), "") << backend;
    EXPECT_EQ(record(backend).at("exit_code") == 0, state == "COMPLETED") << backend;
    EXPECT_EQ(std::ranges::count_if(rows(backend),
                                    [](const Row& row) {
                                      return row.process == "WORK" && row.timed &&
                                             row.status == workflow::TaskStatus::completed;
                                    }),
              tasks)
        << backend;
  }

  /// The main job is among the submissions. `others` bounds the rest of the user's RPCs, beside
  /// `per_second` of the window for polling.
  void expect_rpcs(const std::string& backend, int submissions, int others,
                   double per_second = 0) const {
    const auto boundary = [&](const std::string& name) {
      return workflow::parse_sdiag(kept(backend, "sdiag/boundary_" + name + ".txt"), name);
    };
    auto rpcs = workflow::rpcs_between(boundary("before"), boundary("after"), "alice");
    const Json times = record(backend).at("times");
    const double window = times.at("after").get<double>() - times.at("before").get<double>();
    std::string seen = backend + ": " + std::to_string(rpcs.user.count) + " of the user's in " +
                       std::to_string(window) + " s; of all,";
    for (const auto& [type, served] : rpcs.by_type) {
      if (served.count > 0) seen += " " + type + "=" + std::to_string(served.count);
    }
    std::cout << seen << "\n";
    EXPECT_EQ(rpcs.by_type["REQUEST_SUBMIT_BATCH_JOB"].count, submissions) << backend;
    EXPECT_GE(rpcs.user.count, submissions) << backend;
    EXPECT_LE(rpcs.user.count, submissions + others + per_second * window) << backend;
  }

 private:
  std::string kept(const std::string& backend, const std::string& name) const {
    return dir.read("monitor/v/rep1/" + backend + "/" + name);
  }

  std::string manager_;
};

}  // namespace assay::test

#include "collectives/fabric/exchange.hpp"
#include "support/fabric_access.hpp"
#include "support/lab.hpp"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FabricSweep : public LabTest {
 public:
  void SetUp() override {
    lab_nodes = "2";
    LabTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    manager.emplace(
        FabricManager::Options{.place = [this](const Words& argv) { return as_alice(argv); }});
    dir.write("site.toml", manager->profile("fabric-system-nodes = 2\n"));
  }

  void hold(const Words& ids) const {
    const fabric::Access access = access_to(*manager);
    std::string script;
    for (const std::string& id : ids) {
      const fabric::Call call{fabric::Action::reserve, access, id, "", 1};
      script += "printf %s " + base::quote(fabric::encode(call)) + " | " +
                base::quote(ASSAY_BUILD_DIR "/libexec/assay/assay-fabric") + " | grep -q token\n";
    }
    alice(script);
  }
  static Words sweep_of(const std::string& cluster) {
    return {"fabric",    "sweep", "--json",           "--site", "site.toml",
            "--cluster", "slurm", "--fabric-cluster", cluster};
  }
  void end_job(const std::string& id) const {
    root("scancel " + id + "; while squeue -h -o %A | grep -qx " + id + "; do sleep 0.1; done");
  }

  std::optional<FabricManager> manager;
};

TEST_F(FabricSweep, FreesEndedJobsOfThisClusterAndKeepsEveryUsersRunningOnes) {
  ASSERT_EQ(allocate("-N1"), "1");
  ASSERT_EQ(allocate("-N1", "bob"), "2");
  end_job("1");
  hold({"lab-1", "lab-1.more", "lab-2", "lab-2.more", "lab-999", "lab-gpu-1", "lab2-1"});
  variables = {{"SQUEUE_USERS", "alice"}, {"SQUEUE_PARTITION", "none"}};

  EXPECT_THAT(assay(sweep_of("lab2")).err, HasSubstr("this Slurm runs the cluster 'lab'"));
  EXPECT_THAT(sweep_outcomes(assay(sweep_of("lab"))),
              ElementsAre("1 freed", "1.more freed", "2 kept", "2.more kept", "999 kept"));
  EXPECT_EQ(manager->state()["jobs"].size(), 5);
}

class SlowFabricSweep : public FabricSweep {
 public:
  SlowFabricSweep() { lab_settings["LAB_CONF"] = "PrivateData=jobs\nMessageTimeout=2"; }
};

TEST_F(SlowFabricSweep, KeepsAJobThatSlurmHidesFromIt) {
  ASSERT_EQ(allocate("-N1", "bob"), "1");
  hold({"lab-1"});
  const Reply reply = assay(sweep_of("lab"));
  EXPECT_THAT(sweep_outcomes(reply), ElementsAre("1 kept"));
  EXPECT_THAT(reply.out, HasSubstr("PrivateData"));
}

TEST_F(SlowFabricSweep, FreesNothingWhileTheControllerIsDown) {
  end_job(allocate("-N1"));
  hold({"lab-1"});
  root("scontrol shutdown slurmctld");
  EXPECT_THAT(assay(sweep_of("lab")).err, HasSubstr("the scheduler gives no answer"));
  EXPECT_EQ(manager->requests("release"), 0);
}

}  // namespace
}  // namespace assay::test

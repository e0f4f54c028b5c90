#include "support/lab.hpp"
#include "support/original.hpp"

namespace assay::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class FromEnvOnSlurm : public LabTest {
 public:
  void SetUp() override {
    LabTest::SetUp();
    variables = {{"CLUSTER", "slurm"}, {"PLUGIN", "rccl_bootstrap_local"},
                 {"N", "3"},           {"PPN", "1"},
                 {"TARGET", "2"},      {"SETTLE", "1"},
                 {"LOADMAX", "1000"},  {"RCCL_LIB", "/my/rccl"},
                 {"IFNAME", ""},       {"BIN", dir.script("all_gather_perf", all_gather_stand_in)}};
  }

  Reply from_env() const { return assay({"compare", "--from-env", "--json"}); }
};

TEST_F(FromEnvOnSlurm, ADirtyNodeIsLeftAloneAndTheJobIsReleased) {
  const std::string stuck = start_stuck_process("node2");
  variables["SPARE"] = "1";
  // Not a whole name, so it excludes nothing.
  variables["EXCLUDE_NODES"] = "node";
  const Reply reply = from_env();
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.err, AllOf(HasSubstr("mpirun"), HasSubstr("--host ")));
  const Json results = reply.json()["results"];
  EXPECT_EQ(results[0]["reduce"], "min");
  EXPECT_EQ(results[0]["pairs"], 2);
  EXPECT_NEAR(results[0]["ratio"], 800.0 / 900, 1e-5);
  EXPECT_EQ(results[1]["reduce"], "max");
  EXPECT_NEAR(results[1]["ratio"], 802.0 / 902, 1e-5);
  for (const std::string arm : {"on", "off"}) {
    const std::string log = dir.read("results/rccl_bootstrap_local/3n/" + arm + ".log");
    EXPECT_EQ(complete_blocks(log, "Bootstrap timings total", 3), 2) << log;
    EXPECT_THAT(log, Not(HasSubstr("node2:")));
  }
  EXPECT_THAT(dir.read("calls"), AllOf(HasSubstr("-b 1K -e 1K -f 4 -g 1 eth0 ib=1 "),
                                       HasSubstr("/my/rccl:/opt/rocm/lib")));
  EXPECT_EQ(run("bob", "node2", "cat /proc/" + stuck + "/comm"), "stuck");
  expect_nothing_left();

  // With no spare, the wait for that node has an end, and the end is a failure.
  variables["SPARE"] = "0";
  variables["N"] = "4";
  EXPECT_EQ(from_env().status, 1);
  expect_nothing_left();
}

TEST_F(FromEnvOnSlurm, RefusalsAndDryRunsAllocateNothing) {
  variables["NCCL_OOB_NET_ENABLE"] = "1";
  EXPECT_THAT(from_env().out, HasSubstr("net out-of-band path"));
  variables["NCCL_OOB_NET_ENABLE"] = "-1";
  variables["NCCL_BOOTSTRAP_BIDIR_THRESHOLD"] = "3";
  EXPECT_THAT(from_env().out, HasSubstr("taken from 3 ranks"));
  variables["NCCL_BOOTSTRAP_BIDIR_THRESHOLD"] = "4";
  variables["JOB_ID"] = "4242";
  const Reply no_job = from_env();
  EXPECT_NE(no_job.status, 0);
  EXPECT_THAT(no_job.out, HasSubstr("4242"));
  variables["JOB_ID"] = "";
  variables.insert({{"DRY_RUN", "1"},
                    {"OUTROOT", "dry"},
                    {"ACCOUNT", "proj"},
                    {"QOS", ""},
                    {"SSH_KH", "/dev/null"},
                    {"MPI_BIN", "/usr/bin"},
                    {"MPI_MCA_ARGS", "-mca plm rsh"}});
  const Reply dry = from_env();
  EXPECT_THAT(dry.out, AllOf(HasSubstr("--account=proj"), Not(HasSubstr("--qos")),
                             HasSubstr("UserKnownHostsFile=/dev/null"),
                             HasSubstr("/usr/bin/mpirun"), HasSubstr("-mca plm rsh")));
  EXPECT_FALSE(exists("dry"));
  EXPECT_EQ(all_jobs(), "");
}

}  // namespace
}  // namespace assay::test

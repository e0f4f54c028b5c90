#include <filesystem>
#include <map>

#include <gmock/gmock.h>

#include "base/file.hpp"
#include "base/host_list.hpp"
#include "base/text.hpp"
#include "cluster/flux_replies.hpp"
#include "cluster/slurm_output.hpp"
#include "cluster/slurm_shape.hpp"
#include "support/thrown.hpp"

namespace assay::cluster::shape_test {
namespace {

using testing::HasSubstr;

const std::filesystem::path samples = ASSAY_SOURCE_DIR "/../shared/samples/apps-and-gpus/slurm";

// "NODES SLOTS/CPUS/GPUS" for each group.
std::string brief(const std::optional<JobShape>& shape) {
  if (!shape) return "nothing";
  std::vector<std::string> groups;
  for (const AlikeNodes& group : shape->groups) {
    groups.push_back(base::compress_hosts(group.nodes) + " " +
                     (group.slots ? std::to_string(*group.slots) : "-") + "/" +
                     std::to_string(group.cpus) + "/" + std::to_string(group.gpus));
  }
  return base::join(groups, ", ");
}

std::optional<JobShape> read(const std::string& record, const base::Variables& variables = {}) {
  return parse_job_record(record, record.substr(6, record.find(' ') - 6), variables);
}

std::string recorded(const std::string& name) {
  return base::read_file(ASSAY_SOURCE_DIR "/tests/data/slurm/" + name + ".txt");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(JobRecord, EverySampleOfARealSiteGivesItsShape) {
  if (!exists(samples)) GTEST_SKIP() << "there is no folder " << samples;
  const std::map<std::string, std::string> expected{
      {"job-2019-gres_idx", "node-06 1/4/4"},
      {"job-2019-no-count-array", "cortex-08 1/1/1"},
      {"job-2019-uneven-node-groups", "node-[63,65] -/2/0, node-64 -/5/0"},
      {"job-2022-cut-cpu_ids", "node-12 64/64/0"},
      {"job-2023-gpu-absent-from-tres", "g01 1/10/1"},
      {"job-2024-8nodes-typed", "node[1433,1787,1795,1854,1889-1890,1968-1969] 8/256/8"},
      {"job-2025-second-gres-first", "node-005 1/2/1"},
      {"job-23.11-oneline-epoch", "z028 1/32/4"}};
  for (const auto& [name, shape] : expected) {
    EXPECT_EQ(brief(read(base::read_file(samples / (name + ".txt")))), shape) << name;
  }
}

TEST(Gres, EverySampleOfSinfoGivesItsCounts) {
  if (!exists(samples)) GTEST_SKIP() << "there is no folder " << samples;
  const auto counts = [](const std::string& name, char separator, std::size_t column) {
    std::vector<std::string> found;
    const std::string text = base::read_file(samples / ("sinfo-" + name + ".txt"));
    for (const std::string_view line : base::split(base::trim(text), '\n')) {
      const auto fields = separator == ' ' ? base::words(line) : base::split(line, separator);
      found.push_back(std::to_string(gpus_in_gres(base::trim(fields.at(column))).value()));
    }
    return base::join(found, " ");
  };
  EXPECT_EQ(counts("20.11.8-nodes-gres-gresused", ' ', 1), "0 2 2 2");
  EXPECT_EQ(counts("21.08.5-nodes-gres-gresused", ' ', 1), "8");
  EXPECT_EQ(counts("21.08.5-nodes-gres-gresused", ' ', 2), "0");
  EXPECT_EQ(counts("23.11.10-2-nodes-gres-gresused", ' ', 1), "0 1 1 2");
  EXPECT_EQ(counts("25.05-nodes-gres-gresused", ' ', 1), "4 4");
  EXPECT_EQ(counts("25.11.1-1-nodes-gres-gresused", ' ', 1), "0 4 3 3 2 4 4 21 16");
  EXPECT_EQ(counts("25.11.1-1-nodes-gres-gresused", ' ', 2), "0 2 2 3 2 4 4 0 16");
  EXPECT_EQ(counts("20.11.8-all-fields", '|', 27), "0 8 8 8 2");
}

TEST(Gres, TypesAddUpAndSharesAreNoGpus) {
  EXPECT_EQ(gpus_in_gres("gpu:a100:2(IDX:0,2),gpu:v100:1(IDX:3)"), 3);
  EXPECT_EQ(gpus_in_gres("gpu:2080(IDX:0-1)"), 2);
  EXPECT_EQ(gpus_in_gres("gpu(CNT:2)"), 2);
  EXPECT_EQ(gpus_in_gres("gpu:t4:no_consume:4(S:0,1),shard:t4:64(S:0,1)"), 4);
  EXPECT_EQ(gpus_in_gres("mps:50(IDX:0),shard:2(2/4,0/4),gpumem:16G,nic:gpu:2"), 0);
  for (const char* unclear : {"gpu", "gpu:4(IDX:0-", "gpu:a:4(IDX:0-1)", "gpu:-1", "gpu(IDX:x)"}) {
    EXPECT_EQ(gpus_in_gres(unclear), std::nullopt) << unclear;
  }
}

TEST(JobRecord, NodesAreGroupedByAmountsAndNotByLines) {
  EXPECT_EQ(brief(read(recorded("mixed-gpus"))), "node1 1/1/4, node2 1/1/1");
  EXPECT_EQ(brief(read(recorded("other-indices"))), "node[1-2] 1/1/2");
  EXPECT_EQ(brief(read(recorded("whole-nodes"))), "node[1-2] -/2/4");
  EXPECT_EQ(brief(read(recorded("tasks-per-node"))), "node[1-2] 2/2/2");
  EXPECT_EQ(brief(read(recorded("uneven-tasks"))), "node1 2/2/0, node2 1/1/0");
  EXPECT_EQ(brief(read(recorded("lost-node"))), "node1 2/2/4, node3 2/2/1");
}

TEST(JobRecord, FreeTextIsNoField) {
  std::string record = recorded("free-text");
  EXPECT_EQ(brief(read(record)), "node1 1/1/1");
  std::ranges::replace(record, '\n', ' ');
  EXPECT_EQ(brief(read(record + "SubmitLine=sbatch JobState=FAILED NodeList=x")), "node1 1/1/1");
  EXPECT_THAT(test::thrown([&] { read(record + " Comment=" + record); }), HasSubstr("imitates"));
}

TEST(JobRecord, OnlyTheRunningJobThatWasAskedAboutCounts) {
  const std::string mixed = recorded("mixed-gpus");
  const std::string both = recorded("whole-nodes") + mixed;
  EXPECT_EQ(brief(parse_job_record(both, "7", {})), "node1 1/1/4, node2 1/1/1");
  EXPECT_EQ(brief(parse_job_record(mixed, "3_1", {})), "node1 1/1/4, node2 1/1/1");
  EXPECT_THAT(test::thrown([&] { parse_job_record(both, "70", {}); }), HasSubstr("0 records"));
  EXPECT_EQ(brief(read(replaced(mixed, "RUNNING", "COMPLETING"))), "nothing");
}

TEST(JobRecord, VariablesCountOnlyInsideThatJobAndOutsideAStep) {
  const auto with = [](const char* name, const char* value) {
    base::Variables variables{{"SLURM_JOB_ID", "8"},
                              {"SLURM_JOB_NODELIST", "node[1-2]"},
                              {"SLURM_TASKS_PER_NODE", "2(x2)"}};
    variables[name] = value;
    return brief(read(recorded("whole-nodes"), variables));
  };
  EXPECT_EQ(with("SLURM_JOB_ID", "8"), "node[1-2] 2/2/4");
  EXPECT_EQ(with("SLURM_TASKS_PER_NODE", "2,1"), "node1 2/2/4, node2 1/2/4");
  EXPECT_EQ(with("SLURM_TASKS_PER_NODE", "2(x3)"), "node[1-2] -/2/4");
  EXPECT_EQ(with("SLURM_JOB_ID", "9"), "node[1-2] -/2/4");
  EXPECT_EQ(with("SLURM_STEP_ID", "0"), "node[1-2] -/2/4");
}

TEST(JobRecord, CutListsOfCpusAreSettledByTheTotalOrRefused) {
  std::string ids = "0";
  for (int id = 2; id < 200; id += 2) ids += "," + std::to_string(id);
  const std::string cut = "CPU_IDs=" + ids.substr(0, 127) + " ";
  const std::string one =
      replaced(replaced(recorded("uneven-tasks"), "CPU_IDs=0-1 ", cut), "NumCPUs=3", "NumCPUs=101");
  EXPECT_EQ(brief(read(one)), "node1 -/100/0, node2 -/1/0");
  const std::string two = replaced(replaced(one, "CPU_IDs=0 ", cut), "NumCPUs=101", "NumCPUs=160");
  EXPECT_THAT(test::thrown([&] { read(two); }), HasSubstr("cut off"));
  EXPECT_EQ(brief(read(replaced(two, "MinCPUsNode=1 ", "MinCPUsNode=80 "))), "node[1-2] -/80/0");
  EXPECT_EQ(brief(read(two, {{"SLURM_JOB_ID", "10"},
                             {"SLURM_JOB_NODELIST", "node[1-2]"},
                             {"SLURM_JOB_CPUS_PER_NODE", "100,60"}})),
            "node1 -/100/0, node2 -/60/0");
}

TEST(JobRecord, ARecordThatStopsShortIsRefused) {
  const std::string record = recorded("mixed-gpus");
  for (std::size_t size = 0; size < record.find("MinCPUsNode="); ++size) {
    EXPECT_THROW(parse_job_record(record.substr(0, size), "7", {}), base::Error) << size;
  }
  EXPECT_THAT(test::thrown([&] { read(replaced(record, "Nodes=node2", "Nodes=node3")); }),
              HasSubstr("what the job holds on node2"));
  EXPECT_THAT(test::thrown([&] { read(replaced(record, " GRES=gpu:1(IDX:0)", "")); }),
              HasSubstr("the GPUs after Nodes=node2"));
}

TEST(JobRecord, TheFingerprintFollowsTheDevicesAndNotTheClock) {
  const std::string record = recorded("mixed-gpus");
  const auto after = [&](const char* from, const char* to) {
    return read(replaced(record, from, to))->fingerprint;
  };
  EXPECT_EQ(after("RunTime=00:", "RunTime=01:"), read(record)->fingerprint);
  EXPECT_NE(after("(IDX:0)", "(IDX:1)"), read(record)->fingerprint);
  EXPECT_NE(after("CPU_IDs=0", "CPU_IDs=1"), read(record)->fingerprint);
  EXPECT_NE(after("JobId=7", "JobId=8"), read(record)->fingerprint);
}

TEST(FluxShape, RanksWithEqualCountsAreOneGroup) {
  const std::string resources = R"({"version":1,"execution":{"nodelist":["n[0-3]"],"R_lite":[
    {"rank":"0,3","children":{"core":"0-1","gpu":"0-1"}},{"rank":"1","children":{"core":"0"}},
    {"rank":"2","children":{"core":"2-3","gpu":"1,3"}}],"expiration":5}})";
  const auto nodes = flux::parse_resources(resources).value();
  EXPECT_EQ(nodes[1].gpus, 0);
  EXPECT_EQ(nodes[2].gpus, 2);
  const auto shape = flux::parse_shape(resources, nodes, "f1");
  EXPECT_EQ(brief(shape), "n[0,2-3] -/2/2, n1 -/1/0");
  EXPECT_NE(flux::parse_shape(resources, nodes, "f2")->fingerprint, shape->fingerprint);
  EXPECT_EQ(flux::parse_shape(replaced(resources, ":5", ":9"), nodes, "f1")->fingerprint,
            shape->fingerprint);
  EXPECT_FALSE(flux::parse_shape(replaced(resources, "1,3", "x"), nodes, "f1"));
  EXPECT_FALSE(flux::parse_shape("Welcome", nodes, "f1"));
}

}  // namespace
}  // namespace assay::cluster::shape_test

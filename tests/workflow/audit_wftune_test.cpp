#include <map>

#include "audit_campaign.hpp"
#include "support/assay.hpp"

namespace assay::workflow {
namespace {

using testing::HasSubstr;

// Four real runs by WfTune's authors, with the figures that they published.
class WftuneCampaign : public test::AssayTest {
 public:
  const std::filesystem::path source = ASSAY_SOURCE_DIR "/../shared/samples/workflow/asu-campaign";

  void SetUp() override {
    if (!std::filesystem::exists(source)) GTEST_SKIP() << "the shared samples are absent";
    variables["SOURCE"] = source;
    const test::Reply unpacked =
        shell(R"(cp -R "$SOURCE" asu && chmod -R u+w asu && xz -d asu/*/*/*/trace.txt.xz)");
    ASSERT_EQ(unpacked.status, 0) << unpacked.err;
  }

  test::Json report() const {
    return assay({"workflow", "report", "asu", "--json", "--endpoint", "LASTZ_ALIGNMENT:CAT_PSL"})
        .json();
  }
};

// A cell of the authors' table, against the member that holds the same figure.
void expect_published(const test::Json& run, const std::string& column, const std::string& cell) {
  static const std::map<std::string, std::string> members{
      {"endpoint_process", "endpoint"},
      {"t0_epoch", "t0"},
      {"endpoint_latest_complete_epoch", "endpoint_time"},
      {"first_task_start_delay_s", "first_task_delay_s"},
      {"endpoint_task_count", "endpoint_tasks"},
      {"trace_attempt_count", "attempts"},
      {"trace_status_counts", "statuses"},
      {"direct_slurm_submission_group_count", "submissions"},
      {"benchmark_rpc_count", "rpc_count"},
      {"benchmark_rpc_processing_s", "rpc_seconds"},
      {"benchmark_rpc_count_per_1000_endpoint_tasks", "rpcs_per_1000_endpoint_tasks"},
      {"observer_rpc_count", "root_rpc_count"},
      {"observer_rpc_processing_s", "root_rpc_seconds"}};
  const test::Json& value = run.at(members.contains(column) ? members.at(column) : column);
  SCOPED_TRACE(run["folder"].dump() + " " + column);
  if (value.is_number()) {
    EXPECT_NEAR(value.get<double>(), std::stod(cell), 1e-6);
  } else if (value.is_object()) {
    std::vector<std::string> parts;
    for (const auto& item : value.items()) parts.push_back(item.key() + "=" + item.value().dump());
    EXPECT_EQ(base::join(parts, ";"), cell);
  } else {
    EXPECT_EQ(value.is_null() ? "" : value.get<std::string>(), cell);
  }
}

TEST_F(WftuneCampaign, TheReportReproducesEveryPublishedFigureFromTheRawFiles) {
  const test::Json all = report();
  std::map<std::string, test::Json> runs;
  for (const test::Json& run : all.at("runs")) runs[run["folder"]] = run;
  const std::string table = dir.read("asu/expected.csv");
  const auto lines = base::words(table);
  ASSERT_EQ(lines.size(), 5U);
  ASSERT_EQ(runs.size(), 4U);
  const auto columns = base::split(lines[0], ',');
  for (std::size_t row = 1; row < lines.size(); ++row) {
    const auto cells = base::split(lines[row], ',');
    const test::Json& run = runs.at(fmt::format("{}/rep{}/{}", cells[0], cells[1], cells[2]));
    EXPECT_EQ(run["faults"], test::Json::array());
    EXPECT_EQ(run["submission_rate_bound"], cells[2] == "native");
    for (std::size_t at = 0; at < columns.size(); ++at) {
      expect_published(run, std::string(columns[at]), std::string(cells.at(at)));
    }
  }
  EXPECT_EQ(runs["dev/rep1/native"]["life_cycle_rpc_count"], 4 * 4923);
  EXPECT_EQ(runs["dev/rep1/native"]["observer_rpc_count"], 13);
  EXPECT_THAT(runs["phoenix/rep1/jobarray"]["notes"].dump(), HasSubstr("other users sent"));
  const test::Json& arrays = all["backends"][1];
  EXPECT_NEAR(1 / arrays["rpc_count"]["ratio"].get<double>(), 14.5, 0.01);
  EXPECT_NEAR(1 / arrays["total_rpc_count"]["ratio"].get<double>(), 1.24, 0.01);
}

TEST_F(WftuneCampaign, TheAuditFindsTheRunWithAnotherEndpointAndValidator) {
  const test::Reply reply = assay({"workflow", "audit", "asu", "--venue", "dev", "--json"});
  EXPECT_EQ(reply.status, 2);
  for (const char* text : {"endpoint differs", "validation_sha256 differs", "hyperqueue, local"}) {
    EXPECT_THAT(reply.json()["findings"].dump(), HasSubstr(text));
  }
  EXPECT_EQ(assay({"workflow", "audit", "asu/dev", "--backends", "native,flux"}).status, 0);
}

// A made-up run whose record is rewritten in WfTune's form, as a run stopped by hand.
CampaignSurvey survey_as_wftune(const std::string& patch) {
  MadeUpCampaign campaign;
  campaign.add(1, Backend::native);
  test::Json record =
      test::Json::parse(base::read_file(ASSAY_SOURCE_DIR "/tests/data/workflow/wftune-run.json"));
  record["trace"]["sha256"] = base::sha256(campaign.dir.read("site/rep1/native/trace.txt"));
  record.merge_patch(test::Json::parse(patch));
  campaign.dir.write("site/rep1/native/run.json", record.dump());
  return campaign.survey();
}

TEST(WftuneRecord, ARunStoppedByHandIsAdmittedWithItsStopAndVersion) {
  const MeasuredRun run = survey_as_wftune("{}").runs.at(0);
  EXPECT_THAT(run.faults, testing::IsEmpty());
  EXPECT_DOUBLE_EQ(run.walltime(), 100);
  EXPECT_DOUBLE_EQ(run.record.times.stop.value() - *run.work.gate.time, 12);
  EXPECT_EQ(run.record.version, "WfTune 0.1.0");
  EXPECT_THAT(survey_as_wftune(R"({"operator_stop": {"expected_endpoint_tasks_at_stop": 3}})")
                  .runs.at(0)
                  .faults,
              testing::Contains(HasSubstr("not the expected 3")));
}

TEST(WftuneRecord, OneThatIsCensoredOrDamagedIsSetAsideWithTheCause) {
  const std::map<std::string, std::string> causes{
      {R"({"operator_stop": {"drain_residual_jobs": 2}})", "drain_residual_jobs is 2"},
      {R"({"status": "failed"})", "its status as failed"},
      {R"({"workload": {"pipeline_env_sha256": "0"}})", "another pipeline file"},
      {R"({"workload": {"params_sha256": "abc"}})", "params_sha256 is not a SHA-256"},
      {R"({"sdiag": {"boundary_after": "../x"}})", "is not sdiag/boundary_after.txt"},
      {R"({"t0_epoch": null})", "t0_epoch is missing"},
      {R"({"main_job": 4})", "is missing"},
      {R"({"schema_version": "wftune.controller-run.v2"})", "schema_version"}};
  for (const auto& [patch, cause] : causes) {
    EXPECT_THAT(survey_as_wftune(patch).set_aside.at(0).reason, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace assay::workflow

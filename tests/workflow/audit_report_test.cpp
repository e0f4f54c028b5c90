#include <random>

#include "audit_campaign.hpp"
#include "support/assay.hpp"
#include "workflow/analysis/summary.hpp"

namespace assay::workflow {
namespace {

using testing::HasSubstr;

class WorkflowReport : public testing::Test, public MadeUpCampaign {
 public:
  test::Reply assay(const std::string& step, test::Words words = {}) const {
    words.insert(words.begin(), {test::assay_program, "workflow", step, dir.path()});
    return test::reply_of({words});
  }
};

TEST_F(WorkflowReport, GivesEachRunsTimeLoadAndResources) {
  add_block(1, [](MadeUpRun& run) {
    run.walltime = 50;
    run.rpcs = 10;
    run.record.state = "ENDPOINT_STOPPED";
    run.record.times.stop = run.record.times.t0 + 57;
    run.more_rows = run.row("ALIGN", 1, 9, "FAILED\t1") + run.row("PUBLISH", 4, 58, "ABORTED\t-");
  });
  dir.write("site/rep1/jobarray/energy.csv",
            "# assay.energy/1\ntime,node,zone,domain,microjoules,range\n"
            "1,n7,z,package-0,0,99000000000\n"
            "9,n7,z,package-0,7200000000,99000000000\n");
  const test::Json report = assay("report", {"--json"}).json();
  EXPECT_EQ(report["schema"], "assay.workflow-report/1");
  const test::Json expected = test::Json::parse(R"({
      "venue": "site", "replicate": 1, "backend": "jobarray", "walltime_s": 50, "stop_lag_s": 7,
      "rpc_count": 10, "rpc_seconds": 0.01, "root_rpc_count": 8, "life_cycle_rpc_count": 8,
      "total_rpc_count": 18, "submissions": 1, "attempts": 4, "failed_attempts": 1,
      "post_endpoint_attempts": 1, "task_seconds": 16, "core_seconds": 32, "cpu_seconds": 8,
      "energy_joules": 7200, "energy_nodes": ["n7"], "submission_rate_bound": false})");
  for (const auto& member : expected.items()) {
    EXPECT_EQ(report["runs"][1][member.key()], member.value()) << member.key();
  }
  EXPECT_EQ(report["runs"][0]["submissions"], 3);
  EXPECT_EQ(report["runs"][0]["energy_joules"], nullptr);
  EXPECT_THAT(assay("report").out, testing::ContainsRegex("jobarray +2.00 Wh +8.00 s +n7"));
}

TEST_F(WorkflowReport, RatiosGetAnIntervalFromTheSixthBlock) {
  for (int block = 1; block <= 6; ++block) {
    add(block, Backend::native, [&](MadeUpRun& run) { run.walltime = 100 + (10 * block); });
    add(block, Backend::jobarray,
        [&](MadeUpRun& run) { run.walltime = (100 + (10 * block)) * (0.4 + (0.02 * block)); });
  }
  const test::Json five = assay("report", {"--json", "--through-rep", "5"}).json()["backends"][1];
  EXPECT_NEAR(five["walltime_s"]["ratio"], 0.46, 1e-6);
  EXPECT_EQ(five["walltime_s"]["low"], nullptr);
  EXPECT_THAT(assay("report", {"--through-rep", "5"}).out, HasSubstr("too few blocks"));
  // With six pairs, the signed-rank interval runs from the least ratio to the greatest.
  const test::Json six = assay("report", {"--json"}).json()["backends"][1];
  EXPECT_NEAR(six["walltime_s"]["low"], 0.42, 1e-6);
  EXPECT_NEAR(six["walltime_s"]["high"], 0.52, 1e-6);
  EXPECT_THAT(assay("report").out, testing::Not(HasSubstr("too few blocks")));
}

TEST_F(WorkflowReport, ARunThatIsNotAdmittedIsInNoMedianOrRatio) {
  add_block(1);
  add_block(2, [](MadeUpRun& run) {
    run.walltime = 40;
    run.record.endpoint.expected = 3;
  });
  const CampaignSurvey found = survey();
  const BackendSummary array = summarise_backends(found.runs).at(1);
  EXPECT_DOUBLE_EQ(array.spreads[0].min, 100);
  EXPECT_EQ(array.ratios[0].blocks, 1U);
  EXPECT_EQ(assay("audit").status, 2);
  EXPECT_EQ(assay("audit", {"--through-rep", "1"}).status, 0);
  EXPECT_THAT(assay("report", {"--format", "csv"}).err, HasSubstr("the audit fails"));
}

TEST_F(WorkflowReport, TheFrontierLeavesOutABackEndThatIsWorseInBoth) {
  add_block(1, [](MadeUpRun& run) { run.rpcs = 10; });
  add(1, Backend::flux, [](MadeUpRun& run) { run.walltime = 60; });
  const CampaignSurvey found = survey();
  const auto all = summarise_backends(found.runs);
  EXPECT_FALSE(is_on_frontier(all.at(0), all, 1));
  EXPECT_TRUE(is_on_frontier(all.at(1), all, 1));
  EXPECT_TRUE(is_on_frontier(all.at(2), all, 1));
}

TEST_F(WorkflowReport, EveryFormatKeepsAReasonAsText) {
  add_block(1);
  dir.write("site/rep1/native.invalidated-01/replaced.json", R"({"reason": "<b>a|b</b>, \"c\""})");
  const std::string page = assay("report", {"--format", "html"}).out;
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;a|b"));
  for (const char* title : {"Walltime against", "RPCs over time", "Task timeline: jobarray"}) {
    EXPECT_THAT(page, HasSubstr(title));
  }
  EXPECT_THAT(assay("report", {"--format", "markdown"}).out, HasSubstr("a\\|b"));
  const std::string csv = assay("report", {"--format", "csv"}).out;
  EXPECT_THAT(csv, testing::StartsWith("venue,replicate,backend,admitted,walltime_s,rpc_count,"));
  EXPECT_THAT(csv, HasSubstr("\nsite,1,native,true,100.0,40,0.04,8,"));
  EXPECT_THAT(csv, HasSubstr(R"("replaced: <b>a|b</b>, ""c""")"));
}

TEST_F(WorkflowReport, AnotherEndpointMovesTheWalltimeAndAnUnknownOneIsAnError) {
  add_block(1);
  EXPECT_EQ(assay("report", {"--json", "--endpoint", "ALIGN"}).json()["runs"][0]["walltime_s"], 20);
  const test::Reply reply = assay("report", {"--endpoint", "MERG"});
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err, HasSubstr("no task of MERG succeeded"));
}

std::vector<SubmitSpan> evenly_submitted(int count, double gap, double length) {
  std::vector<SubmitSpan> spans;
  spans.reserve(count);
  for (int at = 0; at < count; ++at) spans.push_back({at * gap, (at * gap) + length});
  return spans;
}

TEST(SubmissionRate, ASteadyPaceThatFillsTheWalltimeIsFlagged) {
  auto spans = evenly_submitted(500, 0.6, 0);
  std::mt19937 random(1);
  for (SubmitSpan& span : spans) span.end += static_cast<double>(5 + (random() % 40));
  const auto pace = binding_pace(spans, {}, 350);
  ASSERT_TRUE(pace);
  EXPECT_NEAR(pace->per_minute, 100, 1e-6);
  EXPECT_FALSE(binding_pace(spans, {}, 700));
}

TEST(SubmissionRate, AFullQueueOrAChainIsThePaceOfTheWorkUnlessALimitSaysOtherwise) {
  EXPECT_FALSE(binding_pace(evenly_submitted(500, 1, 7.9), {}, 510));
  EXPECT_FALSE(binding_pace(evenly_submitted(100, 5, 1), {}, 500));
  EXPECT_FALSE(binding_pace(evenly_submitted(100, 5, 1), 0.1, 500));
  EXPECT_DOUBLE_EQ(binding_pace(evenly_submitted(100, 5, 1), 5, 500).value().share, 0.99);
}

}  // namespace
}  // namespace assay::workflow

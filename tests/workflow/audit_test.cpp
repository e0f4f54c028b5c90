#include <sys/stat.h>

#include <gmock/gmock.h>

#include "audit_campaign.hpp"
#include "support/thrown.hpp"

namespace assay::workflow {
namespace {

using testing::HasSubstr;

class WorkflowAudit : public testing::Test, public MadeUpCampaign {};

void stop_at(MadeUpRun& run, double seconds) {
  run.record.state = "ENDPOINT_STOPPED";
  run.record.exit_code = 143;
  run.record.times.stop = run.record.times.t0 + seconds;
}

TEST_F(WorkflowAudit, PassesWholeBlocksWithRetriesAndAStopAtTheEndpoint) {
  add_block(1);
  add_block(2, [](MadeUpRun& run) {
    stop_at(run, 107);
    run.more_rows = run.row("MERGE", 2, 9, "FAILED\t1") + run.row("PUBLISH", 4, 108, "ABORTED\t-");
  });
  EXPECT_EQ(findings(), "");
  EXPECT_TRUE(audit_campaign(survey(), {}).passes_without_overrides());
}

TEST(WorkflowAuditRules, EachBrokenRuleOfARunIsNamedAndKeepsItOut) {
  const std::vector<std::pair<MadeUpCampaign::Change, std::string>> cases{
      {[](MadeUpRun& run) { run.record.endpoint.expected = 3; }, "not the expected 3"},
      {[](MadeUpRun& run) { run.record.endpoint.expected = 1; }, "not the expected 1"},
      {[](MadeUpRun& run) { run.more_rows = run.row("MERGE", 2, 50); }, "repeated the name"},
      {[](MadeUpRun& run) { run.more_rows = run.row("ODD", 5, 50); }, "ODD is undeclared"},
      {[](MadeUpRun& run) { run.more_rows = run.row("ALIGN", 5, 50, "CACHED\t0"); }, "cache"},
      {[](MadeUpRun& run) { run.record.observer = "bench"; }, "observer was the benchmark user"},
      {[](MadeUpRun& run) { run.record.venue = "other"; }, "that of other/rep1/jobarray"},
      {[](MadeUpRun& run) { run.record.validator_status = 3; }, "the validator returned 3"},
      {[](MadeUpRun& run) { run.record.censored = "drain_unverified"; }, "drain_unverified"},
      {[](MadeUpRun& run) { run.record.exit_code = 1; }, "with exit code 1"},
      {[](MadeUpRun& run) { run.walltime = 211; }, "job's end is 1.000 s before the endpoint"},
      {[](MadeUpRun& run) { *run.record.times.job_start += 10; }, "a task's start is 6.000 s"},
      {[](MadeUpRun& run) { run.record.times.before += 2; }, "t0 is 1.000 s before the first"},
      {[](MadeUpRun& run) { *run.record.times.drained += 40; }, "second boundary is 5.000 s"},
      {[](MadeUpRun& run) { stop_at(run, 99); }, "the stop is 1.000 s before the endpoint"},
      {[](MadeUpRun& run) { run.rpcs = 1; }, "too few for 2 sbatch calls"},
      {[](MadeUpRun& run) { run.rpcs = -5; }, "reset or restarted"}};
  for (const auto& [change, expected] : cases) {
    MadeUpCampaign campaign;
    campaign.add_block(1, change);
    EXPECT_THAT(campaign.findings(), HasSubstr(expected));
    EXPECT_EQ(std::ranges::count_if(campaign.survey().runs, &MeasuredRun::admitted), 1) << expected;
  }
}

TEST_F(WorkflowAudit, ATaskThatTheManagerRanItselfIsNoJobOfTheRuns) {
  add(1, Backend::native, [](MadeUpRun& run) {
    run.more_rows = run.row("PUBLISH", 4, 101) + run.row("PUBLISH", 5, 102).replace(0, 2, "-");
  });
  EXPECT_EQ(own_jobs(survey().runs.at(0)), 5);
}

TEST_F(WorkflowAudit, RefusesATraceThatChangedAfterItWasFrozen) {
  add_block(1);
  dir.write("site/rep1/native/trace.txt", dir.read("site/rep1/native/trace.txt") + "7");
  EXPECT_EQ(findings(), "site/rep1/native: its trace differs from the one that was frozen\n");
}

TEST_F(WorkflowAudit, FollowsNoLinkAndOpensNoPipe) {
  add_block(1);
  std::filesystem::rename(dir / "site/rep1/native/sdiag", dir / "elsewhere");
  std::filesystem::create_symlink(dir / "elsewhere", dir / "site/rep1/native/sdiag");
  std::filesystem::remove(dir / "site/rep1/jobarray/trace.txt");
  ASSERT_EQ(mkfifo((dir / "site/rep1/jobarray/trace.txt").c_str(), 0600), 0);
  EXPECT_THAT(findings(), HasSubstr("native/sdiag is a link or a special file"));
  EXPECT_THAT(findings(), HasSubstr("jobarray/trace.txt is a link or a special file"));
}

TEST_F(WorkflowAudit, AcceptsMidnightButNotAResetThatMidnightHid) {
  add_block(1);
  const double tomorrow = made_up_midnight + 86400;
  dir.write("site/rep1/native/sdiag/boundary_after.txt",
            made_up_sdiag(tomorrow + 9, {140, 104, tomorrow}));
  EXPECT_EQ(findings(), "");
  EXPECT_TRUE(survey().runs.at(0).load.window.spans_midnight);
  const double midway = made_up_midnight + 1100;
  dir.write(fmt::format("site/rep1/native/sdiag/periodic/sdiag_{:.0f}.txt", midway),
            made_up_sdiag(midway, {3, 1, midway - 20}));
  EXPECT_THAT(findings(), HasSubstr("reset or restarted"));
}

TEST_F(WorkflowAudit, AcceptsARollAtTheCampaignsOwnTimeOrAtMidnightAndAtNoOther) {
  add_block(1, [](MadeUpRun& run) { run.record.roll_seconds = 2100; });
  const auto findings_after_roll = [&](double seconds) {
    const double roll = made_up_midnight + seconds;
    dir.write("site/rep1/jobarray/sdiag/boundary_after.txt",
              made_up_sdiag(roll + 9, {140, 104, roll}));
    return findings();
  };
  EXPECT_EQ(findings_after_roll(2100), "");
  EXPECT_EQ(findings_after_roll(86400), "");
  EXPECT_THAT(findings_after_roll(2200), HasSubstr("no daily roll"));
}

TEST_F(WorkflowAudit, ABrokenSampleFailsOnlyWhenTheSeriesIsRequired) {
  add_block(1);
  dir.write(
      fmt::format("site/rep1/native/sdiag/periodic/sdiag_{:.0f}.txt", made_up_midnight + 1100), "");
  EXPECT_EQ(findings(), "");
  EXPECT_THAT(findings({.require_series = true}), HasSubstr("periodic/sdiag_"));
}

TEST_F(WorkflowAudit, NeedsEveryDeclaredBackEndInEveryBlockThroughTheLast) {
  add_block(1);
  add(4, Backend::native);
  EXPECT_EQ(findings(), "site: blocks 2 to 3 have no run\nsite/rep4: it has no run of jobarray\n");
  EXPECT_EQ(findings({}, {.through_replicate = 1}), "");
  EXPECT_EQ(findings({}, {.through_replicate = 2}), "site: block 2 has no run\n");
}

TEST_F(WorkflowAudit, LeavingOutADeclaredBackEndIsAnOverride) {
  add(1, Backend::native);
  const CampaignAudit audit = audit_campaign(survey({.backends = {Backend::native}}), {});
  EXPECT_TRUE(audit.passes());
  EXPECT_FALSE(audit.passes_without_overrides());
}

TEST_F(WorkflowAudit, RefusesWindowsThatOverlapEvenWithAReplacedRun) {
  add(
      1, Backend::native, [](MadeUpRun& run) { run.record.times.closed += 800; },
      ".invalidated-01");
  add_block(1);
  EXPECT_EQ(findings(),
            "site/rep1/native: its window opened 52.0 s before site/rep1/native.invalidated-01 was "
            "closed\n");
}

TEST_F(WorkflowAudit, MixedVersionsNeedTheirOverride) {
  add_block(1, [](MadeUpRun& run) { run.record.version = ""; });
  EXPECT_EQ(
      findings(),
      "campaign: version differs: 1.0.0 in site/rep1/native; unrecorded in site/rep1/jobarray\n");
  const CampaignAudit audit = audit_campaign(survey(), {.version_drift = true});
  EXPECT_TRUE(audit.passes());
  EXPECT_FALSE(audit.passes_without_overrides());
}

TEST_F(WorkflowAudit, AnOverrideAdmitsOnlyTheDriftThatItNames) {
  add_block(1);
  add_block(2, [](MadeUpRun& run) {
    run.record.identity[2].value = "changed";
    run.record.identity.erase(run.record.identity.begin());
  });
  EXPECT_THAT(findings({.backend_drift = {Backend::native}, .drift = {"pipeline"}}),
              testing::StartsWith("site/jobarray: settings differs"));
  EXPECT_THAT(findings({.backend_drift = {Backend::jobarray}}),
              testing::StartsWith("campaign: pipeline differs"));
  EXPECT_EQ(findings({.backend_drift = {Backend::jobarray}, .drift = {"pipeline"}}), "");
}

TEST_F(WorkflowAudit, TheEndpointItsCountAndItsPatternsMustAgreeBetweenRuns) {
  add_block(1, [](MadeUpRun& run) { run.record.endpoint = {"ALIGN", 1, ".*", ""}; });
  for (const char* label : {"campaign: endpoint", "rep1: endpoint tasks", "allowed processes"}) {
    EXPECT_THAT(findings(), HasSubstr(std::string(label) + " differs"));
  }
}

TEST_F(WorkflowAudit, ShortTimingsNeedTheirOverride) {
  for (const Backend backend : {Backend::native, Backend::jobarray}) {
    add(1, backend, [](MadeUpRun& run) { run.record.settle_seconds = 29; });
  }
  EXPECT_THAT(findings(), HasSubstr("it settled for 29 s"));
  EXPECT_EQ(findings({.short_timings = true}), "");
}

TEST_F(WorkflowAudit, ListsEveryRunThatGivesNoFiguresWithItsReason) {
  add(1, Backend::native, {}, ".invalidated-01");
  dir.write("site/rep1/native.invalidated-01/replaced.json", R"({"reason": "a node died"})");
  add_block(1);
  EXPECT_EQ(findings(), "");
  dir.write("site/rep2/native/aborted.json", R"({"reason": "wrong input"})");
  add(2, Backend::jobarray,
      [](MadeUpRun& run) { run.record.censored = "residual_jobs_at_close_2"; });
  dir.write("site/rep2/flux/sdiag/boundary_before.txt", "");
  dir.write("site/rep2/local.invalidated-01/manual/aborted.env", "a=1\nreason=disk=full\n");
  dir.write("_failed/site/rep2/local/20270116/events.tsv", "");
  dir.write("site/rep2/nativ/run.json", "{}");
  std::vector<std::string> listed;
  for (const SetAsideRun& run : survey().set_aside) listed.push_back(run.kind + ": " + run.reason);
  EXPECT_THAT(listed, testing::ElementsAre(
                          "replaced: a node died; it was complete", "aborted: wrong input",
                          "failed: censored: residual_jobs_at_close_2", HasSubstr("unfinished"),
                          "replaced: no reason was recorded", "replaced: disk=full"));
  EXPECT_THAT(findings(), HasSubstr("site/rep2/native: aborted: wrong input"));
  EXPECT_THAT(findings(), HasSubstr("site/rep2/nativ: it holds a record"));
}

TEST_F(WorkflowAudit, TakesAVenuesFolderOrOneRunsAndRefusesAnyOther) {
  add_block(1);
  EXPECT_EQ(survey_campaign(dir / "site/", {}).runs.size(), 2U);
  const CampaignSurvey one = survey_campaign(dir / "site/rep1/native", {});
  EXPECT_EQ(one.runs.size(), 1U);
  EXPECT_TRUE(audit_campaign(one, {}).passes());
  EXPECT_THAT(test::thrown([&] { survey_campaign(dir / "site/rep1", {}); }),
              HasSubstr("holds no folder VENUE/repN"));
  EXPECT_THAT(test::thrown([&] { survey({.venues = {"sight"}}); }), HasSubstr("choose from site"));
}

}  // namespace
}  // namespace assay::workflow

#include "workflow/campaign/campaign.hpp"

#include <gmock/gmock.h>

#include "base/file.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::workflow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::filesystem::path frozen_campaign =
    ASSAY_SOURCE_DIR "/tests/data/frozen/campaign-1/campaign.toml";

Campaign campaign_with(const std::string& old, const std::string& other) {
  std::string text = base::read_file(frozen_campaign);
  return parse_campaign(text.replace(text.find(old), old.size(), other), "/etc/c.toml");
}

std::string campaign_refusal(const std::string& old, const std::string& other) {
  return test::thrown([&] { campaign_with(old, other); });
}

TEST(CampaignFile, TheFrozenSampleOpens) {
  const Campaign campaign = read_campaign(frozen_campaign);
  EXPECT_EQ(campaign.text, base::read_file(frozen_campaign));
  EXPECT_FALSE(campaign.reset_fairshare);
  EXPECT_EQ(campaign.pipeline.source, frozen_campaign.parent_path() / "main.nf");
  EXPECT_EQ(campaign.endpoint.expected, 91);
  const Timing& timing = campaign.timing;
  EXPECT_THAT(
      (std::vector{timing.before.count(), timing.settle.count(), timing.roll_time.count(),
                   timing.sample_interval.count(), timing.poll.count(), timing.stop_wait.count(),
                   timing.drain.count(), timing.command_timeout.count(),
                   timing.fairshare_wait.count(), timing.run_limit.value().count()}),
      ElementsAre(5, 45, 5400, 360, 2, 660, 720, 180, 240, 32400));
  EXPECT_FALSE(timing.roll_guard);
  EXPECT_EQ(campaign.backends.size(), 3);
  EXPECT_EQ(campaign.backends.at(Backend::jobarray).tuning.at("array-size"), "50");
}

TEST(CampaignFile, ABackEndOverridesThePlaceAndAddsToSbatch) {
  const Campaign campaign = read_campaign(frozen_campaign);
  const BackendSetting& local = campaign.backends.at(Backend::local);
  EXPECT_EQ(campaign.backends.at(Backend::native).place.qos, "normal");
  EXPECT_THAT((std::vector{local.place.partition, local.place.qos, local.place.constraint}),
              ElementsAre("fat", "", "milan"));
  EXPECT_THAT(local.sbatch_arguments, ElementsAre("--time=08:30:00", "--mem=0"));
  EXPECT_THAT(local.tuning, testing::IsEmpty());
}

TEST(CampaignFile, AProjectIsNotTakenForAPathAndTheDefaultKeyIsUnique) {
  EXPECT_EQ(campaign_with("main.nf", "nf-core/demo").pipeline.source, "nf-core/demo");
  EXPECT_EQ(campaign_with("main.nf", "./demo").pipeline.source, "/etc/demo");
  EXPECT_EQ(campaign_with("key = \"name\"", "").endpoint.trace.key_column, "task_id");
}

TEST(CampaignFile, EachBrokenRuleIsAUsageErrorThatNamesItsPlace) {
  const std::vector<std::array<std::string, 3>> cases{
      {"campaign/1", "campaign/2", ":1: schema"},
      {"cluster =", "clustre =", "did you mean cluster?"},
      {"\"lab\"", "\"../lab\"", ":3: cluster: '../lab' is not a plain name"},
      {"\"bench\"", "\"root\"", "cannot be the benchmark user"},
      {"\"batch\"", "\"a\\nb\"", ":11: partition"},
      {"align/runs", "align/monitor/runs", "one holds the other"},
      {"align/runs", "align/x/../monitor/", "one holds the other"},
      {"/srv/locks", "/srv/align/runs/locks", "lock-root is within"},
      {"/srv/locks", "~/locks", "not a plain path"},
      {"--genome", "-resume", "may not set"},
      {"sha256:01", "sha256:", "not a digest"},
      {"expected = 91", "", "endpoint.expected is missing"},
      {"expected = 91", "expected = 0", "out of range"},
      {"'ALIGN:.*'", "'ALIGN'", "not a measured process"},
      {"'PUBLISH'", "'.*'", "not a measured process"},
      {"'PUBLISH'", "'('", "does not compile"},
      {"\"UTC\"", "\"Mars/Olympus\"", "no time zone"},
      {"\"45s\"", "45", "with its unit"},
      {"\"45s\"", "45s", "correct the TOML"},
      {"01:30", "24:00", "not a time of day"},
      {"backend.native", "backend.nativ", "did you mean native?"},
      {"backend.native", "backend.local", "redefine"},
      {"[\"--mem=0\"]", "\"--mem=0\"", "not a list"},
      {"lock-root", "lock_root = 'x'\nlock-root", "set twice"},
      {"name =", "to-do = ['x']\nname =", "left over from a conversion"},
  };
  for (const auto& [old, other, message] : cases) {
    EXPECT_THAT(campaign_refusal(old, other),
                testing::AllOf(testing::StartsWith("2: /etc/c.toml"), HasSubstr(message)));
  }
}

TEST(CampaignFile, SbatchOptionsThatAssaySetsAreRefusedInEverySpelling) {
  for (const char* word :
       {"--account=x", "--acc=x", "-Ax", "-p", "-vpx", "--wait", "-W", "--wrap=x", "-M",
        "--clusters=x", "--export=ALL", "--output", "--array=1-2", "--"}) {
    EXPECT_THAT(campaign_refusal("--mem=0", word), HasSubstr("may not set")) << word;
  }
  for (const char* word : {"--nodes=2", "--wait-all-nodes=1", "--exclusive", "-t5", "-xpqA",
                           "--time\", \"5", "--cluster-constraint=x"}) {
    EXPECT_EQ(campaign_refusal("--mem=0", word), "") << word;
  }
  EXPECT_THAT(campaign_refusal("--mem=0", "other.sh"), HasSubstr("not an option"));
}

TEST(CampaignFile, RootsThatNestThroughALinkAreRefused) {
  const test::TempDir dir;
  std::filesystem::create_directory(dir / "real");
  std::filesystem::create_directory_symlink("real", dir / "link");
  EXPECT_THAT(campaign_refusal("/srv/align/monitor\"\npipeline-root = \"/srv/align/runs",
                               (dir / "real").string() + "\"\npipeline-root = \"" +
                                   (dir / "link/runs").string()),
              HasSubstr("one holds the other"));
}

}  // namespace
}  // namespace assay::workflow

#include "collectives/fabric/policy.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "support/thrown.hpp"

namespace assay::fabric {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Keys = std::map<std::string, std::string>;

Site site_with(const Keys& keys) {
  base::Layer layer;
  for (const auto& [key, text] : keys) layer["fabric-" + key] = {{text, "site.toml: " + key}};
  return resolve_site({{layer}});
}

std::string fault_of(Keys keys) {
  keys.insert({{"url", "https://127.0.0.1:1/"},
               {"cluster", "a"},
               {"credentials", "/none"},
               {"system-nodes", "100"}});
  std::erase_if(keys, [](const auto& key) { return key.second.empty(); });
  return test::thrown([&] { site_with(keys); });
}

TEST(Policy, ThePoolIsSharedByTheJobsThatCanRunAtOnce) {
  Policy policy{.system_nodes = 11136, .min_nodes = 64};
  EXPECT_EQ(decide(policy, 64, CollectivesMode::on).addresses, 23);
  policy.jobs_per_node = 2;
  EXPECT_EQ(decide(policy, 64, CollectivesMode::on).addresses, 11);
  policy.trees = 5;
  EXPECT_EQ(decide(policy, 64, CollectivesMode::on).addresses, 5);
}

TEST(Policy, AShareIsRoundedUpAndIsInclusive) {
  const Policy policy{.system_nodes = 1150};
  EXPECT_FALSE(decide(policy, 287, CollectivesMode::on).enabled);
  EXPECT_TRUE(decide(policy, 288, CollectivesMode::on).enabled);
  for (int percent = 1; percent <= 100; ++percent) {
    const Keys keys{{"system-nodes", "100"}, {"min-nodes", std::to_string(percent) + "%"}};
    EXPECT_EQ(threshold(site_with(keys).policy), percent);
  }
}

TEST(Policy, AJobThatDoesNotAskGetsThemOnlyWhereTheSiteSaysAlways) {
  Policy policy{.system_nodes = 8};
  EXPECT_FALSE(decide(policy, 8, CollectivesMode::automatic).enabled);
  policy.always = true;
  EXPECT_TRUE(decide(policy, 8, CollectivesMode::automatic).enabled);
  EXPECT_FALSE(decide(policy, 8, CollectivesMode::off).enabled);
}

TEST(Policy, BelowTheThresholdItTakesBothTheSitesLeaveAndARequest) {
  const Policy policy{.system_nodes = 64, .always = true, .below_allowed = true};
  EXPECT_FALSE(decide(policy, 4, CollectivesMode::automatic).enabled);
  EXPECT_TRUE(decide(policy, 4, CollectivesMode::on).enabled);
  EXPECT_EQ(decide(policy, 4, CollectivesMode::on).min_nodes, 4);
  EXPECT_EQ(decide(policy, 32, CollectivesMode::on).min_nodes, 16);
}

TEST(Policy, APoolTooSmallToShareOrAnUnknownSystemEnablesNothing) {
  EXPECT_FALSE(
      decide({.system_nodes = 100, .min_nodes = 2, .pool = 49}, 2, CollectivesMode::on).enabled);
  EXPECT_FALSE(decide({}, 1000, CollectivesMode::on).enabled);
  EXPECT_FALSE(decide({.min_nodes = 2}, 1000, CollectivesMode::on).enabled);
}

TEST(Policy, AFullSystemOfEligibleJobsNeverOverdrawsThePool) {
  EXPECT_TRUE(rc::check([] {
    const int system = *rc::gen::inRange(1, 20000);
    const int nodes = *rc::gen::inRange(1, system + 1);
    const Policy policy{.system_nodes = system,
                        .min_nodes = *rc::gen::inRange(1, nodes + 1),
                        .pool = *rc::gen::inRange(1, 8193),
                        .jobs_per_node = *rc::gen::inRange(1, 5)};
    const int jobs = system / nodes * policy.jobs_per_node;
    RC_ASSERT(jobs * decide(policy, nodes, CollectivesMode::on).addresses <= *policy.pool);
  }));
}

TEST(SiteKeys, ThereIsNoDefaultAddressAndCertificatesAreVerified) {
  EXPECT_EQ(site_with({}).access.url, "");
  EXPECT_TRUE(site_with({}).access.verify);
  EXPECT_EQ(fault_of({}), "");
}

TEST(SiteKeys, AWrongOrMissingKeyIsNamed) {
  const std::vector<std::pair<Keys, std::string>> cases{
      {{{"url", "http://127.0.0.1"}}, "url is not a plain https"},
      {{{"url", "https://127.0.0.1/a?b"}}, "url is not a plain https"},
      {{{"cluster", ""}}, "fabric-cluster is not"},
      {{{"cluster", "a/../b"}}, "is not a cluster's name"},
      {{{"credentials", ""}}, "fabric-credentials is not"},
      {{{"authentication", "certificate"}}, "fabric-certificate is not"},
      {{{"certificate", "c.pem"}}, "fabric-key is not"},
      {{{"authentication", "oath"}}, "did you mean oauth"},
      {{{"system-nodes", ""}}, "fabric-system-nodes is not"},
      {{{"min-nodes", "0.25"}}, "like 64 or 25%"},
      {{{"min-nodes", "101%"}}, "at most 100%"},
      {{{"min-nodes", "101"}}, "more than the system's 100"},
      {{{"trees", "9"}, {"pool", "8"}}, "more than the pool of 8"},
      {{{"timeout", "10"}}, "with its unit"},
      {{{"patience", "2h"}}, "is too long"}};
  for (const auto& [keys, words] : cases) {
    EXPECT_THAT(fault_of(keys), AllOf(testing::StartsWith("2: "), HasSubstr(words)));
  }
}

TEST(SiteKeys, APasswordInTheAddressIsRefusedAndNotRepeated) {
  EXPECT_THAT(fault_of({{"url", "https://cxi:hunter2@127.0.0.1"}}),
              AllOf(HasSubstr("no user, password"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace assay::fabric

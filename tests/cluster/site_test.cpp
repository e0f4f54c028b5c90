#include "cluster/site.hpp"

#include <cstdlib>

#include <gmock/gmock.h>

#include "cluster/features.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::cluster {
namespace {

using testing::HasSubstr;

class Sites : public testing::Test {
 public:
  test::TempDir dir;
  std::string for_this_host = "match = '\\Q" + base::host_name() + "\\E'\n";

  void SetUp() override {
    setenv("ASSAY_SITE_PATH", ((dir / "first").string() + "::" + (dir / "second").string()).c_str(),
           1);
  }
  void TearDown() override { unsetenv("ASSAY_SITE_PATH"); }

  static Site chosen(const std::string& named = "") {
    base::Layer flags;
    if (!named.empty()) flags["site"] = {{named, "--site"}};
    return find_site({{flags}}, where_options());
  }
  static std::string setting(const Site& site, const char* name) {
    return base::Settings{{site.settings}}.text(name);
  }
  static std::string refusal(const std::string& named = "") {
    return test::thrown([&] { chosen(named); });
  }

  std::vector<std::string> on_leaf_one(const std::string& map) const {
    const Where where{.feature = "leaf1", .feature_map = dir.write("map", map)};
    return names_of(eligible_nodes({{"n1", "n1"}, {"n2", "n2"}, {"n3", "n3"}}, where, {}));
  }
};

TEST_F(Sites, ANameMeansTheProfileInTheEarliestFolder) {
  dir.write("first/alpha.toml", "partition = 'mine'\n");
  const auto hidden = dir.write("second/alpha.toml", for_this_host + "partition = 'theirs'\n");
  EXPECT_EQ(setting(chosen("alpha"), "partition"), "mine");
  EXPECT_EQ(setting(chosen(hidden), "partition"), "theirs");
  EXPECT_EQ(chosen().name, "");
  EXPECT_THAT(refusal("alhpa"), HasSubstr("did you mean alpha?"));
  EXPECT_THAT(refusal(dir / "absent.toml"), HasSubstr("absent.toml"));
}

TEST_F(Sites, TheWholeHostNameChoosesAProfileButNeverACluster) {
  dir.write("first/a.toml", "match = '\\Q" + base::host_name().substr(1) + "\\E'\n");
  dir.write("second/b.toml", for_this_host + "cluster = 'slurm'\nhosts = 'n1'\nqos = 'low'\n");
  dir.write("second/c.toml", for_this_host);
  EXPECT_EQ(chosen().name, "b");
  EXPECT_EQ(setting(chosen(), "qos"), "low");
  EXPECT_EQ(setting(chosen(), "cluster") + setting(chosen(), "hosts"), "");
  EXPECT_EQ(setting(chosen("b"), "cluster"), "slurm");
}

TEST_F(Sites, AFeatureMapLiesBesideItsProfile) {
  dir.write("first/a.toml", "feature-map = 'switches'\n");
  EXPECT_EQ(setting(chosen("a"), "feature-map"), dir / "first/switches");
}

TEST_F(Sites, ABrokenProfileForOtherHostsStopsNobody) {
  dir.write("first/a.toml", "match = 'no-such-host'\npartition = batch\n");
  dir.write("first/b.toml", "colour = 'red'\n");
  dir.write("first/._c.toml", "match = \n");
  dir.write("second/c.toml", for_this_host);
  EXPECT_EQ(chosen().name, "c");
  EXPECT_THAT(chosen().passed_over,
              testing::ElementsAre(HasSubstr("a.toml:2"), HasSubstr("b.toml:1")));
  EXPECT_THAT(refusal("a"), HasSubstr("a.toml:2"));
}

TEST_F(Sites, ABrokenProfileThatMayBeForThisHostIsRefusedWithAWayPast) {
  dir.write("second/generic.toml", "");
  for (const std::string& text : {for_this_host + "partion = 'x'\n", for_this_host + "job = 12\n",
                                  std::string("match = login\n"), std::string("match = '('\n")}) {
    dir.write("first/a.toml", text);
    EXPECT_THAT(refusal(), testing::ContainsRegex("^2: .*a.toml:.*--site generic")) << text;
    EXPECT_EQ(chosen("generic").name, "generic");
  }
}

TEST_F(Sites, AFeatureMapIsReadAsPeopleAndSpreadsheetsSaveIt) {
  for (const char* map :
       {"n1\tleaf1\nn2 leaf2\nn3 gpu,leaf1 # new\n", "n1,leaf1\r\nn3,leaf1\r\n,\r\n",
        "\ufeffn1 leaf1\rn3 leaf1\r", "n[1,3],leaf1\n", "n1,n3 leaf1\n",
        "\"N1\";\"leaf1\"\nn3, leaf1\n", "n1\u00a0leaf1\nn3 leaf1\u200b"}) {
    EXPECT_THAT(on_leaf_one(map), testing::ElementsAre("n1", "n3")) << map;
  }
  EXPECT_THAT(test::thrown([&] { on_leaf_one("n1 leaf1\nn2,n3,leaf1\n"); }), HasSubstr("map:2"));
}

TEST_F(Sites, AFeatureMapThatFitsNoNodeSaysWhy) {
  const auto fix_for = [&](const char* map) {
    const Where where{.feature = "leaf1", .feature_map = dir.write("map", map)};
    return too_few_nodes("the cluster", {{"n1", "n1"}}, {}, 1, where).fix();
  };
  EXPECT_THAT(fix_for("leaf1 n1\n"), HasSubstr("names none of these nodes"));
  EXPECT_THAT(fix_for("n1 LEAF1\n"), HasSubstr("one of: LEAF1"));
}

}  // namespace
}  // namespace assay::cluster

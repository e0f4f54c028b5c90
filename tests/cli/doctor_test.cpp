#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Doctor = AssayTest;
using SiteProfile = AssayTest;

TEST_F(Doctor, PassesHereAndLeavesNoFile) {
  const Reply reply = assay({"doctor", "--cluster", "local", "--out", "new/folder"});
  EXPECT_EQ(reply.status, 0) << reply.out;
  EXPECT_THAT(reply.out, ContainsRegex("ok +locking.*ok +launcher"));
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

TEST_F(Doctor, LeavesNoFileEvenIfItIsKilled) {
  const std::string setup = "ls -d " + (dir / "out").string() + "/.assay-doctor-* >" +
                            (dir / "seen").string() + "; sleep 100";
  std::filesystem::create_directory(dir / "out");
  Background live(command({"doctor", "--cluster", "local", "--out", "out", "--setup", setup}),
                  dir / "live");
  ASSERT_TRUE(eventually([&] { return lines_in("seen") == 1; })) << live.err();
  live.end(SIGKILL);
  EXPECT_TRUE(eventually([&] { return std::filesystem::is_empty(dir / "out"); }));
}

TEST_F(Doctor, ACheckThatCouldNotRunIsNotOk) {
  dir.write("file", "");
  const Reply reply = assay({"doctor", "--json", "--cluster", "local", "--out", "file/out"});
  EXPECT_EQ(reply.status, 1);
  const Json checks = reply.json().at("checks");
  Words states;
  for (const Json& check : checks) {
    states.push_back(check["state"]);
    EXPECT_EQ(check["ok"], check["state"] == "ok");
    EXPECT_EQ(check["ok"], check["fix"].is_null());
  }
  EXPECT_EQ(states, (Words{"ok", "ok", "failed", "skipped", "skipped", "skipped"}));
}

TEST_F(Doctor, AWrongProfileIsAFindingAndAWrongFlagIsUsage) {
  dir.write("site.toml", "time = 'soon'\n");
  const Reply reply = assay({"doctor", "--site", "site.toml"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.out, ContainsRegex("failed +profile +site.toml:1"));
  EXPECT_EQ(assay({"doctor", "--time", "soon"}).status, 2);
}

TEST_F(SiteProfile, YieldsToAVariableAFileAndAFlagInTurn) {
  dir.write("site.toml", "prepare = 'echo profile'\n");
  dir.write("run.toml", "prepare = 'echo file'\n");
  const Words rehearsal{"compare", "--dry-run", "--site", "site.toml", "true", "true"};
  EXPECT_THAT(assay(rehearsal).out, HasSubstr("echo profile"));
  variables["ASSAY_PREPARE"] = "echo variable";
  EXPECT_THAT(assay(rehearsal).out, HasSubstr("echo variable"));
  EXPECT_THAT(assay(rehearsal + Words{"-f", "run.toml"}).out, HasSubstr("echo file"));
  EXPECT_THAT(assay(rehearsal + Words{"-f", "run.toml", "--prepare", "echo flag"}).out,
              HasSubstr("echo flag"));
}

}  // namespace
}  // namespace assay::test

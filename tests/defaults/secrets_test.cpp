#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Every made-up secret here has MADEUP in it.
class KeptSecrets : public AssayTest {
 public:
  void SetUp() override { variables["HOME"] = dir / "home"; }

  Reply briefly(const Words& words) const { return compare(Words{"--pairs", "2"} + words); }

  void expect_none_in(const Reply& reply, const std::string& place) const {
    EXPECT_THAT(reply.out + reply.err, Not(HasSubstr("MADEUP")));
    EXPECT_EQ(shell("grep -r MADEUP " + place).out, "");
  }

  Json first_record(const std::string& folder) const {
    const std::string journal = dir.read(folder + "/journal.jsonl");
    return Json::parse(journal.substr(0, journal.find('\n')));
  }

  std::string reproduce_line() const {
    const std::string journal = dir.read("out/journal.jsonl");
    const std::string line = Json::parse(base::split(journal, '\n').at(1)).at("reproduce");
    return "PATH=" ASSAY_BUILD_DIR "/bin:$PATH; " + line;
  }
};

const std::vector<Words> ways_to_give_a_secret{
    {"--env", "DB_PASS=MADEUP1", "--env", "GITHUB_PAT=MADEUP2", "--env", "MYSQL_PWD=MADEUP3",
     "--env", "https_proxy=http://u:MADEUP4@proxy", "--setup", "export API_TOKEN=MADEUP5",
     "API_TOKEN=MADEUP6 true", "true b"},
    {"--prepare", "true --password MADEUP1", "--cleanup", "true 'Authorization: Bearer MADEUP2'",
     "--check", "true --token=MADEUP3", "true postgres://me:MADEUP4@db", "true b"},
    {"--env", "STRIPE_KEY=it's MADEUP1", "--env", "STRIPE_KEY=MADEUP2", "--env",
     "PLAIN=ghp_MADEUP0123456789abcdef", "--ranks", "1", "--launcher", "none",
     "sh -c 'S3_SECRET=MADEUP3 true'", "true b"}};

TEST_F(KeptSecrets, ReachNoResultOrReport) {
  for (const Words& words : ways_to_give_a_secret) {
    const Reply reply = briefly(words);
    ASSERT_EQ(reply.status, 0) << reply.err;
    expect_none_in(reply, "out");
    for (const char* format : {"text", "markdown", "html", "json", "csv", "junit"})
      EXPECT_THAT(assay({"report", "out", "--format", format}).out, Not(HasSubstr("MADEUP")));
  }
}

TEST_F(KeptSecrets, ReachNoDryRunOrStarterFile) {
  for (const Words& words : ways_to_give_a_secret) {
    for (const Words& start : {Words{"compare", "--dry-run"}, Words{"init"}}) {
      const Reply reply = assay(start + words);
      EXPECT_EQ(reply.status, 0) << reply.err;
      expect_none_in(reply, ".");
    }
    std::filesystem::remove(dir / "experiment.toml");
  }
}

TEST_F(KeptSecrets, ReachNoErrorOrKeptRun) {
  variables["SITE_TOKEN"] = "MADEUP9";
  for (const Words& words : std::vector<Words>{
           comparison({"--env", "API_TOKEN=MADEUP1", "true", "sh -c 'echo no $API_TOKEN; exit 1'"}),
           comparison({"--prepare", "echo $SITE_TOKEN; false", "true", "true b"}),
           comparison({"true --password MADEUP2 'open", "true"}),
           {"run", "--json", "--out", "out", "--ranks", "1", "--launcher", "none", "--env",
            "DB_PASS=MADEUP3", "false", "--token", "MADEUP4", "MADEUP9"}}) {
    const Reply reply = assay(words);
    EXPECT_NE(reply.status, 0);
    expect_none_in(reply, "out");
  }
}

TEST_F(KeptSecrets, AreOverwrittenInTheOutputThatAKillLeaves) {
  Background live(
      command(comparison({"--ranks", "1", "--launcher", "none", "--env", "DB_PASS=MADEUP1",
                          "echo is $DB_PASS; sleep 300", "echo is $DB_PASS; sleep 301"})),
      dir / "first");
  ASSERT_TRUE(eventually([&] { return shell("grep -r 'is MADEUP1' out/live").status == 0; }));
  live.end(SIGKILL);
  EXPECT_TRUE(eventually([&] { return shell("grep -rF 'is *******' out/live").status == 0; }));
}

TEST_F(KeptSecrets, AStoredExperimentNeverRunsWithTheMarkForASecret) {
  for (const Words& words :
       std::vector<Words>{{"--env", "DB_PASS=MADEUP1", "true", "true b"},
                          {"--env", "DB_PASS=MADEUP1", "--env", "DB_PASS=MADEUP2", "true", "true"},
                          {"--env", "proxy=http://u:MADEUP1@h", "true", "true b"},
                          {"--prepare", "true --password MADEUP1", "true", "true b"},
                          {"API_TOKEN=MADEUP1 true", "true b"}}) {
    ASSERT_EQ(briefly(words).status, 0);
    for (const Reply& again :
         {assay({"compare", "-f", "out/experiment.toml"}), shell(reproduce_line())}) {
      EXPECT_EQ(again.status, 2) << again.err;
      EXPECT_THAT(again.err, HasSubstr("export it"));
    }
  }
}

TEST_F(KeptSecrets, ANewTokenLosesNoExperimentButANewSettingDoes) {
  const auto with = [&](const std::string& token, const std::string& key) {
    return briefly({"--env", "DB_PASS=" + token, "--env", "proxy=http://u:" + token + "@h", "--env",
                    "SORT_KEY=" + key, "true --token " + token, "true b"});
  };
  ASSERT_EQ(with("MADEUP1", "3").status, 0);
  EXPECT_THAT(with("MADEUP2", "3").err, HasSubstr("nothing ran"));
  EXPECT_THAT(with("MADEUP2", "4").err, HasSubstr("SORT_KEY=4"));
}

TEST_F(KeptSecrets, ArmsThatDifferOnlyInOneStillDiffer) {
  const auto with = [&](const std::string& first, const std::string& second) {
    const std::string app = "echo t=${#DB_PASS}";
    return compare(printed(
        {"--exact", "t", "--env", "DB_PASS=" + first, "--env", "DB_PASS=" + second, app, app}));
  };
  EXPECT_EQ(with("MADEUP1", "MADEUP1234567").primary()["verdict"], "worse");
  EXPECT_THAT(with("MADEUP2", "MADEUP2").err, HasSubstr("starting anew"));
}

TEST_F(KeptSecrets, AJournalThatHoldsOneIsResumedAndNotQuoted) {
  const Words words{"compare", "--env", "DB_PASS=MADEUP2", "true --token MADEUP3", "true b"};
  ASSERT_EQ(assay(words + Words{"--target", "2", "--out", "new"}).status, 0);
  Json record = first_record("new");
  record.erase("crc");
  record["identity"]["the env of a"] = record["identity"]["the env of b"] = "DB_PASS=MADEUP0";
  record["identity"]["the command of a"] = "'true --token MADEUP1'";
  std::string line = record.dump();
  line.pop_back();
  dir.write("line", line);
  // A gzip file ends with the CRC-32 of its text.
  const std::string sum = shell("gzip -c line | tail -c 8 | od -An -N4 -tx4").out;
  const std::string journal = dir.read("new/journal.jsonl");
  for (const char* folder : {"assay-results/0123456789ab", "old"}) {
    dir.write(std::string(folder) + "/journal.jsonl", line + R"(,"crc":")" +
                                                          std::string(base::trim(sum)) + "\"}" +
                                                          journal.substr(journal.find('\n')));
  }
  ASSERT_EQ(assay(words + Words{"--target", "4", "--out", "old"}).status, 0);
  EXPECT_FALSE(exists("old.old-1"));
  EXPECT_THAT(assay(words + Words{"--target", "4"}).err,
              HasSubstr("resuming assay-results/0123456789ab"));
  const Reply changed =
      assay({"compare", "--target", "2", "--out", "old", "--env", "N=1", "true a", "true b"});
  EXPECT_THAT(changed.err, HasSubstr("the env of a was DB_PASS,"));
  EXPECT_THAT(changed.err, Not(HasSubstr("MADEUP")));
}

TEST_F(KeptSecrets, OfAnotherUsersProcessOnlyTheLoadIsKept) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can start another user's process";
  std::filesystem::permissions(dir.path(), std::filesystem::perms(0755));
  std::filesystem::copy_file("/bin/sh", dir / "private-job");
  const Background other(
      {{"setpriv", "--reuid=65534", dir / "private-job", "-c", "while :; do :; done"}},
      dir / "other");
  const Reply reply = briefly({"sleep 0.3", "sleep 0.2"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  const std::string pattern = "private-job|user 65534|process " + std::to_string(other.pid());
  EXPECT_EQ(shell("grep -rlE '" + pattern + "' out").out, "");
}

class VariablesByArm : public KeptSecrets {
 public:
  static Words judged(const Words& words) { return printed({"--exact", "t"}) + words; }
  const std::string app = "echo t=$X";
};

TEST_F(VariablesByArm, ANameGivenOnceForEachArmSetsOneValueAnArm) {
  dir.write("e.toml", "env = ['X=100', 'Y=1', 'X=200']\n");
  const Words flags{"--env", "X=100", "--env", "X=200", app, app};
  ASSERT_EQ(assay(Words{"init"} + judged(flags)).status, 0);
  for (const Words& words : std::vector<Words>{
           judged({"-f", "e.toml", app, app}), {"-f", "experiment.toml"}, judged(flags)}) {
    EXPECT_EQ(compare(Words{"--fresh"} + words).primary()["verdict"], "worse");
  }
  EXPECT_EQ(shell(reproduce_line() + " --json").primary()["verdict"], "worse");
  EXPECT_EQ(assay({"compare", "--json", "-f", "out/experiment.toml"}).primary()["verdict"],
            "worse");
  const Reply three = compare(judged(Words{"--env", "X=200"} + flags + Words{app + " "}));
  EXPECT_EQ(three.json()["results"].at(0)["verdict"], "better") << three.err;
}

TEST_F(VariablesByArm, AnyOtherRepeatIsRefused) {
  dir.write("top.toml", "env = ['X=1', 'X=2']\n");
  dir.write("arm.toml",
            "[[arm]]\ncommand = 'true'\nenv = ['X=1', 'X=2']\n[[arm]]\ncommand = ':'\n");
  const Words twice{"--env", "X=1", "--env", "X=2"};
  for (const Words& words : std::vector<Words>{Words{"compare", "a", "b", "c"} + twice,
                                               Words{"noise", "true"} + twice,
                                               Words{"run"} + twice + Words{"true"},
                                               Words{"scale", "app"} + twice,
                                               {"noise", "-f", "top.toml", "true"},
                                               {"compare", "-f", "arm.toml"}}) {
    const Reply reply = assay(words);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, HasSubstr("'X' is given 2 times"));
  }
}

TEST_F(VariablesByArm, AFlagMayNotEraseWhatTellsTheArmsOfAFileApart) {
  dir.write("e.toml",
            "[[arm]]\ncommand = 'echo t=$X'\nenv = {X = '100', Y = '1'}\nprepare = 'true'\n"
            "[[arm]]\ncommand = 'echo t=$X b'\nenv = {X = '200', Y = '1'}\n");
  for (const Words& flag : {Words{"--env", "X=5"}, Words{"--prepare", ":"}}) {
    const Reply reply = compare(judged({"-f", "e.toml"}) + flag);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, HasSubstr("where the file tells them apart"));
  }
  const Words kept{"-f", "e.toml", "--env", "X=200", "--env", "X=100", "--env", "Y=2"};
  EXPECT_EQ(compare(judged(kept)).primary()["verdict"], "better");
}

}  // namespace
}  // namespace assay::test

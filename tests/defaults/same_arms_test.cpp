#include "support/assay.hpp"

namespace assay::test {
namespace {

struct TwoArms {
  std::string given;  ///< a shell line, run first
  Words words;
  std::string says;
};

class SameArms : public AssayTest {
 public:
  Reply compare_in_clean_folder(const TwoArms& arms) const {
    const Reply given = shell("rm -rf ./*; mkdir old new; " + arms.given);
    EXPECT_EQ(given.status, 0) << given.err;
    return compare(Words{"--max-pairs", "1"} + arms.words);
  }

  void expect_refused(const std::vector<TwoArms>& cases) const {
    for (const TwoArms& arms : cases) {
      const Reply reply = compare_in_clean_folder(arms);
      EXPECT_EQ(reply.status, 2) << base::quote_all(arms.words);
      EXPECT_THAT(reply.err, testing::ContainsRegex(arms.says));
      EXPECT_THAT(reply.err, testing::HasSubstr("assay noise"));
      EXPECT_EQ(journal_records("pair"), 0);
    }
  }
};

TEST_F(SameArms, OneProgramUnderTwoNamesIsRefused) {
  const std::string script = "echo 'cat \"$(dirname $0)/deck\"' | tee old/run >new/run; ";
  expect_refused({
      {"cp /bin/sleep old/app; ln -s ../old/app new/app", {"old/app 0", "new/app 0"}, "one file"},
      {"cp /bin/sleep v1; cp v1 v2", {"./v1 0", "./v2 0"}, "same content"},
      {"cp /bin/sleep v1; cp v1 v2", {"--warmup", "0", "./v1 0", "./v2 0"}, "same content"},
      {"cp /bin/sleep v1; cp v1 v2", {"./v1 0 >log", "./v2 0 >log"}, "same content"},
      {"cp /bin/sleep v1; cp v1 v2",
       {"--ranks", "1", "--launcher", "none", "./v1 0", "./v2 0"},
       "same content"},
      {"cp /bin/sleep v1; cp v1 v2", {"true", "./v1 0", "./v2 0"}, "b and c"},
      {"echo true | tee a.sh >b.sh", {"sh a.sh", "sh b.sh"}, "same content"},
      {script + "echo 1 | tee old/deck >new/deck", {"sh old/run", "sh new/run"}, "same content"},
      {"echo 1 >deck; ln -s deck link", {"cat deck", "cat link"}, "one file"},
  });
}

TEST_F(SameArms, SettingsThatComeToTheSameAreRefused) {
  variables["MODE"] = "1";
  expect_refused({
      {"", {"--setup", "export N=1", "--setup", "N=1; export N", "true", "true"}, "same variables"},
      {"", {"--setup", "N=1", "--setup", "N=2", "true", "true"}, "same variables"},
      {R"(printf '[[arm]]\ncommand="true"\n[[arm]]\ncommand="true"\nenv={MODE="1"}\n' >e.toml)",
       {"-f", "e.toml"},
       "come to the same"},
  });
}

TEST_F(SameArms, ASetUpThatOverwritesAnotherArmsInputIsRefused) {
  const auto setups = [](const std::string& file) {
    return Words{"--setup", "echo ': 1' >" + file, "--setup", "sleep 0.1; echo ': 2' >" + file};
  };
  const std::string says = "the set-up of b overwrites .*/app, which a reads";
  expect_refused({
      {"", setups("app") + Words{"bash app", "bash app"}, says},
      {"", setups("app") + Words{"sh app 1", "sh app 2"}, says},
      {"echo 'sh old/app' >run", setups("old/app") + Words{"sh run 1", "sh run 2"}, says},
      {"echo 'sh old/app' >run", setups("old/app") + Words{"--warmup", "0", "sh run 1", "sh run 2"},
       says},
      {"echo 'sh ../old/a${E}pp' >new/run",
       setups("../old/app") + Words{"--dir", "new", "sh run 1", "sh run 2"}, says},
      {"echo : >app", {"--setup", "", "--setup", "echo ': 2' >app", "sh app 1", "sh app 2"}, says},
  });
}

TEST_F(SameArms, ArmsThatDifferInAnyOtherWayRun) {
  const std::string script = "echo 'cat \"$(dirname $0)/deck\"' | tee old/run >new/run; ";
  const std::string decks = script + "echo 1 >old/deck; echo 2 >new/deck";
  for (const TwoArms& arms : std::vector<TwoArms>{
           {decks, {"sh old/run", "sh new/run"}},
           {decks, {"--warmup", "0", "sh old/run", "sh new/run"}},
           {"echo 'test -e ${0%/*}/fast || true' | tee old/run >new/run; touch new/fast",
            {"sh old/run", "sh new/run"}},
           {"echo 'case $0 in *fast) ;; esac' | tee fast >slow",
            {"sh slow", "sh fast"},
            "name or place"},
           {"echo 1 | tee old/deck >new/deck", {"cat old/deck", "cat new/deck"}, "name or place"},
           {"echo 1 | tee x >y", {"echo x", "echo y"}},
           {"", {"--prepare", ": 1", "--prepare", ": 2", "true", "true"}},
           {"", {"--setup", "ulimit -Sn 100", "--setup", "ulimit -Sn 200", "true", "true"}},
           {"",
            {"--setup", "echo : >app; export N=1", "--setup", "echo : >app; export N=2", "sh app",
             "sh app"}},
           {"",
            {"--setup", "echo ': 1' >old/app; date +%N >log", "--setup",
             "echo ': 2' >new/app; date +%N >log", "sh old/app", "sh new/app"}},
       }) {
    const Reply reply = compare_in_clean_folder(arms);
    EXPECT_EQ(reply.status, 0) << reply.err;
    EXPECT_THAT(reply.out, testing::HasSubstr(arms.says)) << reply.err;
  }
}

TEST_F(SameArms, CopiesOfABinaryRunIfTheirLibrariesOrNamesTellThemApart) {
  dir.write("main.c",
            "#include <string.h>\nint value(void);\n"
            "int main(int n, char** v) { return value() + !strstr(v[0], \"turbo\") > 5; }");
  const std::string library =
      "echo \"int value(void) { return $1; }\" | cc -xc -shared -fPIC - -o $2/libv.so";
  if (shell("mkdir old new; l() { " + library + "; }; l 1 old && l 2 new").status != 0)
    GTEST_SKIP() << "cc is not installed";
  ASSERT_EQ(shell("cc main.c -Lold -lv -Wl,-rpath,'$ORIGIN' -o old/app && cp old/app new/ && "
                  "cp old/app old/app-turbo")
                .status,
            0);
  EXPECT_EQ(compare({"--max-pairs", "1", "old/app", "new/app"}).status, 0);
  EXPECT_EQ(compare({"--max-pairs", "1", "old/app", "old/app-turbo"}).status, 0);
  shell("cp old/libv.so new/");
  EXPECT_EQ(compare({"--max-pairs", "1", "old/app", "new/app"}).status, 2);
}

TEST_F(SameArms, ACommandTypedTwiceRunsAndIsLabelled) {
  const Reply twice = compare({"--max-pairs", "2", "true", "true"});
  EXPECT_EQ(twice.status, 0);
  EXPECT_THAT(twice.primary().dump(), testing::HasSubstr("identical arms"));
  const Reply noise = assay({"noise", "--json", "--out", "noise", "--pairs", "6", "true"});
  EXPECT_EQ(noise.status, 0) << noise.err;
  EXPECT_THAT(noise.out, testing::Not(testing::HasSubstr("identical arms")));
}

}  // namespace
}  // namespace assay::test

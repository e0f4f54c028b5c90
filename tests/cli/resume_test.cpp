#include <random>
#include <set>

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class Resume : public AssayTest {
 public:
  /// Equal arms never decide, so the cap alone ends these.
  static Words equal_arms(int cap, const std::string& also = "true") {
    const std::string arm = also + "; echo t=1";
    return printed({"--warmup", "0", "--max-pairs", std::to_string(cap), arm, arm});
  }

  /// The third pair hangs until the file `go` exists.
  Words hanging_arms() const {
    return equal_arms(5,
                      "echo >>runs; test -e go -o $(wc -l <runs) -lt 5 || "
                      "{ sleep 1000 & echo $$ $! >>pids; wait; }");
  }

  void expect_whole(int pairs) const {
    const Json result = assay({"report", "out", "--json"}).primary();
    EXPECT_EQ(result["pairs"], pairs);
    EXPECT_EQ(result["failures"], Json::parse(R"({"a": 0, "b": 0})"));
    EXPECT_EQ(journal_records("begin"), pairs + journal_records("void"));
  }
};

TEST_F(Resume, AStopSignalEndsTheRunKeepsThePairsAndBlamesNoArm) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    shell("rm -rf out runs pids go");
    Background live(command(comparison(hanging_arms())), dir / "live");
    ASSERT_TRUE(eventually([&] { return lines_in("pids") > 0; }));
    const Reply stopped = live.end(signal);
    EXPECT_EQ(stopped.status, 128 + signal);
    EXPECT_EQ(stopped.json()["exit"], 128 + signal);
    EXPECT_THAT(living("pids"), IsEmpty());
    EXPECT_TRUE(exists("out/report.html"));
    expect_whole(2);
    dir.write("go", "");
    EXPECT_THAT(compare(hanging_arms()).err, HasSubstr("resuming"));
    expect_whole(5);
  }
}

TEST_F(Resume, AKilledAssayLeavesNoProcessBehind) {
  for (const Words& launch : {Words{}, Words{"--ranks", "1", "--launcher", "none"}}) {
    shell("rm -rf out runs pids");
    Background live(command(comparison(launch + hanging_arms())), dir / "live");
    ASSERT_TRUE(eventually([&] { return lines_in("pids") > 0; }));
    live.end(SIGKILL);
    EXPECT_TRUE(eventually([&] { return living("pids").empty(); }));
  }
}

TEST_F(Resume, KillsAtRandomMomentsLoseAtMostThePairInFlight) {
  std::mt19937 random(7);
  const int kills = 25;
  std::size_t pairs = 0;
  for (int kill = 0; kill < kills; ++kill) {
    Background live(command(comparison(equal_arms(1'000'000, "echo >>runs"))), dir / "live");
    // Every other kill falls among the pairs, and the rest anywhere in the start.
    if (kill % 2 == 1) {
      ASSERT_TRUE(eventually([&] { return journal_records("pair") > pairs; })) << live.err();
    }
    usleep(random() % 30'000);
    EXPECT_EQ(live.end(SIGKILL).status, 137) << live.err();
    EXPECT_GE(journal_records("pair"), pairs);
    pairs = journal_records("pair");
  }
  const int cap = static_cast<int>(pairs) + 3;
  ASSERT_EQ(compare(equal_arms(cap, "echo >>runs")).status, 0);
  expect_whole(cap);
  EXPECT_LE(journal_records("void"), kills);
  EXPECT_LE(lines_in("runs"), 2 * (cap + kills));
  EXPECT_FALSE(exists("out.old-1"));
}

TEST_F(Resume, AFullDiskStopsWithItsCauseAndLosesNoPair) {
  const Words words = comparison(equal_arms(120));
  const Reply full = shell("ulimit -f 48; exec " + base::to_shell({Words{assay_program} + words}));
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("free some space"));
  const int kept = assay({"report", "out", "--json"}).primary()["pairs"];
  EXPECT_GT(kept, 3);
  EXPECT_THAT(assay(words).err, HasSubstr("holds " + std::to_string(kept) + " pairs"));
  expect_whole(120);
}

TEST_F(Resume, ASecondAssayOnTheFolderIsRefusedButAReportIsNot) {
  const Background live(command(comparison(hanging_arms())), dir / "live");
  ASSERT_TRUE(eventually([&] { return lines_in("pids") > 0; }));
  const Reply second = compare(Words{"--fresh"} + hanging_arms());
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("in use by another Assay (pid " + std::to_string(live.pid())));
  EXPECT_EQ(assay({"report", "out", "--json"}).primary()["pairs"], 2);
}

TEST_F(Resume, ASuspensionVoidsThePairInsteadOfStretchingItsTime) {
  Background live(command(comparison(hanging_arms())), dir / "live");
  ASSERT_TRUE(eventually([&] { return lines_in("pids") > 0; }));
  kill(live.pid(), SIGSTOP);
  ASSERT_TRUE(eventually([&] { return base::process_info(live.pid())->state == 'T'; }));
  dir.write("go", "");
  kill(living("pids").at(1), SIGTERM);
  kill(live.pid(), SIGCONT);
  EXPECT_THAT(live.wait().err, HasSubstr("suspended"));
  EXPECT_EQ(journal_records("void"), 1);
  expect_whole(5);
}

TEST_F(Resume, AChangedProgramInputOrSettingIsNamedAndNeverMixed) {
  dir.script("app", "echo t=1");
  dir.write("deck", "1");
  dir.write("table", "1");
  const Words words =
      printed({"--max-pairs", "3", "--depends", "table", "./app", "./app --in=deck"});
  compare(words);
  int moves = 0;
  const auto expect_anew = [&](const Words& more, const std::string& why) {
    const std::string journal = dir.read("out/journal.jsonl");
    const Reply reply = compare(more + words);
    EXPECT_THAT(reply.err, HasSubstr(why));
    EXPECT_EQ(reply.primary()["pairs"], 3);
    EXPECT_EQ(dir.read("out.old-" + std::to_string(++moves) + "/journal.jsonl"), journal);
  };
  dir.script("app", "echo t=2");
  expect_anew({}, "/app has changed");
  dir.write("deck", "2");
  expect_anew({}, "/deck has changed");
  dir.write("table", "2");
  expect_anew({}, "/table has changed");
  expect_anew({"--margin", "5%"}, "--margin was 2%, and is now 5%");
  expect_anew({"--margin", "5%", "--fresh"}, "--fresh");
  EXPECT_THAT(compare(Words{"--margin", "5%", "--timeout", "1h"} + words).err,
              HasSubstr("nothing ran"));
}

TEST_F(Resume, AProgramBehindShellSyntaxIsWatchedToo) {
  dir.write("settings", "true");
  for (const char* arm :
       {"cd sub && ./app", "$PWD/sub/app", "D=sub; exec ./${D}/app", "sh -c './sub/app 1'",
        "$(echo sub)/app", "cat sub/a*p", "cat <sub/app"}) {
    shell("rm -rf out");
    for (const char* body : {"true", ": changed"}) {
      dir.script("sub/app", body);
      const Reply reply = compare({"--pairs", "1", "true", arm});
      EXPECT_EQ(occurrences(reply.err, "sub/app has changed"), body[0] == ':' ? 1 : 0)
          << arm << reply.err;
    }
  }
}

TEST_F(Resume, AChangedEnvironmentIsNotPassedOver) {
  dir.write("profile", "export N=1");
  const Words sourced{"--setup", ". ./profile"};
  compare(sourced + equal_arms(1));
  variables["OMP_NUM_THREADS"] = "7";
  EXPECT_THAT(compare(sourced + equal_arms(2)).err, HasSubstr("OMP_NUM_THREADS has changed"));
  dir.write("profile", "export N=2");
  EXPECT_THAT(compare(sourced + equal_arms(3)).err, HasSubstr("/profile has changed"));
}

TEST_F(Resume, OnceAPairIsStoredAnEditedInputIsNeverTakenForAnOutput) {
  dir.write("app.sh", "echo t=1");
  const Words arms =
      printed({"--prepare", "test ! -e edit || echo 'echo t=2' >app.sh", "sh app.sh", "sh app.sh"});
  compare(Words{"--max-pairs", "2"} + arms);
  dir.write("edit", "");
  EXPECT_THAT(compare(arms).err, HasSubstr("app.sh changed during the experiment"));
  expect_whole(2);
}

TEST_F(Resume, AKilledAssayLeavesNoHookBehind) {
  for (const char* hook : {"--setup", "--prepare"}) {
    shell("rm -f pids");
    Background live(command(comparison({hook, "echo $$ >pids; sleep 1000", "true", "true"})),
                    dir / "live");
    ASSERT_TRUE(eventually([&] { return lines_in("pids") > 0; }));
    live.end(SIGKILL);
    EXPECT_TRUE(eventually([&] { return living("pids").empty(); }));
  }
}

TEST_F(Resume, AChangedLibraryIsNamed) {
  dir.write("main.c", "int value(void); int main(void) { return value() > 2; }");
  const auto build = [&](const std::string& value) {
    dir.write("value.c", "int value(void) { return " + value + "; }");
    return shell("cc -shared -fPIC value.c -o libvalue.so").status;
  };
  if (build("1") != 0) GTEST_SKIP() << "cc is not installed";
  ASSERT_EQ(shell("cc main.c -L. -lvalue -o app").status, 0);
  EXPECT_THAT(compare({"./app", "true"}).err, HasSubstr("needs libvalue.so"));
  const Words words{"--pairs", "1", "--env", "LD_LIBRARY_PATH=.", "./app", "true"};
  compare(words);
  build("2");
  EXPECT_THAT(compare(words).err, HasSubstr("libvalue.so has changed"));
}

TEST_F(Resume, AProgramRebuiltMidWayStopsTheExperiment) {
  dir.script("app", "echo t=1");
  const Reply reply =
      compare(printed({"--prepare", "echo >>runs; test $(wc -l <runs) != 7 || echo '# new' >>app",
                       "./app", "./app"}));
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("/app changed during the experiment"));
  expect_whole(2);
}

TEST_F(Resume, AFileThatTheRunsWriteIsNoInput) {
  dir.script("app", "date +%N >>$1; echo t=1");
  dir.write("result", "");
  const Words arms = printed({"./app result", "./app result"});
  compare(Words{"--max-pairs", "2"} + arms);
  EXPECT_THAT(compare(Words{"--max-pairs", "4"} + arms).err, HasSubstr("resuming"));
  expect_whole(4);
}

TEST_F(Resume, AFinishedExperimentInTheDefaultFolderRunsAfresh) {
  const Words words = Words{"compare", "--json"} + equal_arms(2, "echo >>runs");
  const std::string folder = assay(words).json()["folder"];
  EXPECT_THAT(folder, testing::StartsWith("assay-results/"));
  EXPECT_EQ(assay(words).json()["folder"], folder);
  EXPECT_EQ(lines_in("runs"), 8);
  EXPECT_TRUE(exists(folder + ".old-1/1n-1r/a.log"));
}

TEST_F(Resume, DamageInsideTheJournalIsNamedByLineAndNothingIsTouched) {
  compare(equal_arms(3));
  std::string journal = dir.read("out/journal.jsonl");
  const std::size_t place = journal.find("\"elapsed\":") + 10;
  journal[place] = '9';
  const std::string line = std::to_string(occurrences(journal.substr(0, place), "\n") + 1);
  dir.write("out/journal.jsonl", journal);
  const Reply reply = compare(equal_arms(5));
  EXPECT_NE(reply.status, 0);
  EXPECT_THAT(reply.err, testing::ContainsRegex("journal.jsonl(:| line |, line )" + line));
  EXPECT_EQ(dir.read("out/journal.jsonl"), journal);
}

}  // namespace
}  // namespace assay::test

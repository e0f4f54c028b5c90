#include <cstdlib>

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

/// An interactive shell on a real terminal.
class LoginSession {
 public:
  explicit LoginSession(const std::filesystem::path& folder)
      : master_(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    if (grantpt(master_.get()) != 0 || unlockpt(master_.get()) != 0)
      throw base::system_error("no terminal");
    const base::File terminal(ptsname(master_.get()), O_RDWR | O_NOCTTY);
    const base::Command shell{
        {"setsid", "--ctty", "bash", "--norc", "-i"}, {{"HISTFILE", "/dev/null"}}, {}, folder};
    shell_ =
        base::spawn(shell, {terminal.fd(), terminal.fd(), terminal.fd()}, base::Group::ours).pid;
  }

  void type(const std::string& line) const {
    ASSERT_GT(write(master_.get(), (line + "\n").data(), line.size() + 1), 0);
  }
  void hang_up() {
    master_.close();
    waitpid(shell_, nullptr, 0);
  }

 private:
  base::Descriptor master_;
  pid_t shell_ = 0;
};

class Overnight : public AssayTest {
 public:
  // Each run waits for the file `go`, so that one is always in flight when the test acts.
  void SetUp() override {
    dir.script("arm",
               "echo $$ >begun; while [ -e begun ] && [ ! -e go ]; do sleep 0.02; done; echo t=$1");
  }

  static Words held(const Words& more = {}) {
    return comparison(printed(
               {"--warmup", "0", "--health", "off", "--pairs", "8", "./arm 1", "./arm 2"})) +
           more;
  }
  void await_run() const {
    ASSERT_TRUE(eventually([&] { return lines_in("begun") > 0; }));
  }
  pid_t detach(const Words& more = {}) const {
    const Reply reply = assay(held(Words{"--detach"} + more));
    EXPECT_EQ(reply.status, 0) << reply.err;
    await_run();
    return reply.json().at("pid");
  }
  Json status() const { return assay({"status", "--json", "out"}).json(); }
  std::string listing() const { return shell("find out -printf '%p %s %T@\\n'").out; }

  /// `noted` runs its arguments, outlives the hang-up and writes down their exit code.
  void log_out_during(const std::string& before, const std::string& after) {
    dir.script("noted", R"(trap : HUP; "$@"; echo $? >code)");
    LoginSession session(dir.path());
    session.type("./noted " + before + " " + base::quote_all(Words{assay_program} + held()) +
                 after);
    await_run();
    session.hang_up();
  }
  void expect_survival() const {
    dir.write("go", "");
    EXPECT_TRUE(eventually([&] { return status()["state"] != "running" && lines_in("code") > 0; }));
    EXPECT_EQ(status()["state"], "finished");
    EXPECT_EQ(dir.read("code"), "0\n");
    EXPECT_EQ(journal_records("pair"), 8);
    EXPECT_EQ(journal_records("void"), 0);
  }
};

TEST_F(Overnight, ADetachedRunSurvivesLogout) {
  log_out_during("", " --detach");
  expect_survival();
}

TEST_F(Overnight, NohupSurvivesLogout) {
  log_out_during("nohup", "");
  expect_survival();
}

TEST_F(Overnight, AnAmpersandSurvivesLogout) {
  log_out_during("", " &");
  expect_survival();
}

TEST_F(Overnight, AnAmpersandInAScriptSurvivesLogout) {
  dir.script("noted", R"(trap : HUP; "$@"; echo $? >code)");
  LoginSession session(dir.path());
  session.type("exec sh -c './noted \"$@\" & wait' - " +
               base::quote_all(Words{assay_program} + held()));
  await_run();
  session.hang_up();
  expect_survival();
}

TEST_F(Overnight, AForegroundRunStopsAtLogout) {
  log_out_during("", "");
  ASSERT_TRUE(eventually([&] { return lines_in("code") > 0; }));
  EXPECT_EQ(dir.read("code"), "129\n");
  EXPECT_EQ(status()["state"], "stopped");
  EXPECT_EQ(status()["reason"], "stopped by SIGHUP");
}

TEST_F(Overnight, WhatIsRefusedIsRefusedInTheForeground) {
  const Reply missing = compare({"--detach", "true", "./absent"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_EQ(missing.json()["schema"], "assay.error/1");
  EXPECT_THAT(missing.err, HasSubstr("./absent"));
  EXPECT_FALSE(exists("out"));
  const pid_t pid = detach();
  const Reply second = assay(held({"--detach"}));
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("pid " + std::to_string(pid)));
  EXPECT_EQ(assay({"stop", "out"}).status, 0);
}

TEST_F(Overnight, AnInterruptBeforeTheStartEndsBothProcesses) {
  Background caller(command(held({"--detach", "--setup", "./arm"})), dir / "caller");
  await_run();
  EXPECT_EQ(status()["state"], "running");
  EXPECT_EQ(caller.end(SIGINT).status, 130);
  EXPECT_EQ(status()["state"], "stopped");
  EXPECT_THAT(living("begun"), testing::IsEmpty());
}

TEST_F(Overnight, StatusFollowsARunThroughAStopToItsGate) {
  const pid_t pid = detach();
  EXPECT_EQ(status()["state"], "running");
  EXPECT_EQ(status()["pid"], pid);
  EXPECT_EQ(assay({"stop", "--json", "out"}).json()["state"], "stopped");
  EXPECT_THAT(living("begun"), testing::IsEmpty());
  EXPECT_TRUE(eventually([&] { return status()["exit"] == 143; }));

  dir.write("go", "");
  detach({"--fail-if", "worse"});
  ASSERT_TRUE(eventually([&] { return status()["exit"] == 3; })) << status();
  EXPECT_EQ(status()["state"], "finished");
  EXPECT_EQ(status()["results"][0]["verdict"], "worse");
  EXPECT_THAT(dir.read("out/detached.log"), HasSubstr("assay.compare/1"));

  const std::string before = listing();
  EXPECT_THAT(assay({"status", "out"}).out, HasSubstr("8 pairs"));
  EXPECT_EQ(assay({"stop", "out"}).status, 0);
  EXPECT_EQ(listing(), before);
  EXPECT_THAT(assay(held({"--detach"})).err, HasSubstr("nothing ran"));
}

TEST_F(Overnight, AKilledRunIsDeadWhateverTheStartBeforeItSaid) {
  detach();
  assay({"stop", "out"});
  std::filesystem::remove(dir / "begun");
  const pid_t pid = detach();
  kill(pid, SIGSTOP);
  EXPECT_TRUE(eventually([&] { return status()["state"] == "suspended"; }));
  EXPECT_THAT(assay({"stop", "out"}).err, HasSubstr("kill -CONT"));
  kill(pid, SIGKILL);
  EXPECT_TRUE(eventually([&] { return status()["state"] == "dead" && living("begun").empty(); }));
  EXPECT_EQ(assay({"stop", "--json", "out"}).json()["state"], "dead");
}

TEST_F(Overnight, StatusTellsWhyDetachedNoiseFailed) {
  ASSERT_EQ(assay({"noise", "--detach", "--out", "out", "false"}).status, 0);
  ASSERT_TRUE(eventually([&] { return status()["exit"] == 1; })) << status();
  EXPECT_EQ(status()["state"], "stopped");
  EXPECT_THAT(status()["reason"].dump(), HasSubstr("failed 5 times"));
}

TEST_F(Overnight, AFolderOfSomethingElseIsRefusedAndLeftAlone) {
  dir.write("out/notes", "");
  const std::string before = listing();
  for (const char* verb : {"status", "stop"}) {
    EXPECT_EQ(assay({verb, "out"}).status, 2);
    EXPECT_EQ(assay({verb, "absent"}).status, 2);
  }
  EXPECT_EQ(listing(), before);
}

}  // namespace
}  // namespace assay::test

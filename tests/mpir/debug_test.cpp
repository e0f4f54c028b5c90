#include "mpir/tool.hpp"
#include "support/flux.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

const std::string print_abort =
    R"(printf "state %d: %s\n", MPIR_debug_state, MPIR_debug_abort_string)";

/// Two ranks on this host, which need no MPI.
class Debug : public WithGdb<AssayTest> {
 public:
  void SetUp() override {
    WithGdb::SetUp();
    variables["XDG_STATE_HOME"] = dir / "state";
    dir.script("app", R"sh(echo main >>entered
echo "$ASSAY_RANK $(hostname) $$ $(readlink /proc/$$/exe)" >>reports
until [ -e go ]; do sleep 0.02; done
echo rank >>finished)sh");
  }

  static Words two(const Words& program = {"./app"}) {
    return Words{"--ranks", "2", "--allow-oversubscribe", "--launcher", "none", "--"} + program;
  }
  static Words waiting() { return Words{"debug", "--wait"} + two(); }

  static void await_invitation(const Background& starter) {
    const auto said = [&] { return starter.err().find("Attach a tool") != std::string::npos; };
    eventually([&] { return said() || !is_alive(starter.pid()); });
    if (!said()) throw std::runtime_error("Assay invited no tool: " + starter.err());
  }
  Reply attach_gdb(pid_t pid, const Words& commands) const {
    Words argv = batch_gdb + Words{"-p", std::to_string(pid)};
    for (const std::string& command : commands) base::append(argv, {"-ex", command});
    return shell(base::quote_all(argv));
  }
};
using SlowDebug = Debug;

TEST_F(Debug, TheInstalledProgramHasEverySymbolAndTheTablesType) {
  const Reply installed = shell("cmake --install " + base::quote(ASSAY_BUILD_DIR) + " --prefix p");
  ASSERT_EQ(installed.status, 0) << installed.err;
  const Reply type = shell(base::quote_all(
      batch_gdb + Words{"-ex", "ptype MPIR_proctable", "-ex", "whatis MPIR_debug_state"} +
      Words{"p/bin/assay"}));
  for (const char* part :
       {"MPIR_PROCDESC", "*host_name;", "*executable_name;", "int pid;", "volatile int"})
    EXPECT_THAT(type.out, HasSubstr(part)) << type.err;
  const Reply stripped = shell("strip p/bin/assay && nm -D --defined-only p/bin/assay");
  for (const std::string name :
       {"proctable", "proctable_size", "debug_state", "Breakpoint", "i_am_starter",
        "being_debugged", "debug_abort_string", "partial_attach_ok", "acquired_pre_main"})
    EXPECT_THAT(stripped.out, HasSubstr(" MPIR_" + name + "\n"));
}

TEST_F(Debug, WithoutAToolTheRanksRunAndTheirStatusIsKept) {
  const Reply reply = assay(Words{"debug"} + two({"sh", "-c", "exit 7"}));
  EXPECT_EQ(reply.status, 7) << reply.err;
  EXPECT_THAT(reply.err, HasSubstr("2 ranks held before main"));
  EXPECT_THAT(reply.err, HasSubstr("name that with --program"));
}

TEST_F(Debug, AProgramThatCannotStartKeepsItsRealMessage) {
  dir.write("broken", "#!/no/such/shell\n");
  std::filesystem::permissions(dir / "broken", std::filesystem::perms::owner_all);
  const Reply gdb = under_gdb({print_abort, "continue"}, two({"./broken"}));
  EXPECT_THAT(lines_after("state 2: ", gdb.out), testing::ElementsAre(HasSubstr("interpreter")))
      << gdb.out << gdb.err;
  EXPECT_THAT(gdb.err, HasSubstr("#! line"));
}

TEST_F(Debug, CtrlCEndsHeldRanksBeforeTheyRun) {
  Background starter(command(waiting()), dir / "starter");
  await_invitation(starter);
  const auto family = base::descendants(base::all_processes(), starter.pid());
  EXPECT_EQ(std::ranges::count(family, 'T', &base::ProcessInfo::state), 2);
  kill(starter.pid(), SIGINT);
  EXPECT_EQ(starter.wait().status, 130);
  EXPECT_FALSE(exists("entered"));
  for (const auto& process : family)
    EXPECT_TRUE(eventually([&] { return !is_alive(process.pid); }));
}

TEST_F(Debug, APidThatIsAnothersByNowGetsNoDebugger) {
  const Background stranger({{"sleep", "60"}}, dir / "stranger");
  const auto ticks = base::process_info(stranger.pid()).value().start_ticks;
  const std::string wrapper = ASSAY_BUILD_DIR "/libexec/assay/assay-rank";
  const auto open = [&](std::uint64_t expected) {
    return reply_of({{wrapper, "--debugger", std::to_string(stranger.pid()),
                      std::to_string(expected), "-", "echo"}});
  };
  const Reply reused = open(ticks - 1);
  EXPECT_NE(reused.status, 0);
  EXPECT_EQ(reused.out, "");
  EXPECT_THAT(reused.err, HasSubstr("has ended"));
  EXPECT_THAT(open(ticks).out, HasSubstr("-p " + std::to_string(stranger.pid())));
}

TEST_F(Debug, ARankThatMayNotBeTracedIsExplainedBeforeGdbTries) {
  // Nobody but root may trace an unreadable program, and root only by its capability.
  ASSERT_EQ(shell("cp /bin/sleep closed && chmod 111 closed && chmod a+x .").status, 0);
  const bool is_root = geteuid() == 0;
  const Words nobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  const Words plain{"setpriv", "--bounding-set=-sys_ptrace"};
  if (is_root && shell(base::quote_all(plain + nobody + Words{"true"})).status != 0)
    GTEST_SKIP() << "this root cannot give up its privileges";
  const Background rank({is_root ? nobody + Words{"sleep", "60"} : Words{dir / "closed", "60"}},
                        dir / "rank");
  ASSERT_TRUE(eventually([&] {
    const std::string name = base::process_info(rank.pid()).value().name;
    return name == "sleep" || name == "closed";
  }));
  const std::string wrapper = ASSAY_BUILD_DIR "/libexec/assay/assay-rank";
  const Reply reply = reply_of(
      {(is_root ? plain : Words{}) +
       Words{wrapper, "--debugger", std::to_string(rank.pid()),
             std::to_string(base::process_info(rank.pid()).value().start_ticks), "-", "echo"}});
  EXPECT_THAT(reply.err, HasSubstr("does not let gdb attach"));
  EXPECT_THAT(reply.err, HasSubstr("assay debug FLAGS -- PROGRAM"));
  EXPECT_THAT(reply.out, HasSubstr("-p "));
}

class DebugAComparison : public Debug, public testing::WithParamInterface<Words> {
 public:
  void expect_one_void_pair(const std::function<void()>& visit) {
    // It waits without a child, which would be taken for the program.
    dir.script("once", R"sh(test -e go && exit
mkfifo gate$$; exec 3<>gate$$; echo rank >>reports; read line <&3)sh");
    Background job(command(Words{"compare", "--pairs", "2", "--warmup", "0", "--out", "out"} +
                           GetParam() + Words{"./once", "./once"}),
                   dir / "job");
    await_reports(job, GetParam().empty() ? 1 : 2);
    visit();
    shell("touch go; for gate in gate*; do echo >$gate; done");
    const Reply reply = job.wait();
    EXPECT_EQ(reply.status, 0) << reply.err;
    EXPECT_EQ(occurrences(dir.read("out/journal.jsonl"), R"("type":"void")"), 1);
  }
};

TEST_P(DebugAComparison, ARunThatGdbWasOpenedOnCountsForNobody) {
  expect_one_void_pair(
      [&] { EXPECT_EQ(assay({"debug", "--rank", "0", "--gdb", "true"}).status, 0); });
}

TEST_P(DebugAComparison, ARunThatAToolWasGivenCountsForNobody) {
  expect_one_void_pair([&] { await_invitation(Background(command({"debug"}), dir / "starter")); });
}

INSTANTIATE_TEST_SUITE_P(Launches, DebugAComparison,
                         testing::Values(Words{}, Words{"--ranks", "2", "--allow-oversubscribe",
                                                        "--launcher", "none"}));

TEST_F(Debug, MistakesAreNamedAndNothingRuns) {
  const std::vector<std::pair<Words, std::string>> mistakes{
      {Words{"--rank", "2"} + two(), "the last is 1"},
      {Words{"--rank", "x"} + two(), "--rank"},
      {Words{"--gdb-arg=-batch"} + two(), "needs --rank"},
      {Words{"--rank", "0", "--wait"} + two(), "leave out one"},
      {Words{"--step", "3"} + two(), "--step"},
      {Words{"--rank", "0", "--gdb", "no-such-gdb"} + two(), "there is no 'no-such-gdb'"},
      {Words{"--program", "other"} + two({"true"}), "without starting 'other'"},
      {{"--ranks", "2"}, "no program to launch"},
      {{"./app"}, "behind --"},
      {{}, "no launch of yours is live"}};
  for (const auto& [words, message] : mistakes) {
    const Reply reply = assay(Words{"debug"} + words);
    EXPECT_NE(reply.status, 0) << message;
    EXPECT_THAT(reply.err, HasSubstr(message));
  }
  EXPECT_FALSE(exists("entered"));
}

TEST_F(SlowDebug, LaunchModeGivesTheTableThatTheRanksReport) { check_launch_mode(two(), 2); }

TEST_F(SlowDebug, ACommandWithoutRankFlagsIsHeldToo) { check_launch_mode({"--", "./app"}, 1); }

TEST_F(SlowDebug, TheProgramBehindAScriptIsHeldByItsName) {
  dir.script("wrapper",
             "hostname >/dev/null; cp /bin/sh solver$ASSAY_RANK; mkdir $ASSAY_RANK\n"
             "mv solver$ASSAY_RANK $ASSAY_RANK/solver; $ASSAY_RANK/solver app; true");
  check_launch_mode(Words{"--program", "solver"} + two({"./wrapper"}), 2);
}

TEST_F(SlowDebug, AToolMayAttachToOneHeldRankAndAllAreReleased) {
  dir.write("go", "");
  const Reply gdb =
      under_gdb({"source table.gdb",
                 R"(eval "shell gdb -nx -q -batch -p %d -ex bt >rank.out", MPIR_proctable[1].pid)",
                 "shell cat entered >early", "continue"},
                two());
  EXPECT_THAT(dir.read("rank.out"), HasSubstr("_start"));
  EXPECT_EQ(dir.read("early"), "");
  expect_table_as_reported(gdb, 2);
}

TEST_F(SlowDebug, AFailedRankIsAnAbort) {
  const Reply gdb = under_gdb({"continue", print_abort, "continue"}, two({"false"}));
  EXPECT_THAT(lines_after("state 2: ", gdb.out), testing::ElementsAre(HasSubstr("rank")))
      << gdb.out;
}

TEST_F(SlowDebug, WaitKeepsTheRanksForAToolThatComesLater) {
  dir.write("go", "");
  Background starter(command(waiting()), dir / "starter");
  await_invitation(starter);
  const Reply gdb =
      attach_gdb(starter.pid(), {"set var MPIR_being_debugged = 1", "break MPIR_Breakpoint",
                                 "continue", "source table.gdb", "shell cat entered >early"});
  EXPECT_EQ(starter.wait().status, 0);
  EXPECT_EQ(dir.read("early"), "");
  expect_table_as_reported(gdb, 2);
}

TEST_F(SlowDebug, HeldRanksGoOnWhenNoToolComes) {
  dir.write("go", "");
  const Reply reply = assay(Words{"debug", "--wait", "--hold", "1s"} + two());
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(lines_in("finished"), 2);
}

TEST_F(SlowDebug, TimeHeldDoesNotCountTowardsTheTimeOut) {
  const Reply gdb =
      under_gdb({"shell sleep 4", "continue"}, Words{"--timeout", "3s"} + two({"sleep", "0.2"}));
  EXPECT_THAT(gdb.out, HasSubstr("exited normally")) << gdb.err;
}

TEST_F(SlowDebug, AKilledStarterLeavesNoHeldRank) {
  Background starter(command(waiting()), dir / "starter");
  await_invitation(starter);
  const auto family = base::descendants(base::all_processes(), starter.pid());
  kill(starter.pid(), SIGKILL);
  starter.wait();
  for (const auto& process : family)
    EXPECT_TRUE(eventually([&] { return !is_alive(process.pid); }));
  EXPECT_FALSE(exists("entered"));
}

TEST_F(SlowDebug, GdbMeetsAHeldRankBeforeMain) {
  const Reply reply =
      assay(Words{"debug", "--rank", "1"} +
            gdb_doing({"set breakpoint pending on", "break __libc_start_main", "continue"}) +
            two({"true"}));
  EXPECT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.out, testing::ContainsRegex("Breakpoint 1[.0-9]*, .*__libc_start_main"));
}

TEST_F(SlowDebug, AttachModeServesAToolThatComesLaterUntilARankEnds) {
  dir.script("each", R"sh(mkfifo go$ASSAY_RANK
echo "$ASSAY_RANK $(hostname) $$ $(readlink /proc/$$/exe)" >>reports
read line <go$ASSAY_RANK)sh");
  Background job(command(Words{"run"} + two({"./each"})), dir / "job");
  await_reports(job, 2);
  Background starter(command({"debug", "--json"}), dir / "starter");
  await_invitation(starter);
  const Reply gdb = attach_gdb(starter.pid(), {"source table.gdb"});
  EXPECT_EQ(lines_after("entry ", gdb.out), lines_after("", dir.read("reports"))) << gdb.err;
  shell("echo >go0");
  ASSERT_TRUE(eventually([&] { return !is_alive(starter.pid()); }));
  EXPECT_EQ(starter.wait().json(),
            Json::parse(R"({"schema": "assay.debug/1", "ranks": 2, "status": 0})"));
  EXPECT_THAT(assay({"debug"}).err, HasSubstr("no way to leave a rank out"));
  EXPECT_THAT(assay({"debug", "--rank", "0"}).err, HasSubstr("has ended"));
  shell("echo >go1");
  EXPECT_EQ(job.wait().status, 0);
}

class SlowDebugOnFlux : public WithGdb<AssayTest> {
 public:
  void SetUp() override {
    if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
    if (!std::filesystem::exists(reporter("mpich"))) GTEST_SKIP() << "MPICH is not installed";
    WithGdb::SetUp();
    instance_.emplace(FluxInstance::Options{.distinct_hosts = false});
    variables["FLUX_URI"] = instance_->uri();
    variables["XDG_STATE_HOME"] = dir / "state";
  }
  static Words launch() {
    return {"--cluster", "flux",    "--time", "5m", "--nodes",
            "2",         "--ranks", "4",      "--", reporter("mpich")};
  }

 private:
  std::optional<FluxInstance> instance_;
};

TEST_F(SlowDebugOnFlux, LaunchModeGivesTheTableThatTheRanksReport) {
  check_launch_mode(launch(), 4);
}

TEST_F(SlowDebugOnFlux, AttachModeGivesTheTableThatTheRanksReport) {
  check_attach_mode(command(Words{"run"} + launch()), {}, 4);
}

TEST_F(SlowDebugOnFlux, AttachModeTakesAJobThatAssayDidNotStart) {
  const std::string job(base::trim(shell("flux submit -N2 -n3 " + reporter("mpich")).out));
  check_attach_mode({{"flux", "job", "attach", job}, variables}, {"--job", job}, 3);
}

TEST_F(SlowDebugOnFlux, GdbOpensOnAHeldRank) {
  dir.write("go", "");
  const Reply reply = assay(Words{"debug", "--rank", "3"} + gdb_doing({"bt"}) + launch());
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.out, HasSubstr("process " + report_of(3)[2] + ") detached"));
}

}  // namespace
}  // namespace assay::test

#include <sys/file.h>

#include <iostream>

#include "flux_shell/rig.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

TEST_F(FluxPlugin, EveryTaskUsesTheTokenAndThePoolIsWholeAfterwards) {
  const Reply reply = run({"-N4", "-n8", fabric_task});
  EXPECT_EQ(reply.status, 0);
  EXPECT_EQ(reply.err, "");
  const std::string job(base::trim(shell("flux job id $(flux job last)").out));
  EXPECT_EQ(occurrences(reply.out, "offload rehearsal-" + job + " 0\n"), 8) << reply.out;
  EXPECT_EQ(manager->count("trees"), 8);
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, AFailedJobGivesItsTreesBack) {
  EXPECT_EQ(run({"-N4", "sh", "-c", fabric_task + " && exit 3"}).status, 3);
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, ACancelledJobGivesItsTreesBack) {
  const std::string job = start_job();
  EXPECT_EQ(manager->count("free"), 56);
  flux({"cancel", job});
  await_end(job);
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, AJobCancelledWhileItReservesGivesItsTreesBack) {
  manager->set_faults({"create late seconds=3"});
  const std::string job(base::trim(flux({"submit", "-N4", "-ocollectives", "sleep", "300"}).out));
  ASSERT_TRUE(eventually([&] { return manager->count("created") == 1; }));
  flux({"cancel", job});
  await_end(job);
  EXPECT_TRUE(eventually([&] { return manager->is_whole(); }));
}

TEST_F(SlowFluxPlugin, AJobAtItsTimeLimitGivesItsTreesBack) {
  EXPECT_THAT(run({"-N4", "-t4s", "sleep", "300"}).err, HasSubstr("type=timeout"));
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, ExitOnErrorGivesTheTreesBack) {
  const Reply reply = run(
      {"-N4", "-oexit-on-error", "sh", "-c", "[ $FLUX_TASK_RANK = 3 ] && exit 3; exec sleep 300"});
  EXPECT_THAT(reply.err, HasSubstr("exit-on-error is set"));
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, ExitTimeoutGivesTheTreesBack) {
  const Reply reply =
      run({"-N4", "-oexit-timeout=0.2s", "sh", "-c", "[ $FLUX_TASK_RANK = 3 ] || exec sleep 300"});
  EXPECT_THAT(reply.err, HasSubstr("exit-timeout"));
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, AMissingProgramGivesTheTreesBack) {
  EXPECT_EQ(run({"-N4", dir / "absent"}).status, 127);
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, TheHolderGivesBackTheTreesOfAKilledShell) {
  const std::string job = start_job();
  kill(first_shell(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return manager->is_whole(); }));
  flux({"cancel", job});
  await_end(job);
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, ASweepFreesTheTreesOfAShellKilledWithItsHolder) {
  const std::string job = start_job();
  EXPECT_THAT(sweep().out, HasSubstr("Freed 0 of 1"));
  kill(holder(), SIGKILL);
  kill(first_shell(), SIGKILL);
  flux({"cancel", job});
  await_end(job);
  EXPECT_EQ(manager->count("free"), 56);
  EXPECT_THAT(sweep().out, HasSubstr("Freed 1 of 1"));
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, SignalsForTheWholeJobDoNotFreeTheTreesOfRunningTasks) {
  const std::string job = start_job();
  const pid_t pid = holder();
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2}) kill(pid, signal);
  EXPECT_THAT(sweep().out, HasSubstr("Freed 0 of 1"));
  EXPECT_TRUE(is_alive(pid));
  flux({"cancel", job});
  await_end(job);
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, AFailedReleaseIsToldAndDoesNotFailTheJob) {
  set_policy("fabric-patience = \"3s\"\n");
  manager->set_faults({"release 500"});
  const Reply reply = run({"-N4", fabric_task});
  EXPECT_EQ(reply.status, 0);
  EXPECT_EQ(occurrences(reply.err, "`assay fabric sweep` frees them"), 1) << reply.err;
  manager->set_faults({});
  sweep();
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, TwoHundredJobsUnderFaultsLeakNothingAndKeepWithinThePool) {
  start_manager("oauth", 6);
  set_policy("fabric-timeout = \"1m\"\nfabric-patience = \"3m\"\n", 1, 2);
  manager->set_faults({"create lost every=5", "create 503 every=7", "create malformed every=11",
                       "create 409 every=13", "create 507 every=17", "get html every=9",
                       "get expire every=19 times=1", "get stall every=23 seconds=1",
                       "login 500 every=15", "release lost every=4", "release 500 every=7"});
  // With the scheduler bypassed, all 200 run at once on the instance's eight cores.
  const Reply loaded = flux({"jobtap", "load", "alloc-bypass.so"});
  ASSERT_EQ(loaded.status, 0) << loaded.err;
  dir.write("R.json", flux({"R", "encode", "-r0-1", "-c0"}).out);
  // Each first shell waits here, just before it reserves, until all are there.
  const std::string rc = dir.write(
      "rc.lua", "if shell.info.rank == 0 then os.execute 'echo >>started; flock -s gate true' end");
  std::optional<base::File> gate(std::in_place, dir / "gate", O_RDWR | O_CREAT);
  ASSERT_EQ(flock(gate->fd(), LOCK_EX), 0);
  Background jobs(
      flux_command({"submit", "--cc=1-200", "--watch", "-N2", "-ocollectives", "-ocpu-affinity=off",
                    "-oexit-timeout=none", "--setattr=^system.alloc-bypass.R=R.json",
                    "-ouserrc=" + rc, fabric_task}),
      dir / "jobs");
  eventually([&] { return lines_in("started") == 200 || !is_alive(jobs.pid()); });
  EXPECT_EQ(lines_in("started"), 200);
  gate.reset();
  const Reply reply = jobs.wait();

  ASSERT_EQ(reply.status, 0) << reply.err.substr(0, 2000);
  const std::size_t with = occurrences(reply.out, "offload rehearsal-");
  const std::size_t without = occurrences(reply.out, "no offload");
  EXPECT_EQ(with + without, 400);
  EXPECT_EQ(without, 2 * occurrences(reply.err, "the job runs without offload"));
  EXPECT_GE(with, 6);
  EXPECT_GT(manager->count("refused"), 0);
  EXPECT_EQ(manager->count("peak"), 6);
  EXPECT_THAT(manager->log(), HasSubstr(" lost\n"));
  EXPECT_TRUE(eventually([&] { return manager->is_whole(); })) << manager->state();
  EXPECT_FALSE(manager->has_secret_in(reply.out + reply.err));
  std::cout << with / 2 << " of 200 jobs had offload; " << manager->state() << "\n";
}

}  // namespace
}  // namespace assay::test

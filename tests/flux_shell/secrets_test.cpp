#include "flux_shell/rig.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

/// Prints what an instance stores: its log, and every key, with each job's jobspec and eventlogs.
constexpr const char* print_all_stored = R"(
  flux dmesg
  flux dump -q - | tar -xO
  for job in $(flux jobs -ano '{id}'); do
    flux job info --original $job jobspec
    flux job info $job guest.output
    flux job info $job guest.exec.eventlog
  done)";

std::string arguments_of_processes_in(const std::filesystem::path& folder) {
  std::string all;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::error_code gone;
    if (std::filesystem::read_symlink(entry.path() / "cwd", gone) == folder) {
      all += base::read_if_present(entry.path() / "cmdline");
    }
  }
  return all;
}

TEST_F(SlowFluxPlugin, NoTokenOrSecretIsInArgumentsLogsJobspecsEventlogsOrTheKvs) {
  start_manager("oauth", 64);
  manager->set_faults({"create late seconds=2"});
  std::string arguments;
  Background job(flux_command({"run", "-N4", "-ocollectives", "-overbose=2", "sh", "-c",
                               fabric_task + "; echo >>used; until [ -e end ]; do sleep .1; done"}),
                 dir / "job");
  ASSERT_TRUE(eventually([&] {
    arguments += arguments_of_processes_in(dir.path());
    return lines_in("used") == 4;
  }));
  std::string stored = shell(print_all_stored).out;
  dir.write("end", "");
  const Reply reply = job.wait();
  stored += shell(print_all_stored).out;

  EXPECT_EQ(manager->count("trees"), 4);
  EXPECT_THAT(arguments, AllOf(HasSubstr("assay-flux-keeper"), HasSubstr("assay-fabric")));
  EXPECT_THAT(stored, AllOf(HasSubstr("shell.init"), HasSubstr("offload rehearsal-")));
  EXPECT_FALSE(manager->has_secret_in(arguments));
  EXPECT_FALSE(manager->has_secret_in(stored));
  EXPECT_FALSE(manager->has_secret_in(reply.out + reply.err));
}

TEST_F(SlowFluxPlugin, TheSearchFindsATokenThatATaskLetsOut) {
  for (const char* leak : {"echo $T", "flux kvs put leak=$T", "flux logger $T",
                           "flux submit --urgency=0 --env=-* --env=T=$T true"}) {
    start_manager("key", 64);
    run({"-N2", "sh", "-c", std::string("set -f; T=$FI_CXI_COLL_MCAST_TOKEN; ") + leak});
    EXPECT_TRUE(manager->has_secret_in(shell(print_all_stored).out)) << leak;
  }
  start_manager("key", 64);
  Background job(flux_command({"run", "-N2", "-ocollectives", "sh", "-c",
                               "exec sh -c 'sleep 300; true' $FI_CXI_COLL_MCAST_TOKEN"}),
                 dir / "job");
  EXPECT_TRUE(
      eventually([&] { return manager->has_secret_in(arguments_of_processes_in(dir.path())); }));
}

TEST_F(SlowFluxPlugin, JobsOfANestedInstanceAreStepsOfItsReservationAndStoreNoToken) {
  dir.script("inner", "flux run -N2 " + fabric_task + "\nflux run -N2 " + fabric_task +
                          "\nflux run -N1 " + fabric_task + "\n(" + print_all_stored +
                          "; env) >stored");
  const Reply reply =
      flux({"alloc", "-N2", "-ocollectives", "--broker-opts=-Stbon.interface-hint=lo", "./inner"});
  EXPECT_EQ(occurrences(reply.out, "offload rehearsal-"), 4) << reply.out << reply.err;
  EXPECT_EQ(occurrences(reply.out, "no offload"), 1);
  EXPECT_EQ(manager->requests("end-step"), 2);
  EXPECT_EQ(manager->requests("release"), 1);
  expect_all_given_back(1);
  EXPECT_THAT(dir.read("stored"), HasSubstr("offload rehearsal-"));
  EXPECT_FALSE(manager->has_secret_in(dir.read("stored")));
}

// As when a batch script submits its successor to the parent instance.
TEST_F(SlowFluxPlugin, AnInstanceDoesNotReviveTheReservationOfTheOneThatSubmittedIt) {
  variables["ASSAY_COLLECTIVES_JOB"] = "1234";
  variables["ASSAY_COLLECTIVES_SITE"] = dir / "site.toml";
  const Reply reply = flux({"alloc", "-N2", "--broker-opts=-Stbon.interface-hint=lo", "flux", "run",
                            "-N2", fabric_task});
  EXPECT_EQ(occurrences(reply.out, "no offload"), 2) << reply.out << reply.err;
  expect_all_given_back(0);
}

TEST_F(SlowFluxPlugin, OffHoldsForTheJobsOfAnInstanceInsideOneThatHasAReservation) {
  dir.script("inner", "for mode in off auto; do flux alloc -N2 -ocollectives=$mode " +
                          std::string("--broker-opts=-Stbon.interface-hint=lo flux run -N2 ") +
                          fabric_task + " </dev/null >$mode; done");
  const Reply reply =
      flux({"alloc", "-N2", "-ocollectives", "--broker-opts=-Stbon.interface-hint=lo", "./inner"});
  EXPECT_EQ(occurrences(dir.read("off"), "no offload"), 2) << reply.out << reply.err;
  EXPECT_EQ(occurrences(dir.read("auto"), "offload rehearsal-"), 2);
  expect_all_given_back(1);
}

TEST_F(SlowFluxPlugin, ANestedInstanceWithoutAReservationMakesNone) {
  const Reply reply = flux({"alloc", "-N2", "--broker-opts=-Stbon.interface-hint=lo", "flux", "run",
                            "-N2", "-ocollectives", fabric_task});
  EXPECT_EQ(occurrences(reply.out, "no offload"), 2);
  EXPECT_THAT(reply.out + reply.err, HasSubstr("this nested instance has no reservation"));
  EXPECT_EQ(manager->log(), "");
}

}  // namespace
}  // namespace assay::test

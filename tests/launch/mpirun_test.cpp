#include <gmock/gmock.h>

#include "launch/launch.hpp"

namespace assay::launch {
namespace {

TEST(Mpirun, TheDaemonsOfOpenMpi4And5BothGetTheMarkAndTheSitesChoices) {
  cluster::Where where{.kind = cluster::Kind::ssh};
  where.interface = "ib0";
  where.ssh_options = {"-oCompression=yes"};
  const auto scheduler = cluster::make_scheduler(where);
  const base::Command command = launch_command(
      {.command = {{"true"}}, .launcher = Launcher::mpirun, .mpi = Mpi{.mpirun = "mpirun"}},
      {.plan = placement::Plan{1, 1, 1},
       .target = {&where, scheduler.get(), "", {"node1"}, {"node1"}},
       .mark = "m1"});
  for (const std::string prefix : {"OMPI_MCA_", "PRTE_MCA_"}) {
    EXPECT_EQ(base::variable(command, prefix + "assay_mark"), "m1");
    EXPECT_EQ(base::variable(command, prefix + "oob_tcp_if_include"), "ib0");
  }
  EXPECT_EQ(base::variable(command, "OMPI_MCA_plm_rsh_no_tree_spawn"), "1");
  EXPECT_EQ(base::variable(command, "PRTE_MCA_plm_ssh_no_tree_spawn"), "1");
}

}  // namespace
}  // namespace assay::launch

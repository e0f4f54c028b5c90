#include <cstdlib>

#include "cluster/where.hpp"
#include "launch/mpirun.hpp"
#include "support/lab.hpp"

// What a job holds, and where each launcher puts the ranks of a step.
namespace assay::test {
namespace {

using placement::Order;

struct Deal {
  int each;
  std::optional<int> ranks;
  Order order;
  std::string expected;  ///< RANK:HOST:LOCAL, without "node"
};

const std::vector<Deal> deals{{2, 4, Order::block, "0:1:0 1:1:1 2:2:0 3:3:0"},
                              {3, 7, Order::block, "0:1:0 1:1:1 2:1:2 3:2:0 4:2:1 5:3:0 6:3:1"},
                              {2, 5, Order::cyclic, "0:1:0 1:2:0 2:3:0 3:1:1 4:2:1"},
                              {2, {}, Order::cyclic, "0:1:0 1:2:0 2:3:0 3:1:1 4:2:1 5:3:1"}};

class Placing : public LabTest {
 public:
  cluster::Where where{.kind = cluster::Kind::slurm, .retry_for = base::Seconds(5)};
  const Words hosts{"node1", "node2", "node3"};

  Placing() { lab_settings["LAB_CPUS"] = "8"; }

  cluster::Step step_of(const Deal& deal, const std::string& job) const {
    return {.job = job,
            .name = "step",
            .hosts = hosts,
            .nodes = 3,
            .ranks_per_node = deal.each,
            .uneven_ranks = deal.ranks,
            .order = deal.order};
  }
  static base::Command show(const std::string& rank, const std::string& local) {
    return {{"sh", "-c", "echo $" + rank + ":$(hostname):$" + local}};
  }
  std::string seen(const base::Command& command, const std::string& within = "") const {
    return alice(within + " sh -c " + base::quote(base::to_shell(command)) +
                 " | sed s/node// | sort | xargs");
  }

  base::Command by_mpirun(rank::MpiFamily family, const Deal& deal,
                          const launch::Target& target) const {
    launch::Program program;
    program.mpi = {family, "mpirun." + std::string(rank::name_of(family))};
    const placement::Plan plan{
        .nodes = 3, .ranks_per_node = deal.each, .uneven_ranks = deal.ranks, .order = deal.order};
    return mpirun_command(program, {plan, target},
                          family == rank::MpiFamily::mpich
                              ? show("PMI_RANK", "MPI_LOCALRANKID")
                              : show("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"));
  }
};

TEST_F(Placing, SrunSpreadsRanksAndPassesItsSlotsOnlyWhenTheyShare) {
  const auto slurm = cluster::make_slurm(where);
  const base::Command each = show("SLURM_PROCID", "SLURM_LOCALID");
  const std::string job = allocate("-N3");
  for (const Deal& deal : deals) {
    EXPECT_EQ(seen(slurm->launch_command(step_of(deal, job), each)), deal.expected);
  }
  cluster::Step crowd = step_of({9, 25, Order::block}, job);
  EXPECT_EQ(seen(slurm->launch_command(crowd, each)), "");
  crowd.shares = true;
  const std::string placed = seen(slurm->launch_command(crowd, each));
  EXPECT_EQ(occurrences(placed, ":1:"), 9) << placed;
  EXPECT_EQ(occurrences(placed, ":2:"), 8) << placed;
  EXPECT_EQ(occurrences(placed, ":3:"), 8) << placed;
}

TEST_F(Placing, MpirunSpreadsRanksOverSshInADryRunAndInsideAJob) {
  if (!base::find_program("mpirun.openmpi") || !base::find_program("mpirun.mpich")) {
    GTEST_SKIP() << "Open MPI or MPICH is missing";
  }
  const auto slurm = cluster::make_slurm(where);
  const Words later{base::shell_variable("NODES")};
  for (const auto family : {rank::MpiFamily::openmpi, rank::MpiFamily::mpich}) {
    SCOPED_TRACE(rank::name_of(family));
    EXPECT_EQ(seen(by_mpirun(family, deals[0], {&where, slurm.get(), "1", later, later}),
                   "NODES=node1,node2,node3"),
              deals[0].expected);
    for (const Deal& deal : deals) {
      const launch::Target target{&where, slurm.get(), "1", hosts, hosts};
      EXPECT_EQ(seen(by_mpirun(family, deal, target)), deal.expected);
      setenv("SLURM_JOB_ID", "1", 1);
      const base::Command inside = by_mpirun(family, deal, target);
      unsetenv("SLURM_JOB_ID");
      EXPECT_EQ(seen(inside, "salloc -N3 -w node[1-3] --exclusive --ntasks-per-node=1"),
                deal.expected);
    }
  }
}

TEST_F(Placing, SshStartsEachNodesOwnRanks) {
  where.hosts = hosts;
  const base::Command each{{dir.script("rank", "echo $(hostname)${1#--start}")}};
  const auto ssh = cluster::make_ssh(where);
  EXPECT_EQ(seen(ssh->launch_command(step_of(deals[1], ""), each)), "1=0-2 2=3-4 3=5-6");
  EXPECT_EQ(seen(ssh->launch_command(step_of(deals[2], ""), each)), "1=0,3 2=1,4 3=2");
}

TEST_F(Placing, TheShapeOfAJobWithMixedGpusIsRead) {
  for (const std::string name : {"scontrol", "sinfo"}) {
    base::Command real = as_alice({name});
    real.folder.clear();
    dir.script(name, "PATH=" + base::quote(base::variable("PATH").value()) + "; " +
                         base::to_shell(real) + " \"$@\"");
  }
  const std::string job =
      alice("salloc --no-shell -N2 --gpus=5 2>&1 | sed -n 's/.*Granted job allocation //p'");
  const std::string path = base::variable("PATH").value();
  setenv("PATH", (dir.path().string() + ":" + path).c_str(), 1);
  const auto slurm = cluster::make_slurm(where);
  const auto shape = slurm->shape(job);
  EXPECT_FALSE(slurm->shape("999").has_value());
  EXPECT_EQ(slurm->nodes().at(0).gpus, 4);
  setenv("PATH", path.c_str(), 1);
  EXPECT_THAT(shape.value().groups,
              testing::ElementsAre(testing::FieldsAre(Words{"node1"}, testing::_, 1, 4),
                                   testing::FieldsAre(Words{"node2"}, testing::_, 1, 1)));
}

}  // namespace
}  // namespace assay::test

#include "cli/doctor/trial.hpp"

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/doctor/checks.hpp"
#include "experiment/engine/arms.hpp"
#include "launch/local_node.hpp"

namespace assay::doctor {
namespace {

// Ranks that are counted by a reduction have really reached each other.
constexpr const char* world_source = R"(#include <mpi.h>
#include <stdio.h>
int main(int argc, char** argv) {
  int rank = 0, one = 1, all = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&one, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d of %d.\n", rank, all);
  MPI_Finalize();
  return 0;
}
)";

}  // namespace

Trial::Trial(experiment::Spec spec, Nodes* nodes, std::filesystem::path scratch, std::string mark)
    : spec_(std::move(spec)),
      nodes_(nodes),
      scratch_(std::move(scratch)),
      mark_(std::move(mark)),
      shapes_(nodes != nullptr ? nodes->shapes() : std::vector{launch::local_node()}) {
  const int count = static_cast<int>(shapes_.size());
  const int asked = spec_.scales.at(0).ranks / spec_.scales[0].nodes;
  const bool needs_second =
      count * asked == 1 && std::ssize(shapes_[0].cores) / 2 >= spec_.cpus_per_rank;
  spec_.scales = {{count, needs_second ? 2 : count * asked}};
  spec_.has_ranks = true;
  spec_.arms.resize(1);
  spec_.arms[0].name = "doctor";
  spec_.arms[0].folder = scratch_;
}

launch::Program Trial::make_ready(const std::string& command) {
  spec_.arms[0].command = command;
  return experiment::make_arms_ready(spec_).programs.at(0);
}

std::string Trial::run(const launch::Program& program, const std::string& name,
                       const std::string& fix) {
  const experiment::Scale scale = spec_.scales[0];
  launch::Log log(scratch_ / (name + ".log"));
  const launch::Outcome outcome = launch::launch(
      program,
      {.plan = placement::plan(
           shapes_, {scale.ranks / scale.nodes, spec_.cpus_per_rank, spec_.arms[0].bind}),
       .target = nodes_ != nullptr ? nodes_->target() : launch::Target{&spec_.where},
       .timeout = spec_.timeout.value_or(base::Seconds(30)),
       .records = scratch_ / (name + ".records"),
       .mark = mark_,
       .inspect = true,
       .echo = true},
      log);
  if (const auto failure = launch::failure_of(outcome)) {
    if (nodes_ != nullptr) nodes_->end_ranks();
    throw base::Error(base::Exit::failed, *failure + base::quoted_lines(outcome.last_lines), fix);
  }
  if (nodes_ != nullptr) launch::check_hosts(outcome, shapes_);
  launch::check_world(program, outcome, name);
  return log.file().read_at(outcome.log_begin, outcome.log_end - outcome.log_begin);
}

std::string Trial::start_ranks() {
  // A workstation needs no MPI for ranks that use none.
  experiment::ArmSpec& arm = spec_.arms[0];
  const bool may_lack_mpi = nodes_ == nullptr && arm.launcher == launch::Launcher::automatic &&
                            arm.setup.empty() && arm.launcher_arguments.empty();
  if (may_lack_mpi && !launch::choose_mpi({}, arm.mpi, {.variables = arm.variables}))
    arm.launcher = launch::Launcher::none;
  plain_ = make_ready("uname");
  run(plain_, "uname",
      "try the echoed command by hand; check --launcher, --launcher-arg and --pmi");
  return fmt::format("{} started on {}",
                     base::counted(static_cast<std::size_t>(spec_.scales[0].ranks), "rank"),
                     base::counted(shapes_.size(), "node"));
}

std::string Trial::find_compiler(const std::string& named) const {
  if (!named.empty()) {
    if (const auto found = base::find_program(named, {.inherited = plain_.command.inherited}))
      return *found;
    throw base::usage_error("--mpicc: '" + named + "' was not found",
                            "check its name and the PATH");
  }
  std::vector<std::filesystem::path> candidates;
  if (plain_.mpi && plain_.mpi->mpirun) {
    // Debian keeps several MPIs in one folder, each with its name at the end.
    const auto folder = plain_.mpi->mpirun->parent_path();
    candidates = {folder / fmt::format("mpicc.{}", rank::name_of(plain_.mpi->family)),
                  folder / "mpicc"};
  }
  candidates.emplace_back("mpicc");
  for (const auto& candidate : candidates) {
    if (const auto found = base::find_program(candidate, plain_.command)) return *found;
  }
  throw CannotRun("found no mpicc", "load an MPI with --setup, or name its compiler with --mpicc");
}

std::string Trial::form_world(const std::string& compiler) {
  const int ranks = spec_.scales[0].ranks;
  if (ranks < 2) throw CannotRun("there is room for only one rank", "run it on two cores or nodes");
  base::Command compile = plain_.command;
  compile.argv = {find_compiler(compiler), "-o", "world", "world.c"};
  base::replace_file(scratch_ / "world.c", world_source);
  base::echo(compile);
  if (const base::Captured built = base::capture(compile); !built.ending.succeeded()) {
    throw base::Error(base::Exit::failed,
                      compile.argv[0] + " " + base::describe(built.ending) +
                          base::quoted_lines(launch::last_lines_of(built.out + built.err)),
                      "load the MPI's compiler with --setup, or name another with --mpicc");
  }
  const launch::Program program = make_ready("./world");
  const bool by_srun =
      spec_.where.kind == cluster::Kind::slurm && program.launcher != launch::Launcher::mpirun;
  const std::string fix =
      by_srun
          ? "name a --pmi that fits this MPI (srun --mpi=list shows them), or use --launcher mpirun"
          : "name the mpirun of this MPI with --mpi, and the nodes' network with --interface";
  const std::string output = run(program, "world", fix);
  for (int rank = 0; rank < ranks; ++rank) {
    if (output.find(fmt::format("rank {} of {}.", rank, ranks)) != std::string::npos) continue;
    throw base::Error(base::Exit::failed,
                      fmt::format("the {} ranks formed no common world{}", ranks,
                                  base::quoted_lines(launch::last_lines_of(output))),
                      fix);
  }
  return fmt::format("{} ranks of {} formed one world", ranks,
                     program.mpi ? program.mpi->version : compile.argv[0]);
}

}  // namespace assay::doctor

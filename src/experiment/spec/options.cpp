#include "experiment/spec/options.hpp"

#include "cluster/site_limits.hpp"
#include "cluster/where.hpp"
#include "fabric/site.hpp"
#include "launch/fleet.hpp"

namespace assay::experiment {
namespace {

using base::Arity;
using base::OptionGroup;

OptionGroup deciding_options() {
  return {
      "Deciding",
      {
          {"max-pairs", Arity::one, "N",
           "Stop at the first verdict, or after N pairs; raise it to extend an experiment", "100"},
          {"min-pairs", Arity::one, "N", "Do not stop before N pairs"},
          {"precision", Arity::one, "PERCENT",
           "Go on until the interval is also this narrow, plus or minus"},
          {"pairs", Arity::one, "N", "Exactly N pairs, judged once; cannot be extended"},
          {"target", Arity::one, "N",
           "Go on, whatever the verdict, until N pairs have no failed run; may be raised later"},
          {"margin", Arity::one, "PERCENT", "A difference this small counts as equivalent", "2%"},
          {"confidence", Arity::one, "PERCENT", "How sure a verdict must be", "95%"},
          {"fail-if", Arity::commas, "WHEN",
           "Exit 3 on: regression, or any of better, worse, mixed, equivalent, undecided"},
          {"names", Arity::commas, "A,B", "The arms' names"},
      }};
}

OptionGroup metric_options() {
  return {
      "Metrics",
      {
          {"metric", Arity::named, "NAME=REGEX",
           "A number that the program prints (group 1; group 2 is its unit); wall, cpu or "
           "memory; or a benchmark's table: osu, imb, nccl, netpipe, hpl, hpcc, stream, ior, "
           "gbench, go or FILE.toml, with an optional :COLUMN. The first is primary",
           "wall"},
          {"reader", Arity::named, "NAME=TOML",
           "A benchmark reader's text, in place of its file, as experiment.toml keeps it"},
          {"higher-is-better", Arity::repeated, "NAME",
           "For a score, or a rate printed with no unit"},
          {"lower-is-better", Arity::repeated, "NAME",
           "For a rate that is a cost, such as misses/s"},
          {"exact", Arity::repeated, "NAME", "For a metric that is a count, not a timer's reading"},
          {"reduce", Arity::one, "HOW",
           "max, min, mean, median or sum over a run's samples (default: the worst rank's mean)"},
          {"expect", Arity::one, "N|ranks", "How many samples each run must print"},
          {"require", Arity::repeated, "REGEX", "A line that each run must print"},
          {"same", Arity::repeated, "REGEX",
           "Group 1 is an answer; a run whose answer is not the baseline's has failed"},
          {"tolerance", Arity::one, "FRACTION",
           "How far numbers in two answers may differ, relatively (default: 1e-6)"},
      }};
}

OptionGroup running_options() {
  return {"Each run",
          {
              {"setup", Arity::repeated, "CMD",
               "Run once in a login shell, whose environment the arm keeps; once, or once per arm"},
              {"prepare", Arity::repeated, "CMD",
               "Run, untimed, before each run; once, or once per arm"},
              {"cleanup", Arity::repeated, "CMD",
               "Run, untimed, after each run; once, or once per arm"},
              {"check", Arity::repeated, "CMD",
               "Refuse to start if this fails for any arm, given $ASSAY_NODES and $ASSAY_RANKS"},
              {"env", Arity::named, "NAME=VALUE",
               "A variable for the program; NAME alone passes yours on without recording it"},
              {"dir", Arity::one, "DIR", "The program's working folder"},
              {"timeout", Arity::one, "DURATION", "End a run that takes longer; it loses its pair"},
              {"warmup", Arity::one, "N", "Unmeasured runs of each arm", "1"},
              {"fail-max", Arity::one, "N", "Give up after N failures in a row of one arm", "5"},
              {"seed", Arity::one, "N", "The seed of the coin (default: a fresh one)"},
          }};
}

OptionGroup rank_options() {
  return {
      "Ranks",
      {
          {"nodes", Arity::commas, "N[,N...]", "Nodes to run on; a list sweeps"},
          {"ranks", Arity::commas, "N[,N...]", "Ranks in all; a list sweeps"},
          {"gpus", Arity::commas, "N|all", "GPUs in all, with one rank each; a list sweeps"},
          {"gpus-per-node", Arity::one, "N", "GPUs to use on each node"},
          {"ranks-per-node", Arity::one, "N", "Ranks on each node (default: 1)"},
          {"cpus-per-rank", Arity::one, "N", "Whole cores for each rank (default: 1)"},
          {"bind", Arity::one, "core|none", "Bind each rank to its cores (default: core)"},
          {"gpu-bind", Arity::one, "one|all",
           "A rank sees its own GPU, or all of its node's and picks one", "one"},
          {"order", Arity::one, "block|cyclic", "Fill a node with ranks, or deal them out in turn",
           "block"},
          {"gpu-aware", Arity::flag, "",
           "The program hands GPU buffers to MPI, which a site may block"},
          {"allow-oversubscribe", Arity::flag, "", "For debugging: let ranks share GPUs and cores"},
          {"launcher", Arity::one, "NAME", "auto, none, mpirun, srun or flux", "auto"},
          {"mpi", Arity::one, "NAME",
           "openmpi, mpich or the path of an mpirun, where a script hides the program's MPI"},
          {"launcher-arg", Arity::repeated, "ARG", "One more word for the launcher"},
          {"collectives", Arity::commas, "auto|on|off",
           "Slingshot hardware collectives (default: auto, the site's policy); compare takes one "
           "for each arm too, as in off,on"},
      }};
}

OptionGroup result_options() {
  return {
      "Results",
      {
          {"out", Arity::one, "DIR", "The results folder (default: assay-results/<hash>)"},
          {"fresh", Arity::flag, "", "Move old results aside and start anew"},
          {"depends", Arity::repeated, "FILE", "A further input whose change starts anew"},
          {"writes", Arity::repeated, "FILE|FOLDER", "What the runs write, so that it is no input"},
          {"dry-run", Arity::flag, "", "Print the commands of one pair, and change nothing"},
          {"verbose", Arity::flag, "", "Echo every command, not only the first of its kind"},
      }};
}

base::Option same_as_compare(std::string_view name) {
  base::Option option = *base::find_option(compare_options(), name);
  option.fallback = "";
  return option;
}

}  // namespace

const std::vector<OptionGroup>& compare_options() {
  static const auto groups = [] {
    std::vector all{deciding_options(), metric_options(), running_options(), rank_options()};
    std::ranges::move(cluster::where_options(), std::back_inserter(all));
    all.insert(all.end(), {launch::health_options(), result_options()});
    return all;
  }();
  return groups;
}

const OptionGroup& app_options() {
  static const OptionGroup group{
      "Builds of an app",
      {{"app", Arity::one, "NAME|FILE", "The commands are builds of this app of the catalogue"},
       {"mode", Arity::one, "smoke|strong|weak", "Its problem (default: strong, if it has one)"},
       {"size", Arity::one, "SIZE", "That problem's size"},
       {"app-set", Arity::named, "NAME=VALUE",
        "A value for one of its parameters; without --file, so is --set"}}};
  return group;
}

const std::vector<OptionGroup>& run_options() {
  static const auto groups = [] {
    std::vector<OptionGroup> all{
        rank_options(),
        {"The run",
         {{"env", Arity::named, "NAME=VALUE", "A variable for the program"},
          same_as_compare("dir"),
          {"setup", Arity::repeated, "CMD",
           "Run first, in a login shell whose environment the program gets"},
          {"timeout", Arity::one, "DURATION", "End the run after this long, with exit 124"},
          {"audit", Arity::one, "on|off", "Watch where each rank really runs", "on"},
          {"out", Arity::one, "DIR", "Keep the report there, as HTML and JSON"},
          {"dry-run", Arity::flag, "",
           "Print the plan and the commands, for any size, and run nothing"}}}};
    std::ranges::move(cluster::where_options(), std::back_inserter(all));
    all.push_back(launch::health_options());
    return all;
  }();
  return groups;
}

const std::vector<OptionGroup>& site_options() {
  static const auto groups = [] {
    std::vector all = compare_options();
    all.push_back(cluster::site_limit_options());
    all.push_back(fabric::site_options());
    return all;
  }();
  return groups;
}

const std::vector<OptionGroup>& arm_options() {
  static const std::vector<OptionGroup> groups{{"Arm",
                                                {{"name", Arity::one},
                                                 {"command", Arity::repeated},
                                                 {"setup", Arity::one},
                                                 {"prepare", Arity::one},
                                                 {"cleanup", Arity::one},
                                                 same_as_compare("env"),
                                                 same_as_compare("dir"),
                                                 same_as_compare("bind"),
                                                 same_as_compare("launcher"),
                                                 same_as_compare("mpi"),
                                                 same_as_compare("collectives"),
                                                 same_as_compare("launcher-arg")}}};
  return groups;
}

const std::vector<OptionGroup>& analyze_options() {
  static const std::vector<OptionGroup> groups{
      deciding_options(),
      {"The values",
       {{"metric", Arity::named, "NAME",
         "Which of the files' metrics to judge, or a name for their only one; NAME=REGEX for logs"},
        same_as_compare("higher-is-better"),
        same_as_compare("lower-is-better"),
        same_as_compare("exact"),
        {"reduce", Arity::one, "HOW",
         "For logs: max, min, mean, median or sum over a run's samples"},
        {"expect", Arity::one, "N", "For logs: the samples of a whole run (default: as most have)"},
        {"replay", Arity::flag, "", "Take the rows in order, and stop where compare would have"},
        {"gate-unrandomised", Arity::flag, "", "No effect: all data trips --fail-if"}}},
      {"Where a file is ambiguous",
       {{"from", Arity::one, "FORMAT",
         "wide, long, list, hyperfine, logs, or a benchmark reader such as go"},
        {"arms", Arity::one, "file|KEY",
         "What tells the arms apart: the file, command, benchmark, or a key of Go's output"},
        {"separator", Arity::one, "CHAR|tab|space", "What parts a table's cells"},
        {"decimal", Arity::one, "point|comma", "A table's decimal mark"},
        {"column", Arity::named, "ROLE=NAME",
         "A column's role: arm, value, pair, order, case, metric, unit or ignore"},
        {"unpaired", Arity::flag, "", "A table's runs were not made in pairs"}}}};
  return groups;
}

}  // namespace assay::experiment

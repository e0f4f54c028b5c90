// The files in which Open MPI and NCCL take an algorithm for each message size.

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/console.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "experiment/view/cases.hpp"
#include "experiment/view/emit.hpp"

namespace assay::experiment {
namespace {

struct TunedCollective {
  std::string_view name;
  int id;                       // Open MPI's
  bool counts_all;              // its rules go by the bytes of all ranks together
  int fanout;                   // that a forced algorithm has by default, where one takes any
  std::string_view algorithms;  // from number 1
};

constexpr std::array<TunedCollective, 5> tuned_collectives{{
    {"allgather", 0, true, 0, "linear bruck recursive_doubling ring neighbor two_proc"},
    {"allreduce", 2, false, 0,
     "basic_linear nonoverlapping recursive_doubling ring segmented_ring rabenseifner"},
    {"alltoall", 3, true, 0, "linear pairwise modified_bruck linear_sync two_proc"},
    {"bcast", 7, false, 4,
     "basic_linear chain pipeline split_binary_tree binary_tree binomial knomial scatter_allgather "
     "scatter_allgather_ring"},
    {"reduce", 11, false, 4, "linear chain pipeline binary binomial in-order_binary rabenseifner"},
}};

// All that a setting sets: its variables, its MCA flags under their variables' names, and the rest.
Values knobs_of(const Tuning& tuning, const Setting& setting) {
  const ArmSpec arm = arm_of(tuning, setting);
  Values knobs = arm.own_shape;
  for (const auto& [name, value] : arm.variables) knobs[name] = value.value_or("");
  std::vector<std::string> words = arm.launcher_arguments;
  for (const auto& command : base::parse_command_line(arm.command).commands)
    base::append(words, command.words);
  std::string& rest = knobs["the command"] = base::join({arm.setup, arm.prepare, arm.build}, "\n");
  for (std::size_t at = 0; at < words.size(); ++at) {
    if ((words[at] == "--mca" || words[at] == "-mca") && at + 2 < words.size()) {
      knobs["OMPI_MCA_" + words[at + 1]] = words[at + 2];
      at += 2;
    } else {
      rest += "\n" + words[at];
    }
  }
  return knobs;
}

const TunedCollective& collective_in(const Tuning& tuning) {
  const Values knobs = knobs_of(tuning, tuning.space.baseline);
  for (const TunedCollective& collective : tuned_collectives) {
    if (knobs.contains(fmt::format("OMPI_MCA_coll_tuned_{}_algorithm", collective.name)))
      return collective;
  }
  throw base::usage_error(
      "--emit ompi needs an algorithm of Open MPI among the parameters",
      "add --vary OMPI_MCA_coll_tuned_allreduce_algorithm=0..6, or the same for "
      "allgather, alltoall, bcast or reduce");
}

// "ALGORITHM FANOUT SEGMENT".
std::string ompi_rule(const TunedCollective& collective, Values knobs) {
  const std::string stem = fmt::format("OMPI_MCA_coll_tuned_{}_algorithm", collective.name);
  const auto names = base::words(collective.algorithms);
  const auto named = std::ranges::find(names, base::lower_case(knobs[stem]));
  if (named != names.end()) knobs[stem] = std::to_string(named - names.begin() + 1);
  if (knobs[stem] == "ignore") knobs[stem] = "0";
  const auto number = [&](const std::string& name, int fallback) {
    return knobs[name].empty() ? fallback : base::Value{knobs[name], name}.integer(0, INT32_MAX);
  };
  const auto algorithm = number(stem, 0);
  if (algorithm == 0) return "0 0 0";
  return fmt::format("{} {} {}", algorithm, number(stem + "_chain_fanout", collective.fanout),
                     number(stem + "_segmentsize", 0));
}

// "ALGORITHM,PROTOCOL,CHANNELS". The plug-in would take a word that it lacks for ring or simple.
std::optional<std::string> nccl_rule(Values knobs) {
  static const std::map<std::string, std::string> algorithms{{"tree", "tree"},
                                                             {"ring", "ring"},
                                                             {"collnetdirect", "collnet_direct"},
                                                             {"collnetchain", "collnet_chain"},
                                                             {"nvls", "nvls"},
                                                             {"nvlstree", "nvls_tree"},
                                                             {"pat", "pat"}};
  const auto algorithm = algorithms.find(base::lower_case(knobs["NCCL_ALGO"]));
  const std::string protocol = base::lower_case(knobs["NCCL_PROTO"]);
  if (algorithm == algorithms.end() ||
      (protocol != "ll" && protocol != "ll128" && protocol != "simple"))
    return std::nullopt;
  int channels = -1;
  for (const char* name :
       {"NCCL_MIN_NCHANNELS", "NCCL_MIN_CTAS", "NCCL_MAX_NCHANNELS", "NCCL_MAX_CTAS"}) {
    if (!knobs[name].empty()) channels = base::Value{knobs[name], name}.count();
  }
  return fmt::format("{},{},{}", algorithm->second, protocol, channels);
}

std::string nccl_collective(const Tuning& tuning) {
  std::string command = base::lower_case(base::Settings{{tuning.recipe}}.text("command"));
  std::erase(command, '_');
  for (const char* name : {"allreduce", "allgather", "reducescatter", "broadcast", "reduce"}) {
    if (command.find(name) != std::string::npos) return name;
  }
  throw base::usage_error(
      "--emit nccl cannot tell the collective from the command",
      "run all_reduce_perf or one like it, or a script that is named after its collective");
}

struct SizeRule {
  std::uint64_t from = 0;
  std::size_t arm = 0;
};

// Each size's winner holds up to the next size.
std::vector<SizeRule> rules_by_size(const Tuned& tuned) {
  if (!tuned.is_table()) return {{0, tuned.best[0]}};
  const Design& design = tuned.history.design;
  const std::vector<Curve> curves = curves_of(design, 0);
  if (curves.size() > 1 || !curves[0].sized) {
    throw base::usage_error(
        "the rules go by message size, but the table is not one curve of sizes",
        "have the benchmark run one collective, with one type, at one number of ranks");
  }
  std::map<std::uint64_t, std::size_t> by_size;
  for (const std::size_t row : curves[0].rows)
    by_size[design.metrics[row].row->bytes.value()] = tuned.best[row];
  std::vector<SizeRule> rules;
  for (const auto& [bytes, arm] : by_size) {
    if (rules.empty() || rules.back().arm != arm) rules.push_back({rules.empty() ? 0 : bytes, arm});
  }
  return rules;
}

bool knows_ranks(const Tuning& tuning) { return tuning.recipe.contains("bind"); }

}  // namespace

void check_rules(Emit format, const Tuning& tuning) {
  const Space& space = tuning.space;
  const bool is_ompi = format == Emit::ompi;
  Values first = knobs_of(tuning, space.baseline);
  const RE2 holds(is_ompi
                      ? fmt::format("OMPI_MCA_coll_tuned_{}_algorithm(_segmentsize|_chain_fanout)?",
                                    collective_in(tuning).name)
                      : "NCCL_(ALGO|PROTO|(MIN|MAX)_(NCHANNELS|CTAS))");
  if (is_ompi && collective_in(tuning).counts_all && !knows_ranks(tuning))
    throw base::usage_error("this collective's rules need the number of ranks",
                            "let Assay launch them, with --ranks");
  if (!is_ompi && !(first.contains("NCCL_ALGO") && first.contains("NCCL_PROTO"))) {
    throw base::usage_error(
        "each line of NCCL's tuner table has both an algorithm and a protocol",
        "set NCCL_ALGO and NCCL_PROTO, each with --vary or --env; or use --emit env");
  }
  if (!is_ompi) nccl_collective(tuning);
  for (std::size_t index = 0; index < space.parameters.size(); ++index) {
    const Parameter& parameter = space.parameters[index];
    for (std::uint32_t level = 0; level < std::min(parameter.levels(), 100U); ++level) {
      Setting setting = space.baseline;
      setting[index] = level;
      const Values knobs = knobs_of(tuning, setting);
      if (is_ompi) ompi_rule(collective_in(tuning), knobs);
      for (const auto& [name, value] : knobs) {
        if (value == first[name] || RE2::FullMatch(name, holds)) continue;
        throw base::usage_error(
            fmt::format("the parameter {} changes {}, for which that file has no place",
                        parameter.name(), name),
            "give it one value, or use --emit env or toml");
      }
    }
  }
}

// One block serves every size of communicator: Open MPI's versions read several differently.
std::string ompi_rules(const Tuned& tuned) {
  const Tuning& tuning = tuned.history.tuning.value();
  const TunedCollective& collective = collective_in(tuning);
  const int ranks = tuned.history.scales[0].scale.value().ranks;
  const std::vector<SizeRule> rules = rules_by_size(tuned);
  std::string text = fmt::format(
      "# For OMPI_MCA_coll_tuned_use_dynamic_rules=1 and "
      "OMPI_MCA_coll_tuned_dynamic_rules_filename.\n"
      "1 # collective\n{} # {}\n1 # size of communicator\n{} # ranks; the rules hold for all other "
      "sizes too, untested\n"
      "{} # rules: from bytes, algorithm (0 is the default), fan-out, segment size\n",
      collective.id, collective.name, ranks, rules.size());
  for (const auto& [from, arm] : rules) {
    text += fmt::format("{} {}\n", from * (collective.counts_all ? ranks : 1),
                        ompi_rule(collective, knobs_of(tuning, tuned.trials.setting(arm))));
  }
  return text;
}

std::string nccl_table(const Tuned& tuned) {
  const Tuning& tuning = tuned.history.tuning.value();
  const Scale scale = tuned.history.scales[0].scale.value();
  const std::vector<SizeRule> rules = rules_by_size(tuned);
  std::string text =
      "# For NCCL_TUNER_CONFIG_FILE. NCCL's example plug-in uses one channel where no line gives a "
      "number.\n"
      "# "
      "collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks,pipe_ops,"
      "registered\n";
  for (std::size_t at = 0; at < rules.size(); ++at) {
    const auto [from, arm] = rules[at];
    const std::uint64_t to = at + 1 < rules.size() ? rules[at + 1].from - 1 : INT64_MAX;
    if (const auto rule = nccl_rule(knobs_of(tuning, tuned.trials.setting(arm)))) {
      text += fmt::format("{},{},{},{},{},{},-1,-1\n", nccl_collective(tuning), from, to, *rule,
                          knows_ranks(tuning) ? scale.nodes : -1,
                          tuning.recipe.contains("gpus") ? scale.ranks : -1);
    } else if (arm > 0) {
      base::warn(fmt::format(
          "from {} bytes the table has no line: {} is not one algorithm with one protocol", from,
          tuned.describe(arm)));
    }
  }
  return text;
}

}  // namespace assay::experiment

#include "experiment/spec/from_env/variables.hpp"

#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/console.hpp"
#include "base/text.hpp"
#include "cluster/where.hpp"
#include "experiment/spec/from_env/launch_words.hpp"
#include "experiment/spec/resolve.hpp"

namespace assay::experiment {
namespace {

// Variable and option. Of two variables for one option, the first wins.
constexpr std::array<std::pair<const char*, const char*>, 17> plain_variables{{
    {"CLUSTER", "cluster"},
    {"JOBID", "job"},
    {"JOB_ID", "job"},
    {"N", "nodes"},
    {"PPN", "ranks-per-node"},
    {"TARGET", "target"},
    {"BIND", "bind"},
    {"SPARE", "spare"},
    {"DRY_RUN", "dry-run"},
    {"PARTITION", "partition"},
    {"ACCOUNT", "account"},
    {"QOS", "qos"},
    {"IFNAME", "interface"},
    {"FAILMAX", "fail-max"},
    {"SLURM_NODE_FORMAT", "node-format"},
    {"EXCLUDE_NODES", "exclude"},
    {"LOADMAX", "load-max"},
}};

std::optional<base::Value> exported_value(const std::string& name) {
  const std::string text = base::variable(name).value_or("");
  return text.empty() ? std::nullopt : std::optional(base::Value{text, name});
}

void offer(base::Layer& layer, const std::string& option, const std::optional<base::Value>& value) {
  if (value) layer.try_emplace(option, std::vector{*value});
}

std::optional<base::Value> exported_seconds(const std::string& name) {
  auto value = exported_value(name);
  if (value && base::to_number<double>(value->text)) value->text += "s";
  return value;
}

// As salloc reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. To Flux too, a bare number is minutes.
base::Value as_time_limit(const base::Value& value) {
  if (base::to_number<double>(value.text)) return {value.text + "m", value.origin};
  const std::size_t dash = value.text.find('-');
  const bool has_days = dash != std::string::npos;
  const std::string_view text = value.text;
  auto fields = base::split(has_days ? text.substr(dash + 1) : text, ':');
  if (fields.size() > 3) return value;
  if (has_days) fields.resize(3, "0");
  fields.insert(fields.begin(), 3 - fields.size(), "0");
  fields.insert(fields.begin(), has_days ? text.substr(0, dash) : "0");
  constexpr std::array<std::uint64_t, 4> seconds_in{86400, 3600, 60, 1};
  std::uint64_t seconds = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto number = base::to_number<std::uint32_t>(fields[i]);
    if (!number) return value;
    seconds += *number * seconds_in.at(i);
  }
  return {fmt::format("{}s", seconds), value.origin};
}

void add_mpirun_words(const base::Value& line, base::Layer& layer) {
  const auto words = plain_words(line);
  for (std::size_t i = 0; i < words.size(); ++i) {
    // As a variable of the arms, it is seen by their checks.
    const bool sets_variable = words[i] == "-x" && i + 1 < words.size();
    if (sets_variable) {
      // The last -x of a name holds, for every arm.
      const auto name_of = [](const std::string& text) { return text.substr(0, text.find('=')); };
      const std::string name = name_of(words[++i]);
      std::erase_if(layer["env"], [&](const auto& value) { return name_of(value.text) == name; });
    }
    layer[sets_variable ? "env" : "mpirun-arg"].push_back({words[i], line.origin});
  }
}

Scale only_scale(const base::Settings& settings) {
  if (!settings.find("nodes")) {
    throw base::usage_error("N is not set", "set it to the number of nodes, as in N=4");
  }
  if (settings.at("nodes").items().size() > 1) {
    throw base::usage_error(
        "--from-env takes one scale at a time, since each has its own folder",
        "loop in the shell: for N in 1 2 4; do N=$N assay compare --from-env; done");
  }
  const int nodes = settings.at("nodes").count();
  if (const auto ranks = settings.find("ranks")) return {nodes, ranks->count()};
  const auto per_node = settings.find("ranks-per-node");
  return {nodes,
          nodes * (per_node ? static_cast<int>(per_node->integer(1, 100'000'000 / nodes)) : 1)};
}

void add_flux_settings(const base::Settings& settings, const Scale& scale, base::Layer& variables,
                       base::Layer& fallbacks) {
  const int per_node = scale.ranks / scale.nodes;
  const auto gpus =
      exported_value("GPUS_PER_TASK").value_or(base::Value{"1", "the default GPUS_PER_TASK"});
  const std::int64_t per_task = gpus.integer(0, 1024);
  offer(variables, "gpus-per-node", base::Value{std::to_string(per_task * per_node), gpus.origin});
  // A rank that is to use several GPUs picks them itself.
  if (per_task > 1) offer(fallbacks, "gpu-bind", base::Value{"all", gpus.origin});
  offer(variables, "feature-map", exported_value("FLUX_FEATURE_MAP"));
  if (settings.find("feature-map")) {
    offer(variables, "feature", exported_value("NODE_FEATURE"));
  } else if (exported_value("NODE_FEATURE")) {
    base::warn(
        "NODE_FEATURE filters nothing without FLUX_FEATURE_MAP; --feature uses Flux's properties");
  }
}

}  // namespace

base::Layer original_variables() {
  base::Layer layer;
  for (const auto& [name, option] : plain_variables) offer(layer, option, exported_value(name));
  offer(layer, "settle", exported_seconds("SETTLE"));
  if (const auto timeout = exported_seconds("TIMEOUT")) {
    // To timeout(1), zero is no limit. An entry without values hides the weaker layers'.
    const bool unlimited = base::parse_duration(timeout->text) == base::Seconds(0);
    layer["timeout"] = unlimited ? std::vector<base::Value>() : std::vector{*timeout};
  }
  if (const auto time = exported_value("ALLOC_TIME")) layer["time"] = {as_time_limit(*time)};
  if (const auto folder = exported_value("MPI_BIN")) {
    layer["mpi"] = {{std::filesystem::absolute(folder->text) / "mpirun", folder->origin}};
  }
  if (const auto file = exported_value("SSH_KH")) {
    layer["ssh-option"] = {{"UserKnownHostsFile=" + file->text, file->origin}};
  }
  if (const auto line = exported_value("MPI_MCA_ARGS")) add_mpirun_words(*line, layer);
  return layer;
}

void complete_original_settings(const base::Settings& settings, const std::string& plugin,
                                base::Layer& variables, base::Layer& fallbacks) {
  const Scale scale = only_scale(settings);
  offer(fallbacks, "cluster", base::Value{"slurm", "the default CLUSTER"});
  offer(fallbacks, "target", base::Value{"100", "the default TARGET"});
  offer(fallbacks, "load-max", base::Value{"8.0", "the default LOADMAX"});
  offer(fallbacks, "timeout",
        base::Value{fmt::format("{}s", 150 + (10 * scale.nodes)), "the default TIMEOUT"});
  const auto root = exported_value("OUTROOT").value_or(base::Value{"results", "OUTROOT"});
  offer(variables, "out",
        base::Value{std::filesystem::path(root.text) / plugin / fmt::format("{}n", scale.nodes),
                    root.origin});
  const cluster::Kind kind = cluster::resolve_where(settings).kind;
  if (kind == cluster::Kind::flux) {
    add_flux_settings(settings, scale, variables, fallbacks);
  } else {
    offer(variables, "feature", exported_value("NODE_FEATURE"));
  }
  if (kind == cluster::Kind::slurm) {
    offer(fallbacks, "launcher", base::Value{"mpirun", "the default of --from-env"});
  }
}

}  // namespace assay::experiment

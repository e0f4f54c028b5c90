#include "workflow/campaign/convert.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/decode.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "workflow/campaign/campaign.hpp"
#include "workflow/campaign/shell_file.hpp"
#include "workflow/trace/cells.hpp"

namespace assay::workflow {
namespace {

const std::string wftune_prefix = "WMSbench_";

std::string draft_literal(const std::string& text) {
  return base::toml_string(text, text.find('\\') != std::string::npos);
}

/// A campaign's file in the making, from WfTune's variables. Their names lack `WMSbench_` here.
class CampaignDraft {
 public:
  explicit CampaignDraft(ShellSettings settings) : settings_(std::move(settings)) {}

  /// Nothing for one that is unset or empty, or that cannot be told, which becomes a thing to do.
  std::vector<std::string> words(const std::string& name) {
    const auto found = settings_.find(wftune_prefix + name);
    if (found == settings_.end()) return {};
    used_.insert(found->first);
    const ShellSetting& setting = found->second;
    const std::string all = base::join(setting.words, " ");
    const bool unfilled = all.find("FILL_IN") != std::string::npos || all.starts_with("/absolute/");
    if (setting.doubt.empty() && !unfilled) {
      return all.empty() ? std::vector<std::string>() : setting.words;
    }
    to_do(base::printable(fmt::format("{}: {} {}, and is left out", setting.origin, found->first,
                                      unfilled ? "was never filled in" : setting.doubt)));
    return {};
  }

  std::string text(const std::string& name) {
    const auto all = words(name);
    return all.empty() ? "" : all[0];
  }

  void table(const std::string& title) { body_ += "\n[" + title + "]\n"; }

  void set(const std::string& key, const std::string& value) {
    const auto number = base::to_number<std::int64_t>(value);
    const bool is_number = number && std::to_string(*number) == value;
    body_ += key + " = " + (is_number ? value : draft_literal(value)) + "\n";
  }

  void set(const std::string& key, const std::vector<std::string>& values) {
    if (values.empty()) return;
    std::vector<std::string> literals(values.size());
    std::ranges::transform(values, literals.begin(), draft_literal);
    body_ += key + " = [" + base::join(literals, ", ") + "]\n";
  }

  /// Leaves the key out if the variable gives nothing.
  void copy(const std::string& key, const std::string& name, const std::string& unit = "") {
    if (const std::string value = text(name); !value.empty()) set(key, value + unit);
  }

  void to_do(const std::string& item) {
    if (std::ranges::count(open_, item) == 0) open_.push_back(item);
  }

  const std::vector<std::string>& open_items() const { return open_; }

  /// The variables with a value that nothing asked for.
  std::vector<std::string> unused() const {
    std::vector<std::string> names;
    for (const auto& [name, setting] : settings_) {
      if (name.starts_with(wftune_prefix) && !used_.contains(name) &&
          !base::join(setting.words, "").empty()) {
        names.push_back(name);
      }
    }
    return names;
  }

  std::string toml() const {
    std::string text = fmt::format("schema = \"{}\"\n", campaign_schema);
    if (!open_.empty()) {
      text += "\n# No step takes this file until the list is deleted.\nto-do = [\n";
      for (const std::string& item : open_) text += "  " + draft_literal(item) + ",\n";
      text += "]\n\n";
    }
    text += body_;
    if (!unused().empty()) text += "\n# Not carried over:\n";
    for (const std::string& name : unused()) text += "#   " + name + "\n";
    return text;
  }

 private:
  ShellSettings settings_;
  std::set<std::string> used_;
  std::vector<std::string> open_;
  std::string body_;
};

std::vector<std::string> gathered(CampaignDraft& draft, std::initializer_list<const char*> names) {
  std::vector<std::string> all;
  for (const char* name : names) base::append(all, draft.words(name));
  return all;
}

// An empty variable inherits, and the constraint `none` does not.
void convert_place(CampaignDraft& draft, const std::string& prefix) {
  draft.copy("partition", prefix + "PARTITION");
  draft.copy("qos", prefix + "QOS");
  const std::string constraint = draft.text(prefix + "NODE_CONSTRAINT");
  if (!constraint.empty()) draft.set("constraint", constraint == "none" ? "" : constraint);
  if (!prefix.empty()) draft.copy("nodelist", prefix + "NODELIST");
}

void convert_top(CampaignDraft& draft) {
  const std::string name = draft.text("CAMPAIGN_ID");
  draft.set("name", name.empty() ? "wftune" : name);
  draft.copy("cluster", "CLUSTER");
  draft.copy("user", "BENCH_USER");
  draft.copy("account", "ACCOUNT");
  draft.copy("monitor-root", "MONITOR_ROOT");
  draft.copy("pipeline-root", "PIPELINE_ROOT");
  draft.copy("lock-root", "LOCK_ROOT");
  draft.copy("validator", "VALIDATION_COMMAND");
  convert_place(draft, "");
  draft.set("sbatch", draft.words("SBATCH_COMMON_ARGS"));
  if (draft.text("FAIRSHARE_HIERARCHY") != "none") {
    draft.to_do(
        "WMSbench_FAIRSHARE_HIERARCHY is not none: check that resetting this one "
        "association is enough, or set reset-fairshare = false");
  }
}

void convert_snakemake(CampaignDraft& draft) {
  draft.set("launcher", draft.words("SNAKEMAKE_COMMAND"));
  draft.copy("source", "SNAKEFILE");
  draft.copy("profile", "SNAKEMAKE_PROFILE");
  draft.copy("params-file", "SNAKEMAKE_CONFIGFILE");
  auto arguments = gathered(draft, {"SNAKEMAKE_TARGETS", "SNAKEMAKE_COMMON_ARGS"});
  for (const auto& [flag, name] : {std::pair{"--default-resources", "SNAKEMAKE_DEFAULT_RESOURCES"},
                                   {"--set-resources", "SNAKEMAKE_SET_RESOURCES"},
                                   {"--set-threads", "SNAKEMAKE_SET_THREADS"}}) {
    auto values = draft.words(name);
    std::erase_if(values, [](const std::string& value) {
      return value.starts_with("slurm_account=") || value.starts_with("slurm_partition=");
    });
    if (!values.empty()) arguments.emplace_back(flag);
    base::append(arguments, values);
  }
  draft.set("arguments", arguments);
}

void convert_pipeline(CampaignDraft& draft, Manager manager) {
  draft.table("pipeline");
  draft.copy("manager", "WMS");
  if (manager == Manager::snakemake) {
    convert_snakemake(draft);
  } else {
    draft.set("launcher", draft.words("NEXTFLOW_COMMAND"));
    draft.copy("source", "PIPELINE");
    draft.copy("profile", "NF_PROFILE");
    draft.copy("params-file", "PARAMS_FILE");
    draft.set("configs", gathered(draft, {"COMMON_CONFIG", "STAGE_CONFIG"}));
    draft.set("arguments", draft.words("NEXTFLOW_EXTRA_ARGS"));
  }
  draft.copy("revision", "PIPELINE_REVISION");
  draft.set("inputs", gathered(draft, {"INPUT_MANIFEST", "PIPELINE_SOURCE_MANIFEST"}));
  draft.copy("container-digest", "CONTAINER_DIGEST");
  if (const auto modules = draft.words("MODULES"); !modules.empty()) {
    const std::string start = draft.text("MODULE_INIT");
    draft.set("setup", (start.empty() ? "" : ". " + base::quote(start) + "\n") + "module load " +
                           base::quote_all(modules));
  }
}

void convert_endpoint(CampaignDraft& draft, Manager manager) {
  draft.table("endpoint");
  if (manager == Manager::snakemake) {
    draft.to_do(
        "set endpoint.process to a rule, and endpoint.expected to its number of jobs: "
        "WfTune's one row for a whole Snakemake run has no counterpart");
    return;
  }
  draft.copy("process", "ENDPOINT_PROCESS");
  draft.copy("expected", "ENDPOINT_EXPECTED_TASKS");
  if (draft.text("ENDPOINT_EXPECTED_TASKS").empty()) {
    draft.to_do("set endpoint.expected to the number of tasks of the endpoint process");
  }
  draft.copy("allowed", "ALLOWED_PROCESS_REGEX");
  draft.copy("after", "POST_ENDPOINT_PROCESS_REGEX");
  draft.copy("key", "ENDPOINT_LOGICAL_KEY_COLUMN");
  draft.copy("time-zone", "TRACE_TIMEZONE");
}

void convert_timing(CampaignDraft& draft) {
  draft.table("timing");
  draft.copy("before", "PRE_BASELINE_SECONDS", "s");
  draft.copy("settle", "POST_BASELINE_SECONDS", "s");
  draft.copy("roll-guard", "UTC_GUARD_SECONDS", "s");
  draft.copy("roll-time", "SDIAG_GENERATION_ROLL_UTC");
  draft.copy("sample-interval", "SDIAG_INTERVAL_SECONDS", "s");
  draft.copy("poll", "MARKER_POLL_SECONDS", "s");
  // WfTune waits for the longer of its grace and our default.
  if (base::to_number<int>(draft.text("CANCEL_GRACE_SECONDS")).value_or(0) > 600) {
    draft.copy("stop-wait", "CANCEL_GRACE_SECONDS", "s");
  }
  draft.copy("drain", "DRAIN_SECONDS", "s");
  draft.copy("command-timeout", "COMMAND_TIMEOUT_SECONDS", "s");
  draft.copy("fairshare-wait", "FAIRSHARE_VERIFY_SECONDS", "s");
}

void convert_node_memory(CampaignDraft& draft, const std::string& key) {
  const std::string size = draft.text("NODE_MEMORY");
  if (size.empty()) return;
  const auto bytes = size.ends_with('B') ? cells::bytes(size) : std::nullopt;
  if (!bytes || *bytes > 1e15) {
    return draft.to_do("set " + key + ": WMSbench_NODE_MEMORY is not a size such as 500 GB");
  }
  draft.set(key, std::to_string(static_cast<std::int64_t>(*bytes) >> 20));
}

void convert_tuning(CampaignDraft& draft, Manager manager, Backend backend) {
  const bool on_slurm = backend == Backend::native || backend == Backend::jobarray;
  if (backend == Backend::jobarray) {
    draft.copy("array-size", "ARRAY_SIZE");
    draft.copy("array-processes",
               manager == Manager::nextflow ? "NF_PROCESS_SELECTOR" : "SNAKEMAKE_ARRAY_RULES");
  }
  if (manager == Manager::snakemake) return draft.copy("queue-size", "SNAKEMAKE_JOBS");
  draft.copy("before-script", "NF_BEFORE_SCRIPT");
  if (on_slurm) {
    draft.copy("queue-size", "SLURM_QUEUE_SIZE");
    draft.copy("kill-batch-size", "NF_KILL_BATCH_SIZE");
    draft.copy("poll-interval", "NF_POLL_INTERVAL");
    draft.copy("queue-stat-interval", "NF_QUEUE_STAT_INTERVAL");
    draft.copy("submit-rate-limit", "NF_SUBMIT_RATE_LIMIT");
    draft.copy("exit-read-timeout", "NF_EXIT_READ_TIMEOUT");
  } else if (backend == Backend::hyperqueue) {
    draft.copy("queue-size", "NF_INNER_QUEUE_SIZE");
    draft.copy("workers", "HQ_WORKERS");
    draft.copy("worker-cpus", "HQ_WORKER_CPUS");
    convert_node_memory(draft, "worker-memory-mib");
    draft.copy("worker-time", "HQ_ALLOC_TIME_LIMIT");
    draft.copy("backlog", "HQ_BACKLOG");
    draft.copy("start-timeout", "HQ_STARTUP_TIMEOUT_SECONDS", "s");
  } else if (backend == Backend::flux) {
    draft.copy("queue-size", "NF_INNER_QUEUE_SIZE");
    draft.copy("nodes", "FLUX_NODES");
    draft.copy("mpi", "FLUX_SRUN_MPI");
    draft.copy("start-timeout", "FLUX_STARTUP_TIMEOUT_SECONDS", "s");
  } else {
    draft.copy("queue-size", "NF_LOCAL_QUEUE_SIZE");
    draft.copy("cpus", "LOCAL_CPUS");
    convert_node_memory(draft, "memory-mib");
  }
}

void convert_backends(CampaignDraft& draft, Manager manager) {
  std::string declared = draft.text("SUPPORTED_BACKENDS");
  if (declared.empty()) declared = "native,jobarray,hyperqueue,flux,local";
  for (const base::Value& name : base::Value{declared, "WMSbench_SUPPORTED_BACKENDS"}.items()) {
    const auto backend = name.choice<Backend>(backend_names);
    draft.table("backend." + name.text);
    if (backend == Backend::local) convert_place(draft, "LOCAL_");
    std::string upper = name.text;
    for (char& letter : upper) letter = static_cast<char>(std::toupper(letter));
    draft.set("sbatch", draft.words("SBATCH_" + upper + "_ARGS"));
    convert_tuning(draft, manager, backend);
  }
}

}  // namespace

Conversion convert_settings(ShellSettings settings) {
  CampaignDraft draft(std::move(settings));
  const Manager manager = draft.text("WMS") == "snakemake" ? Manager::snakemake : Manager::nextflow;
  convert_top(draft);
  convert_pipeline(draft, manager);
  convert_endpoint(draft, manager);
  convert_timing(draft);
  convert_backends(draft, manager);
  if (draft.text("PIPELINE").empty() && draft.text("SNAKEFILE").empty()) {
    draft.to_do("fill in [pipeline] and the back ends' settings, or convert with --pipeline FILE");
  }
  draft.words("PIPELINE_ENV_FILE");
  try {
    if (draft.open_items().empty()) parse_campaign(draft.toml(), "campaign");
  } catch (const base::Error& error) {
    draft.to_do(base::printable(std::string(error.what()) + "; " + error.fix()));
  }
  return {draft.toml(), draft.open_items(), draft.unused()};
}

Conversion convert_wftune(const std::filesystem::path& controller, std::filesystem::path pipeline) {
  constexpr std::size_t limit = std::size_t{1} << 20;
  ShellSettings settings;
  read_assignments(base::read_text_file(controller, limit), controller.string(), settings);
  if (!settings.contains("WMSbench_BENCH_USER") && !settings.contains("WMSbench_CLUSTER")) {
    throw base::usage_error(controller.string() + " is not a controller file of WfTune's",
                            "give the file that sets WMSbench_CLUSTER and WMSbench_BENCH_USER");
  }
  if (pipeline.empty()) {
    std::error_code unreadable;
    pipeline = CampaignDraft(settings).text("PIPELINE_ENV_FILE");
    if (!std::filesystem::is_regular_file(pipeline, unreadable)) pipeline.clear();
  }
  if (!pipeline.empty()) {
    ShellSettings both = settings;
    read_assignments(base::read_text_file(pipeline, limit), pipeline.string(), both);
    settings.merge(both);  // what the controller file sets stays
  }
  return convert_settings(std::move(settings));
}

}  // namespace assay::workflow

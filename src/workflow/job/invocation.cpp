#include "workflow/job/invocation.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "workflow/job/job.hpp"

namespace assay::workflow {
namespace {

constexpr const char* nextflow_settings_name = "assay.config";
constexpr const char* nextflow_reserved =
    R"(-(resume|latest|bg|preview|w|work-dir|with-trace|c|C|config|params-file|profile|r|revision|)"
    R"(qs|queue-size|log|with-report|process\..*|executor\..*)(=.*)?)";
constexpr const char* snakemake_reserved =
    R"(-[cjdsenq].*|--(cores|jobs|directory|snakefile|executor|dry-?run|quiet|touch|profile|)"
    R"(cluster|slurm|workflow-profile|configfiles?|precommand|logger|immediate-submit|max-jobs-per-timespan|)"
    R"(seconds-between-status-checks|slurm-(array-.*|status-command|init-seconds.*|qos))(=.*)?|)"
    R"(--default-resources=.*|slurm_(account|partition)=.*)";

// Sourced by the shell of each of Snakemake's Slurm jobs, since its log has no time from a node.
constexpr const char* task_note_script = R"sh(if [ -z "${ASSAY_TASK_NOTE:-}" ]; then
  ASSAY_TASK_NOTE=$ASSAY_TASK_NOTES/${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
  export ASSAY_TASK_NOTE
  date +%s%3N >"$ASSAY_TASK_NOTE"
  trap 'set -- "$?"; echo "$(date +%s%3N) $1" >>"$ASSAY_TASK_NOTE"' EXIT
fi
)sh";

// sbatch's variables beat a script's directives, and need no quoting.
base::Variables task_placement(const Campaign& campaign, const JobPlace& place) {
  base::Variables variables;
  for (const auto& [name, value] : {std::pair{"SBATCH_ACCOUNT", campaign.account},
                                    {"SBATCH_PARTITION", place.partition},
                                    {"SBATCH_QOS", place.qos},
                                    {"SBATCH_CONSTRAINT", place.constraint}}) {
    if (!value.empty()) variables[name] = value;
  }
  return variables;
}

std::string nextflow_executor_block(const Tuning& tuning) {
  std::string text = "executor {\n";
  for (const auto& [key, name] : {std::pair{"queue-size", "queueSize"},
                                  {"kill-batch-size", "killBatchSize"},
                                  {"cpus", "cpus"}}) {
    if (const auto value = tuning.text(key)) text += fmt::format("  {} = {}\n", name, *value);
  }
  for (const auto& [key, name] : {std::pair{"poll-interval", "pollInterval"},
                                  {"queue-stat-interval", "queueStatInterval"},
                                  {"exit-read-timeout", "exitReadTimeout"}}) {
    if (const auto time = tuning.duration(key)) {
      text += fmt::format("  {} = '{}ms'\n", name, std::llround(time->count() * 1000));
    }
  }
  if (const auto size = tuning.text("memory-mib")) text += "  memory = '" + *size + " MB'\n";
  const auto rate = tuning.rate();
  return text + fmt::format("  submitRateLimit = {}\n}}\n",
                            rate ? fmt::format("'{}/{}s'", rate->count, rate->seconds) : "null");
}

// A selector beats the directives in a pipeline's own code; a bare setting does not.
std::string nextflow_process_block(Backend backend, const JobPlace& place, const Tuning& tuning) {
  constexpr std::array executors{"slurm", "slurm", "hq", "flux", "local"};
  std::string text =
      fmt::format("process {{\n  withName: '.+' {{\n    executor = '{}'\n    array = 0\n",
                  executors.at(static_cast<std::size_t>(backend)));
  if (backend == Backend::local) {
    text += "    time = null\n";
  } else if (backend == Backend::hyperqueue || backend == Backend::flux) {
    text += "    queue = null\n    clusterOptions = null\n";
  } else if (!place.partition.empty()) {
    text += "    queue = " + groovy_text(place.partition) + "\n";
  }
  if (const auto script = tuning.text("before-script")) {
    text += "    beforeScript = " + groovy_text(*script) + "\n";
  }
  if (backend == Backend::jobarray) {
    text += fmt::format("  }}\n  withName: {} {{\n    array = {}\n",
                        groovy_text(*tuning.text("array-processes")), *tuning.text("array-size"));
  }
  return text + "  }\n}\n";
}

std::string nextflow_trace_block(const std::string& key_column) {
  std::string fields =
      "task_id,hash,native_id,process,tag,name,status,exit,attempt,submit,start,complete,duration,"
      "realtime,cpus,%cpu,peak_rss";
  if (("," + fields + ",").find("," + key_column + ",") == std::string::npos) {
    fields += "," + key_column;
  }
  return fmt::format(
      "trace {{\n  enabled = true\n  file = '{}'\n  raw = true\n  sep = '\\t'\n  fields = {}\n}}\n",
      live_trace_name, groovy_text(fields));
}

void add_option(std::vector<std::string>& argv, const char* flag, const std::string& value) {
  if (!value.empty()) base::append(argv, {flag, value});
}

void invoke_nextflow(const Campaign& campaign, Backend backend, Invocation& call) {
  const Pipeline& pipeline = campaign.pipeline;
  const Tuning tuning(campaign, backend);
  call.files[nextflow_settings_name] =
      nextflow_executor_block(tuning) +
      nextflow_process_block(backend, campaign.backends.at(backend).place, tuning) +
      nextflow_trace_block(campaign.endpoint.trace.key_column);
  base::append(call.argv, {"-log", nextflow_log_name, "run", pipeline.source});
  add_option(call.argv, "-r", pipeline.revision);
  add_option(call.argv, "-profile", pipeline.profile);
  add_option(call.argv, "-params-file", pipeline.params_file);
  for (const auto& config : pipeline.configs) add_option(call.argv, "-c", config);
  base::append(call.argv, {"-c", nextflow_settings_name, "-work-dir", manager_work_folder,
                           "-ansi-log", "false"});
  base::append(call.argv, pipeline.arguments);
}

std::vector<std::string> snakemake_settings(Backend backend, const Tuning& tuning) {
  if (backend == Backend::local) {
    std::vector<std::string> words{"--executor=local",
                                   "--cores=" + tuning.text("cpus").value_or("all")};
    if (const auto size = tuning.text("memory-mib")) {
      // Snakemake's megabytes are decimal.
      words.push_back(fmt::format("--resources=mem_mb={}", std::stoll(*size) * 1048576 / 1000000));
    }
    return words;
  }
  const auto poll = std::llround(std::ceil(tuning.duration("poll-interval")->count()));
  std::vector<std::string> words{"--executor=slurm",
                                 "--jobs=" + *tuning.text("queue-size"),
                                 fmt::format("--seconds-between-status-checks={}", poll),
                                 fmt::format("--slurm-init-seconds-before-status-checks={}", poll),
                                 "--slurm-status-command=" + *tuning.text("status-command"),
                                 "--slurm-no-account",
                                 "--slurm-keep-successful-logs",
                                 std::string("--precommand=. ../") + task_note_name};
  if (const auto rate = tuning.rate()) {
    words.push_back(fmt::format("--max-jobs-per-timespan={}/{}s", rate->count, rate->seconds));
  }
  if (backend == Backend::jobarray) {
    base::append(words, {"--slurm-array-jobs=" + *tuning.text("array-processes"),
                         "--slurm-array-limit=" + *tuning.text("array-size")});
  }
  return words;
}

// Snakemake evaluates a resource as Python, and only the last --default-resources counts.
void add_snakemake_partition(const Campaign& campaign, const std::string& partition,
                             std::vector<std::string>& arguments) {
  if (!RE2::FullMatch(partition, R"([\w.,+-]+)")) {
    throw base::usage_error(fmt::format("{}: Snakemake cannot be given the partition '{}'",
                                        campaign.file.string(), base::printable(partition)),
                            "name one of letters, digits and _.+-");
  }
  const std::string flag = "--default-resources";
  if (std::ranges::count(arguments, flag) == 0) arguments.push_back(flag);
  const auto last = std::find(arguments.rbegin(), arguments.rend(), flag);
  arguments.insert(last.base(), "slurm_partition='" + partition + "'");
}

void invoke_snakemake(const Campaign& campaign, Backend backend, Invocation& call) {
  const Pipeline& pipeline = campaign.pipeline;
  call.folder = manager_work_folder;
  call.settings = snakemake_settings(backend, Tuning(campaign, backend));
  std::vector<std::string> arguments = pipeline.arguments;
  if (backend != Backend::local) {
    call.files[task_note_name] = task_note_script;
    const std::string& partition = campaign.backends.at(backend).place.partition;
    if (!partition.empty()) add_snakemake_partition(campaign, partition, arguments);
  }
  if (!pipeline.configs.empty() || !pipeline.params_file.empty()) {
    call.argv.emplace_back("--configfiles");
    call.argv.insert(call.argv.end(), pipeline.configs.begin(), pipeline.configs.end());
    if (!pipeline.params_file.empty()) call.argv.push_back(pipeline.params_file);
  }
  add_option(call.argv, "--profile", pipeline.profile);
  base::append(call.argv, call.settings);
  base::append(call.argv, {"--snakefile", pipeline.source, "--directory", ".", "--nocolor"});
  base::append(call.argv, arguments);
}

}  // namespace

bool is_reserved_argument(Manager manager, const std::string& word) {
  const bool nextflow = manager == Manager::nextflow;
  return RE2::FullMatch(word,
                        std::string("(?s)") + (nextflow ? nextflow_reserved : snakemake_reserved));
}

std::string groovy_text(std::string_view text) {
  std::string literal = "'";
  for (const char letter : text) {
    if (letter == '\\' || letter == '\'') {
      literal += {'\\', letter};
    } else if (static_cast<unsigned char>(letter) < 0x20) {
      literal += fmt::format("\\{:03o}", static_cast<int>(letter));
    } else {
      literal += letter;
    }
  }
  return literal + "'";
}

Invocation invocation_of(const Campaign& campaign, Backend backend) {
  const Pipeline& pipeline = campaign.pipeline;
  Invocation call;
  call.argv = pipeline.launcher;
  if (call.argv.empty()) {
    call.argv.emplace_back(manager_names[static_cast<std::size_t>(pipeline.manager)]);
  }
  (pipeline.manager == Manager::nextflow ? invoke_nextflow : invoke_snakemake)(campaign, backend,
                                                                               call);
  if (submits_jobs(backend)) {
    call.variables = task_placement(campaign, campaign.backends.at(backend).place);
  }
  return call;
}

}  // namespace assay::workflow

#include <array>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/decode.hpp"
#include "base/json.hpp"
#include "base/nesting.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "workflow/analysis/figures.hpp"
#include "workflow/analysis/survey.hpp"

namespace assay::workflow {
namespace {

// WfTune's run.json, whose members are named by paths such as "main_job/state".
struct WftuneFields {
  const nlohmann::json& root;
  std::string name;

  const nlohmann::json* find(const std::string& path) const {
    const nlohmann::json::json_pointer pointer("/" + path);
    return root.contains(pointer) && !root.at(pointer).is_null() ? &root.at(pointer) : nullptr;
  }
  base::Error wrong(const std::string& path, const std::string& cause) const {
    return base::usage_error(fmt::format("{}: {} {}", name, path, cause),
                             "restore the record that WfTune wrote");
  }
  std::string text(const std::string& path) const {
    const nlohmann::json* value = find(path);
    if (value == nullptr) return "";
    if (value->is_structured()) throw wrong(path, "is not a single value");
    return value->is_string() ? value->get<std::string>() : value->dump();
  }
  base::Value needed(const std::string& path) const {
    if (text(path).empty()) throw wrong(path, "is missing");
    return {text(path), name + ": " + path};
  }
  double number(const std::string& path) const { return needed(path).positive_number(); }
  std::optional<double> instant(const std::string& path) const {
    return text(path).empty() ? std::nullopt : std::optional(number(path));
  }
  int status(const std::string& path) const {
    return static_cast<int>(needed(path).integer(-255, 255));
  }
  bool is_set(const std::string& path) const {
    return !text(path).empty() && text(path) != "0" && text(path) != "false";
  }
};

constexpr std::array<std::pair<Reach, const char*>, 22> wftune_identity{{
    {Reach::campaign, "workload/pipeline"},
    {Reach::campaign, "workload/pipeline_revision"},
    {Reach::campaign, "workload/nf_profile"},
    {Reach::campaign, "workload/container_digest"},
    {Reach::campaign, "protocol/validation_sha256"},
    {Reach::campaign, "workload/common_config_sha256"},
    {Reach::campaign, "workload/stage_config_sha256"},
    {Reach::campaign, "workload/slurm_policy_config_sha256"},
    {Reach::campaign, "workload/trace_config_sha256"},
    {Reach::campaign, "workload/pipeline_source_manifest_sha256"},
    {Reach::replicate, "workload/params_sha256"},
    {Reach::replicate, "workload/input_manifest_sha256"},
    {Reach::venue, "cluster"},
    {Reach::venue, "protocol/account"},
    {Reach::venue, "protocol/fairshare_reset_scope"},
    {Reach::venue, "protocol/fairshare_hierarchy"},
    {Reach::backend, "workload/backend_config_sha256"},
    {Reach::backend, "protocol/sbatch_script_sha256"},
    {Reach::backend, "protocol/partition"},
    {Reach::backend, "protocol/qos"},
    {Reach::backend, "protocol/node_constraint"},
    {Reach::backend, "protocol/nodelist"},
}};

// WfTune records every back end's geometry in every run. These are the fields that each one uses.
constexpr std::array<const char*, 5> wftune_geometry{
    "physical_node_cpus physical_node_memory slurm_queue_size",
    "physical_node_cpus physical_node_memory slurm_queue_size array_size",
    "allocation_cpus physical_node_memory hq_workers hq_worker_cpus",
    "allocation_cpus physical_node_memory bulk_nodes flux_nodes", "local_cpus node_memory"};

void take_wftune_identity(const WftuneFields& fields, RunRecord& record) {
  for (const auto& [reach, member] : wftune_identity) {
    const std::string path = member;
    const std::string value = fields.text(path);
    if (path.ends_with("_sha256") &&
        (value.size() != 64 || value.find_first_not_of("0123456789abcdef") != std::string::npos)) {
      throw fields.wrong(path, "is not a SHA-256 hash");
    }
    record.identity.push_back({reach, path.substr(path.find('/') + 1), value});
  }
  for (const auto word :
       base::words(wftune_geometry.at(static_cast<std::size_t>(record.backend)))) {
    const std::string label(word);
    const std::string value = fields.text("workload/" + label);
    record.identity.push_back({Reach::backend, label, value});
    if (!value.empty()) record.tuning[label] = value;
  }
}

void take_wftune_ending(const WftuneFields& fields, RunRecord& record) {
  record.state = fields.needed("main_job/state").text;
  record.censored = fields.text("censor_reason");
  for (const char* sign :
       {"censored", "operator_stop/endpoint_gate_rc", "operator_stop/drain_residual_jobs",
        "operator_stop/drain_query_failed"}) {
    if (record.censored.empty() && fields.is_set(sign)) {
      record.censored = fmt::format("{} is {}", sign, fields.text(sign));
    }
  }
  if (fields.find("pipeline_exit_code")) record.exit_code = fields.status("pipeline_exit_code");
  record.validator_status = fields.status("validation/exit_code");
  if (fields.text("status") != "complete") {
    record.failure = "WfTune recorded its status as " + fields.needed("status").text;
  } else if (fields.text("protocol/pipeline_env_sha256") !=
             fields.text("workload/pipeline_env_sha256")) {
    record.failure = "the job read another pipeline file than the observer did";
  }
}

RunRecord wftune_record(const WftuneFields& fields) {
  constexpr std::array<std::string_view, 2> schemas{"wftune.controller-run.v1",
                                                    "works26.controller-run.v1"};
  fields.needed("schema_version").index_in(schemas);
  for (const auto& [path, usual] : {std::pair{"sdiag/boundary_before", before_name},
                                    std::pair{"sdiag/boundary_after", after_name},
                                    std::pair{"sdiag/periodic_dir", samples_folder}}) {
    if (fields.text(path) != usual) throw fields.wrong(path, fmt::format("is not {}", usual));
  }
  RunRecord record;
  record.venue = fields.needed("venue").text;
  record.replicate = fields.needed("replicate").count();
  record.backend = fields.needed("backend").choice<Backend>(backend_names);
  if (fields.find("wms")) record.manager = fields.needed("wms").choice<Manager>(manager_names);
  record.version = fields.find("wftune/version") ? "WfTune " + fields.text("wftune/version") : "";
  record.by_hand = fields.text("run_mode") == "manual";
  record.user = fields.needed("benchmark_user").text;
  record.observer = fields.needed("observer_user").text;
  record.job = fields.needed("main_job/job_id").text;
  record.times = {.before = fields.number("sdiag/boundary_before_epoch"),
                  .t0 = fields.number("t0_epoch"),
                  .submitted = fields.instant("main_job/submit_epoch"),
                  .job_start = fields.instant("main_job/start_epoch"),
                  .stop = fields.instant("operator_stop/stop_requested_epoch"),
                  .job_end = fields.instant("main_job/end_epoch"),
                  .drained = fields.instant("operator_stop/drain_finished_epoch"),
                  .after = fields.number("sdiag/boundary_after_epoch"),
                  .closed = fields.number("monitor_end_epoch")};
  record.settle_seconds = fields.number("protocol/release_settle_s");
  record.sample_seconds = fields.number("sdiag/sampler_interval_s");
  record.endpoint.process = fields.text("trace/endpoint_process");
  record.endpoint.allowed = fields.text("trace/allowed_process_regex");
  record.endpoint.after = fields.text("trace/post_endpoint_process_regex");
  record.endpoint.trace.key_column = fields.needed("trace/logical_key_column").text;
  record.endpoint.trace.time_zone = fields.needed("trace/timezone").text;
  for (const char* count :
       {"trace/endpoint_task_count", "operator_stop/expected_endpoint_tasks_at_stop"}) {
    if (fields.is_set(count)) record.endpoint.expected = fields.needed(count).count();
  }
  record.trace_sha256 = fields.text("trace/sha256");
  take_wftune_ending(fields, record);
  take_wftune_identity(fields, record);
  return record;
}

}  // namespace

RunRecord read_any_record(const std::filesystem::path& folder) {
  const auto path = file_in_run(folder, record_name);
  const std::string text = base::read_text_file(path, std::size_t{1} << 20);
  const auto json = base::try_parse_json(base::require_shallow(text, path.string()));
  if (json.is_object() && json.contains("schema_version")) {
    return wftune_record({json, path.string()});
  }
  return parse_record(text, path.string());
}

}  // namespace assay::workflow

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "workflow/job/job.hpp"
#include "workflow/job/tuning.hpp"
#include "workflow/sdiag/sdiag.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/seal.hpp"

namespace assay::workflow::steps {
namespace {

std::string hashes_of(const std::vector<std::filesystem::path>& files) {
  std::vector<std::string> hashes;
  for (const auto& file : files) {
    if (!file.empty()) hashes.push_back(base::sha256_of_file(file));
  }
  return base::join(hashes, " ");
}

// A project's scripts and settings, without the data and results that may lie among them.
std::string hash_of_project(const Campaign& campaign) {
  namespace fs = std::filesystem;
  const fs::path root = campaign.pipeline.source;
  std::map<std::string, std::string> hashes;
  for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
    const fs::path path = entry->path().lexically_normal();
    const fs::path below = entry->path().lexically_relative(root);
    const std::string top = *below.begin();
    if (path.filename().string().starts_with('.') || top == "work" || top == "results" ||
        path == campaign.pipeline_root || path == campaign.monitor_root) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() &&
               (path.extension() == ".nf" || path.extension() == ".config" || top == "bin" ||
                top == "lib" || path.parent_path().filename() == "templates")) {
      hashes[below] = base::sha256_of_file(path);
    }
  }
  std::string text;
  for (const auto& [name, hash] : hashes) text += hash + name + '\0';
  return base::sha256(text);
}

// Venues keep a pipeline at different paths, so it is known by its content wherever it has any.
std::string hash_of_source(const Campaign& campaign) {
  const std::filesystem::path source = campaign.pipeline.source;
  if (!source.is_absolute()) return source;
  if (is_directory(source)) return hash_of_project(campaign);
  return is_regular_file(source) ? base::sha256_of_file(source) : source.string();
}

// The settings that `open` noted under `key`, since another version may close the run. The first
// release noted none, and wrote those that `first_release` has.
std::map<std::string, std::string> settings_at_opening(
    const store::Run& run, const char* key, std::map<std::string, std::string> first_release) {
  const store::Marker opened = run.observed(store::opened_name);
  if (!opened.has(key)) return first_release;
  const std::vector<std::string> list = opened.list(key);
  std::map<std::string, std::string> settings;
  for (std::size_t at = 0; at + 1 < list.size(); at += 2) settings[list[at]] = list[at + 1];
  return settings;
}

std::vector<IdentityItem> identity_of(const store::Run& run) {
  const Campaign& campaign = run.campaign;
  const Pipeline& pipeline = campaign.pipeline;
  const BackendSetting& setting = campaign.backends.at(run.cell.backend);
  const auto hashes = run.handed_off(store::hashes_name);
  const auto launching = run.handed_off(store::launching_name);
  const auto hash = [&](const char* key) { return hashes ? hashes->text(key) : "unrecorded"; };
  const auto seconds = [](base::Seconds time) { return fmt::format("{} s", time.count()); };
  std::vector<IdentityItem> items{
      {Reach::campaign, "pipeline", hash("pipeline")},
      {Reach::campaign, "revision", pipeline.revision},
      {Reach::campaign, "profile", pipeline.profile},
      {Reach::campaign, "container digest", pipeline.container_digest},
      {Reach::campaign, "configs", hash("configs")},
      {Reach::campaign, "arguments", base::quote_all(pipeline.arguments)},
      {Reach::campaign, "validator",
       campaign.validator.empty() ? "" : hashes_of({run.folder / store::validator_name})},
      {Reach::campaign, "settle", seconds(campaign.timing.settle)},
      {Reach::campaign, "sample interval", seconds(campaign.timing.sample_interval)},
      {Reach::replicate, "params", hash("params")},
      {Reach::replicate, "inputs", launching ? launching->text("inputs") : "unrecorded"},
      {Reach::venue, "cluster", campaign.cluster},
      {Reach::venue, "user", campaign.user},
      {Reach::venue, "account", campaign.account},
      {Reach::venue, "fair-share reset", campaign.reset_fairshare ? "on" : "off"},
      {Reach::venue, "time zone", campaign.endpoint.trace.time_zone},
      {Reach::venue, "launcher", base::quote_all(pipeline.launcher)},
      {Reach::venue, "setup", base::sha256(pipeline.setup)},
      {Reach::backend, "partition", setting.place.partition},
      {Reach::backend, "qos", setting.place.qos},
      {Reach::backend, "constraint", setting.place.constraint},
      {Reach::backend, "nodelist", setting.place.nodelist},
      {Reach::backend, "sbatch arguments", base::quote_all(setting.sbatch_arguments)}};
  for (const auto& [label, value] :
       settings_at_opening(run, "backend_identity", backend_identity(campaign, run.cell.backend))) {
    items.push_back({Reach::backend, label, value});
  }
  return items;
}

void add_times(const Run& run, RunRecord& record) {
  const store::Marker window = run.observed(store::window_name);
  const store::Marker submitted = run.handed_off(store::submitted_name).value();
  Instants& times = record.times;
  times.before = run.observed(store::opened_name).number("before");
  times.t0 = submitted.number("t0");
  if (!submitted.has("recovered")) times.submitted = submitted.time();
  times.job_start = run.handed_off(store::started_name).value().time();
  times.job_end = run.handed_off(store::finished_name).value().time();
  if (window.has("drained")) times.drained = window.number("drained");
  times.after = window.number("after");
  times.closed = store::epoch_now();
  // The second boundary's own sdiag is counted in place of the first's, which is the one that Slurm
  // books inside the window.
  record.observer_calls =
      store::slurm_calls_between(run.folder / store::events_name, times.before, times.after);
}

void add_ending(const Run& run, RunRecord& record) {
  const store::Marker window = run.observed(store::window_name);
  const store::Marker finished = run.handed_off(store::finished_name).value();
  const auto request = run.handed_off(store::stop_request_name);
  const bool abandoned = request && request->text("mode") != "endpoint";
  // A pipeline may end by itself while the request is on its way.
  const bool stopped = request && finished.has("signal");
  if (stopped) record.times.stop = request->time();
  record.exit_code = finished.whole("exit_code");
  if (record.exit_code == 0) {
    record.state = "COMPLETED";
  } else {
    record.state = stopped && !abandoned ? "ENDPOINT_STOPPED" : "FAILED";
  }
  if (abandoned) {
    record.censored = "cancelled_before_endpoint";
  } else if (record.state == "FAILED") {
    record.censored =
        fmt::format("pipeline_exit_{}_without_operator_endpoint_stop", *record.exit_code);
  } else if (window.has("residual")) {
    record.censored = fmt::format("residual_jobs_at_close_{}", window.whole("residual"));
  } else if (!window.has("drained")) {
    record.censored = "drain_unverified";
  }
}

std::string fault_of_trace(const Run& run) {
  if (!run.has(frozen_trace_name)) return "the pipeline wrote no trace";
  const Endpoint& endpoint = run.campaign.endpoint;
  Gate gate(endpoint);
  read_trace(run.folder / frozen_trace_name, endpoint.trace,
             [&](const Task& task) { gate.take(task); });
  return base::join(gate.faults(), "; ");
}

// What makes a run useless whatever the audit is told.
std::string fault_of(const Run& run, const RunRecord& record) {
  const store::Marker finished = run.handed_off(store::finished_name).value();
  if (finished.has("fault")) return finished.text("fault");
  if (!record.censored.empty()) return "it is censored: " + record.censored;
  const std::string job_version = run.handed_off(store::started_name).value().text("version");
  if (job_version != record.version) {
    return fmt::format("Assay {} opened it, but {} ran its job", record.version, job_version);
  }
  const std::string before = base::read_file(run.folder / before_name);
  const std::string after = base::read_file(run.folder / after_name);
  try {
    if (std::string fault = fault_of_trace(run); !fault.empty()) return fault;
    rpcs_between(parse_sdiag(before, before_name), parse_sdiag(after, after_name),
                 std::to_string(run.user.uid), run.campaign.timing.roll_time.count());
  } catch (const base::Error& error) {
    return error.what();
  }
  if (record.validator_status.value_or(0) == 0) return "";
  return fmt::format("the validator exited with status {}; see validation.log",
                     *record.validator_status);
}

}  // namespace

RunRecord make_record(const Run& run) {
  const Campaign& campaign = run.campaign;
  const store::Marker opening = run.observed(store::opening_name);
  RunRecord record{
      .campaign = campaign.name,
      .venue = run.cell.venue,
      .replicate = run.cell.replicate,
      .backend = run.cell.backend,
      .manager = campaign.pipeline.manager,
      .version = opening.text("version"),
      .by_hand = !opening.has("position"),
      .user = run.user.name,
      .observer = store::name_of_user(run.observer()),
      .job = main_job(run).value(),
      .settle_seconds = campaign.timing.settle.count(),
      .sample_seconds = campaign.timing.sample_interval.count(),
      .roll_seconds = campaign.timing.roll_time.count(),
      .endpoint = campaign.endpoint,
      .identity = identity_of(run),
      .tuning = settings_at_opening(run, "tuning", Tuning(campaign, run.cell.backend).values())};
  for (const auto& declared : campaign.backends) record.declared.push_back(declared.first);
  if (opening.has("position")) record.position = opening.whole("position");
  if (run.has(frozen_trace_name)) {
    record.trace_sha256 = base::sha256_of_file(run.folder / frozen_trace_name);
  }
  if (!campaign.validator.empty()) {
    record.validator_status = run.observed(store::validation_name).whole("status");
  }
  add_times(run, record);
  add_ending(run, record);
  record.failure = base::printable(fault_of(run, record).substr(0, 2000));
  return record;
}

store::Members hash_pipeline_files(const Campaign& campaign) {
  const Pipeline& pipeline = campaign.pipeline;
  return {{"pipeline", hash_of_source(campaign)},
          {"configs", hashes_of(pipeline.configs)},
          {"params", hashes_of({pipeline.params_file})}};
}

std::string hash_inputs(const Pipeline& pipeline) { return hashes_of(pipeline.inputs); }

}  // namespace assay::workflow::steps

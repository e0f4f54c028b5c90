#include "report/json.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "workflow/view/view.hpp"

namespace assay::workflow {
namespace {

using ViewJson = nlohmann::ordered_json;
using report::or_null;

ViewJson elapsed_json(const std::optional<double>& from, const std::optional<double>& to) {
  return from && to ? ViewJson(*to - *from) : ViewJson();
}

void put_rpcs(ViewJson& object, const std::string& prefix, const Rpcs& rpcs) {
  object[prefix + "rpc_count"] = rpcs.count;
  object[prefix + "rpc_seconds"] = static_cast<double>(rpcs.microseconds) / 1e6;
}

ViewJson load_json(const MeasuredRun& run) {
  const ControllerLoad& load = run.load;
  ViewJson object;
  put_rpcs(object, "", load.window.user);
  put_rpcs(object, "root_", load.window.root);
  put_rpcs(object, "total_", run.total());
  put_rpcs(object, "life_cycle_", load.window.life_cycle);
  put_rpcs(object, "observer_", load.observer);
  const auto per_1000 = [&](std::int64_t tasks) {
    return 1000 * static_cast<double>(load.window.user.count) / static_cast<double>(tasks);
  };
  object.update(
      {{"observer_calls", or_null(run.record.observer_calls)},
       {"background_rpc_count", load.background},
       {"own_jobs", or_null(own_jobs(run))},
       {"ended_jobs", ended_jobs(run)},
       {"rpcs_beyond_submissions", load.window.user.count - 1 - run.work.submissions.value_or(0)},
       {"rpcs_per_1000_attempts", per_1000(run.work.gate.attempts)},
       {"rpcs_per_1000_endpoint_tasks", per_1000(run.work.gate.done)},
       {"spans_midnight", load.window.spans_midnight},
       {"peak_server_threads", or_null(load.peak_threads)},
       {"peak_agent_queue", or_null(load.peak_agent_queue)}});
  ViewJson& types = object["rpc_types"] = ViewJson::object();
  for (const auto& [type, rpcs] : load.window.by_type) {
    if (rpcs.count > 0) put_rpcs(types[type], "", rpcs);
  }
  return object;
}

ViewJson work_json(const MeasuredRun& run) {
  const Workload& work = run.work;
  const Instants& times = run.record.times;
  const std::optional<Energy>& energy = run.energy;
  return {{"endpoint", run.record.endpoint.process},
          {"t0", times.t0},
          {"endpoint_time", *work.gate.time},
          {"allocation_wait_s", elapsed_json(times.t0, times.job_start)},
          {"first_task_delay_s", elapsed_json(times.t0, work.first_endpoint_start)},
          {"stop_lag_s", times.stop ? elapsed_json(work.gate.time, times.stop) : ViewJson(0.0)},
          {"boundary_lag_s", elapsed_json(work.gate.time, times.after)},
          {"rpc_window_s", times.after - times.before},
          {"endpoint_tasks", work.gate.done},
          {"attempts", work.gate.attempts},
          {"failed_attempts", work.gate.failed},
          {"post_endpoint_attempts", work.gate.after},
          {"statuses", work.statuses},
          {"submissions", or_null(work.submissions)},
          {"submission_rate_bound", work.pace.has_value()},
          {"submissions_per_minute", work.pace ? ViewJson(work.pace->per_minute) : ViewJson()},
          {"task_seconds", or_null(work.task_seconds)},
          {"core_seconds", or_null(work.core_seconds)},
          {"cpu_seconds", or_null(work.cpu_seconds)},
          {"peak_task_bytes", or_null(work.peak_bytes)},
          {"settings", run.record.tuning},
          {"energy_joules", energy ? ViewJson(energy->joules) : ViewJson()},
          {"energy_seconds", energy ? ViewJson(energy->seconds) : ViewJson()},
          {"energy_nodes", energy.value_or(Energy{}).nodes},
          {"energy_domains", energy.value_or(Energy{}).domains},
          {"trace_sha256", work.sha256}};
}

ViewJson measured_run_json(const MeasuredRun& run) {
  const RunRecord& record = run.record;
  ViewJson object{{"venue", record.venue},
                  {"replicate", record.replicate},
                  {"backend", backend_text(record.backend)},
                  {"admitted", run.admitted()},
                  {"walltime_s", run.walltime()}};
  object.update(load_json(run));
  object.update(work_json(run));
  object.update({{"state", record.state},
                 {"exit_code", or_null(record.exit_code)},
                 {"by_hand", record.by_hand},
                 {"position", or_null(record.position)},
                 {"version", or_null(record.version)},
                 {"folder", run.label},
                 {"faults", run.faults},
                 {"notes", run.notes}});
  return object;
}

ViewJson set_aside_json(const SetAsideRun& run) {
  return {
      {"venue", run.venue},  {"replicate", run.replicate}, {"backend", backend_text(run.backend)},
      {"folder", run.label}, {"kind", run.kind},           {"reason", run.reason}};
}

ViewJson backend_summary_json(const BackendSummary& summary,
                              const std::vector<BackendSummary>& all) {
  ViewJson object{{"venue", summary.venue},
                  {"backend", backend_text(summary.backend)},
                  {"baseline", backend_text(summary.baseline)},
                  {"runs", summary.runs.size()}};
  for (std::size_t at = 0; at < cost_metrics.size(); ++at) {
    const CostSpread& spread = summary.spreads[at];
    ViewJson& metric = object[cost_metrics[at].key];
    metric = {{"median", spread.median}, {"min", spread.min}, {"max", spread.max}};
    if (at > 0) metric["on_frontier"] = is_on_frontier(summary, all, at);
    if (summary.ratios.empty()) continue;
    const BaselineRatio& ratio = summary.ratios[at];
    metric.update({{"blocks", ratio.blocks},
                   {"ratio", or_null(ratio.ratio)},
                   {"low", or_null(ratio.low)},
                   {"high", or_null(ratio.high)},
                   {"too_few_blocks", ratio.blocks < blocks_for_interval()}});
  }
  return object;
}

ViewJson survey_json(const char* schema, const CampaignSurvey& survey, const CampaignAudit& audit) {
  ViewJson object{{"schema", schema},
                  {"folder", survey.root.string()},
                  {"pass", audit.passes()},
                  {"primary_pass", audit.passes_without_overrides()}};
  for (const char* list : {"findings", "set_aside", "runs"}) object[list] = ViewJson::array();
  for (const AuditFinding& finding : audit.findings) {
    object["findings"].push_back({{"subject", finding.subject},
                                  {"text", finding.text},
                                  {"override", or_null(finding.override_flag)},
                                  {"overridden", finding.overridden}});
  }
  for (const SetAsideRun& run : survey.set_aside)
    object["set_aside"].push_back(set_aside_json(run));
  for (const MeasuredRun& run : survey.runs) object["runs"].push_back(measured_run_json(run));
  return object;
}

std::string csv_cell_text(const ViewJson& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (!value.is_array()) return value.dump();
  return base::join(value.get<std::vector<std::string>>(), "; ");
}

}  // namespace

std::string audit_json(const CampaignSurvey& survey, const CampaignAudit& audit) {
  return report::json_text(survey_json("assay.workflow-audit/1", survey, audit));
}

std::string campaign_json(const CampaignSurvey& survey, const CampaignAudit& audit) {
  ViewJson object = survey_json("assay.workflow-report/1", survey, audit);
  object["confidence"] = ratio_confidence;
  object["backends"] = ViewJson::array();
  const auto summaries = summarise_backends(survey.runs);
  for (const BackendSummary& summary : summaries) {
    object["backends"].push_back(backend_summary_json(summary, summaries));
  }
  return report::json_text(object);
}

report::Table runs_for_csv(const CampaignSurvey& survey) {
  std::vector<ViewJson> rows;
  rows.reserve(survey.runs.size() + survey.set_aside.size());
  for (const MeasuredRun& run : survey.runs) rows.push_back(measured_run_json(run));
  for (const SetAsideRun& run : survey.set_aside) {
    rows.push_back(set_aside_json(run));
    rows.back().update({{"admitted", false}, {"faults", run.kind + ": " + run.reason}});
  }
  // A blank run gives the columns, so that they are the same whatever was measured.
  MeasuredRun blank;
  blank.work.gate = {.done = 1, .attempts = 1, .time = 0};
  const ViewJson pattern = measured_run_json(blank);
  report::Table table;
  for (const auto& member : pattern.items()) {
    if (!member.value().is_object()) table.columns.push_back({member.key()});
  }
  for (const ViewJson& row : rows) {
    auto& cells = table.rows.emplace_back();
    for (const report::Column& column : table.columns) {
      cells.push_back(row.contains(column.name) ? csv_cell_text(row[column.name]) : "");
    }
  }
  return table;
}

}  // namespace assay::workflow

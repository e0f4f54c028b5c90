#include "report/document.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/numbers.hpp"
#include "stats/describe.hpp"
#include "workflow/analysis/survey.hpp"
#include "workflow/view/view.hpp"

namespace assay::workflow {
namespace {

// The audit's verdict.
report::Headline audit_headline(const CampaignSurvey& survey, const CampaignAudit& audit) {
  const auto admitted = std::ranges::count_if(survey.runs, &MeasuredRun::admitted);
  const std::string tally =
      fmt::format("{} of {} admitted", admitted,
                  base::counted(survey.runs.size() + survey.set_aside.size(), "run"));
  if (audit.passes_without_overrides()) return {"The audit passes", tally, report::Tone::good};
  if (audit.passes()) return {"The audit passes only with overrides", tally, report::Tone::open};
  const auto open = std::ranges::count(audit.findings, false, &AuditFinding::overridden);
  return {"The audit fails", base::counted(open, "finding") + "; " + tally, report::Tone::bad};
}

// Its findings, with the runs that were set aside.
std::vector<report::Block> audit_details(const CampaignSurvey& survey, const CampaignAudit& audit) {
  std::vector<report::Block> blocks;
  for (const AuditFinding& finding : audit.findings) {
    std::string text = finding.subject + ": " + finding.text;
    if (!finding.override_flag.empty()) {
      text += fmt::format(" ({} {})", finding.overridden ? "admitted by" : "to admit it, pass",
                          finding.override_flag);
    }
    blocks.emplace_back(report::Warning{text});
  }
  report::Table table{"Runs that give no figures", {{"folder"}, {"kind"}, {"reason"}}};
  for (const SetAsideRun& run : survey.set_aside) {
    table.rows.push_back({run.label, run.kind, run.reason});
  }
  if (!table.rows.empty()) blocks.emplace_back(std::move(table));
  return blocks;
}

using ShownRuns = std::vector<const MeasuredRun*>;

// Its first column names the row, and the others are figures.
report::Table figure_table(std::string caption, const std::vector<std::string>& names) {
  report::Table table{std::move(caption)};
  for (const std::string& name : names) {
    table.columns.push_back(
        {name, table.columns.empty() ? report::Align::left : report::Align::right});
  }
  return table;
}

std::string figure_cell(const std::optional<double>& value, std::string_view unit) {
  if (!value) return "-";
  if (unit.empty()) return fmt::format("{:.10g}", *value);
  return *value == 0 ? "0" : report::quantity(*value, unit);
}

std::string rpcs_cell(double count, double microseconds) {
  if (count == 0) return "0";
  return fmt::format("{} ({})", figure_cell(count, ""), figure_cell(microseconds / 1e6, "s"));
}

std::string run_cell(const MeasuredRun& run) {
  return fmt::format("rep{}/{}{}", run.record.replicate, backend_text(run.record.backend),
                     run.admitted() ? "" : " (not admitted)");
}

std::string sender_cell(const Rpcs& rpcs) { return rpcs_cell(rpcs.count, rpcs.microseconds); }

report::Table time_table(const ShownRuns& runs) {
  report::Table table = figure_table("Time", {"run", "walltime", "allocation wait", "stop lag",
                                              "attempts", "failed", "submissions"});
  for (const MeasuredRun* run : runs) {
    const Instants& times = run->record.times;
    const Workload& work = run->work;
    table.rows.push_back({run_cell(*run), figure_cell(run->walltime(), "s"),
                          times.job_start ? figure_cell(*times.job_start - times.t0, "s") : "-",
                          figure_cell(times.stop.value_or(*work.gate.time) - *work.gate.time, "s"),
                          std::to_string(work.gate.attempts), std::to_string(work.gate.failed),
                          work.submissions ? std::to_string(*work.submissions) : "-"});
  }
  return table;
}

std::string hours_cell(const std::optional<double>& seconds) {
  return seconds >= 3600 ? report::significant(*seconds / 3600) + " h" : figure_cell(seconds, "s");
}

report::Table resources_table(const ShownRuns& runs) {
  report::Table table = figure_table("Resources used", {"run", "walltime", "mean tasks running",
                                                        "task time", "CPU time", "largest task"});
  for (const MeasuredRun* run : runs) {
    const Workload& work = run->work;
    table.rows.push_back(
        {run_cell(*run), figure_cell(run->walltime(), "s"),
         work.task_seconds ? report::significant(*work.task_seconds / run->walltime()) : "-",
         hours_cell(work.task_seconds), hours_cell(work.cpu_seconds),
         figure_cell(work.peak_bytes, "B")});
  }
  return table;
}

void add_settings(std::vector<report::Block>& blocks, const ShownRuns& runs) {
  report::Facts facts;
  for (const MeasuredRun* run : runs) {
    std::vector<std::string> settings;
    settings.reserve(run->record.tuning.size());
    for (const auto& [name, value] : run->record.tuning) settings.push_back(name + "=" + value);
    const std::pair item{backend_text(run->record.backend) + " had", base::join(settings, ", ")};
    if (!settings.empty() && std::ranges::count(facts.items, item) == 0)
      facts.items.push_back(item);
  }
  if (!facts.items.empty()) blocks.emplace_back(std::move(facts));
}

report::Table senders_table(const ShownRuns& runs) {
  report::Table table =
      figure_table("RPCs and the controller's time, by sender",
                   {"run", "user", "job life cycle", "observer", "root in all", "others"});
  for (const MeasuredRun* run : runs) {
    const ControllerLoad& load = run->load;
    table.rows.push_back({run_cell(*run), sender_cell(load.window.user),
                          sender_cell(load.window.life_cycle), sender_cell(load.observer),
                          sender_cell(load.window.root), std::to_string(load.background)});
  }
  return table;
}

report::Block energy_block(const ShownRuns& runs) {
  report::Table table =
      figure_table("RAPL energy of the nodes named, whoever used them, and of no other node",
                   {"run", "energy", "over", "nodes", "domains"});
  for (const MeasuredRun* run : runs) {
    if (!run->energy) continue;
    table.rows.push_back({run_cell(*run), report::significant(run->energy->joules / 3600) + " Wh",
                          figure_cell(run->energy->seconds, "s"),
                          base::join(run->energy->nodes, ", "),
                          base::join(run->energy->domains, ", ")});
  }
  if (table.rows.empty()) return report::Paragraph{"No run has readings of RAPL energy."};
  return table;
}

// Time, resources, energy and RPCs, with a row for each run.
void add_run_tables(std::vector<report::Block>& blocks, const ShownRuns& runs) {
  blocks.insert(blocks.end(), {time_table(runs), resources_table(runs)});
  add_settings(blocks, runs);
  blocks.insert(blocks.end(), {energy_block(runs), senders_table(runs)});
}

using VenueSummaries = std::vector<BackendSummary>;

report::Table metric_table(std::string caption) {
  std::vector<std::string> names{"back end", "blocks"};
  for (const CostMetric& metric : cost_metrics) names.emplace_back(metric.title);
  return figure_table(std::move(caption), names);
}

report::Table medians_table(const VenueSummaries& summaries) {
  report::Table table =
      metric_table("Medians over the admitted runs; the total is the user's and root's");
  for (const BackendSummary& summary : summaries) {
    table.rows.push_back({backend_text(summary.backend), std::to_string(summary.runs.size())});
    for (std::size_t at = 0; at < cost_metrics.size(); ++at) {
      table.rows.back().push_back(figure_cell(summary.spreads[at].median, cost_metrics[at].unit));
    }
  }
  return table;
}

void add_ratios(std::vector<report::Block>& blocks, const VenueSummaries& summaries) {
  if (summaries.size() < 2) return;
  report::Table table = metric_table(fmt::format("Ratios to {}, block by block, with {} intervals",
                                                 backend_text(summaries[0].backend),
                                                 report::percent(ratio_confidence)));
  std::vector<std::string> too_few;
  bool randomised = true;
  for (const BackendSummary& summary : summaries) {
    for (const MeasuredRun* run : summary.runs) randomised = randomised && run->record.position;
    if (summary.ratios.empty()) continue;
    table.rows.push_back({backend_text(summary.backend), std::to_string(summary.ratios[0].blocks)});
    if (summary.ratios[0].blocks < blocks_for_interval()) too_few.push_back(table.rows.back()[0]);
    for (const BaselineRatio& ratio : summary.ratios) {
      std::string cell = ratio.ratio ? report::significant(*ratio.ratio) : "-";
      if (ratio.low) {
        cell += fmt::format(" ({} to {})", report::significant(*ratio.low),
                            report::significant(*ratio.high));
      }
      table.rows.back().push_back(cell);
    }
  }
  blocks.emplace_back(std::move(table));
  if (!too_few.empty()) {
    blocks.emplace_back(report::Warning{fmt::format(
        "too few blocks for an interval, which needs {}, so the ratios of {} may be noise",
        blocks_for_interval(), base::join(too_few, ", "))});
  }
  if (!randomised) {
    blocks.emplace_back(report::Warning{
        "the order of some runs was not drawn at random, so a drift can pass for a difference"});
  }
}

std::pair<double, double> median_of_type(const BackendSummary& summary, const std::string& type) {
  std::vector<double> counts;
  std::vector<double> times;
  for (const MeasuredRun* run : summary.runs) {
    const auto& types = run->load.window.by_type;
    const Rpcs rpcs = types.contains(type) ? types.at(type) : Rpcs{};
    counts.push_back(rpcs.count);
    times.push_back(rpcs.microseconds);
  }
  return {stats::median(counts), stats::median(times)};
}

report::Table types_table(const VenueSummaries& summaries) {
  std::vector<std::string> names{"type"};
  std::map<std::string, std::int64_t> weights;
  for (const BackendSummary& summary : summaries) {
    names.push_back(backend_text(summary.backend));
    for (const MeasuredRun* run : summary.runs) {
      for (const auto& [type, rpcs] : run->load.window.by_type) {
        if (rpcs.count > 0) weights[type] += rpcs.microseconds;
      }
    }
  }
  report::Table table = figure_table("RPCs by type: medians, of the whole cluster", names);
  for (const auto& [type, weight] : weights) {
    table.rows.push_back({type});
    for (const BackendSummary& summary : summaries) {
      const auto [count, microseconds] = median_of_type(summary, type);
      table.rows.back().push_back(rpcs_cell(count, microseconds));
    }
  }
  std::ranges::stable_sort(table.rows, {}, [&](const auto& row) { return -weights.at(row[0]); });
  return table;
}

void add_venue(std::vector<report::Block>& blocks, const std::string& venue, const ShownRuns& runs,
               const VenueSummaries& summaries) {
  blocks.emplace_back(report::Heading{venue});
  if (!summaries.empty()) blocks.emplace_back(medians_table(summaries));
  add_ratios(blocks, summaries);
  for (const MeasuredRun* run : runs) {
    for (const std::string& note : run->notes) {
      blocks.emplace_back(report::Warning{run_cell(*run) + ": " + note});
    }
  }
  for (report::Plot& plot : venue_plots(summaries)) blocks.emplace_back(std::move(plot));
  add_run_tables(blocks, runs);
  if (!summaries.empty()) blocks.emplace_back(types_table(summaries));
}

}  // namespace

report::Document campaign_document(const CampaignSurvey& survey, const CampaignAudit& audit) {
  report::Document document{"Workflow campaign " + survey.root.filename().string(),
                            audit_details(survey, audit)};
  document.blocks.insert(document.blocks.begin(), audit_headline(survey, audit));
  const VenueSummaries all = summarise_backends(survey.runs);
  for (const std::string& venue : survey.venues) {
    ShownRuns runs;
    for (const MeasuredRun& run : survey.runs) {
      if (run.record.venue == venue) runs.push_back(&run);
    }
    VenueSummaries summaries = all;
    std::erase_if(summaries, [&](const BackendSummary& summary) { return summary.venue != venue; });
    if (!runs.empty()) add_venue(document.blocks, venue, runs, summaries);
  }
  return document;
}

report::Document audit_document(const CampaignSurvey& survey, const CampaignAudit& audit) {
  report::Document document{"Audit of " + survey.root.filename().string(),
                            {audit_headline(survey, audit)}};
  report::Table table{"", {{"run"}, {"admitted"}, {"state"}, {"driven"}, {"version"}}};
  for (const MeasuredRun& run : survey.runs) {
    const RunRecord& record = run.record;
    table.rows.push_back({run.label, run.admitted() ? "yes" : "no", record.state,
                          record.by_hand ? "by hand" : "automatically",
                          record.version.empty() ? "unrecorded" : record.version});
  }
  if (!table.rows.empty()) document.blocks.emplace_back(std::move(table));
  std::ranges::move(audit_details(survey, audit), std::back_inserter(document.blocks));
  return document;
}

}  // namespace assay::workflow

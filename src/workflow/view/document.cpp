#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/numbers.hpp"
#include "stats/describe.hpp"
#include "workflow/view/tables.hpp"
#include "workflow/view/view.hpp"

namespace assay::workflow {
namespace {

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

}  // namespace assay::workflow

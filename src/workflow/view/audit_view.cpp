#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "workflow/view/view.hpp"

namespace assay::workflow {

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
  for (report::Block& block : audit_details(survey, audit)) {
    document.blocks.push_back(std::move(block));
  }
  return document;
}

}  // namespace assay::workflow

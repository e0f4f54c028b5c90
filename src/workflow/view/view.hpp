#pragma once

#include <string>
#include <vector>

#include "report/document.hpp"
#include "workflow/analysis/audit.hpp"
#include "workflow/analysis/summary.hpp"

namespace assay::workflow {

/// `assay.workflow-audit/1` and `assay.workflow-report/1`.
std::string audit_json(const CampaignSurvey& survey, const CampaignAudit& audit);
std::string campaign_json(const CampaignSurvey& survey, const CampaignAudit& audit);

/// For CSV: a row for each run, those set aside too, with the plain members of its JSON.
report::Table runs_for_csv(const CampaignSurvey& survey);

report::Document audit_document(const CampaignSurvey& survey, const CampaignAudit& audit);
report::Document campaign_document(const CampaignSurvey& survey, const CampaignAudit& audit);

/// Of one venue's back ends.
std::vector<report::Plot> venue_plots(const std::vector<BackendSummary>& summaries);

}  // namespace assay::workflow

#pragma once

#include <string>
#include <vector>

#include "workflow/analysis/survey.hpp"

namespace assay::workflow {

struct AuditOverrides {
  bool version_drift = false;
  bool short_timings = false;
  std::vector<Backend> backend_drift;  ///< whose own settings may differ between blocks
  std::vector<std::string> drift;      ///< labels that may differ
  bool require_series = false;         ///< the one that is stricter
};

struct AuditFinding {
  std::string subject;  ///< a run, a block, a venue or "campaign"
  std::string text;
  std::string override_flag;  ///< what would admit it; empty if nothing does
  bool overridden = false;
};

struct CampaignAudit {
  std::vector<AuditFinding> findings;

  bool passes() const;
  bool passes_without_overrides() const { return findings.empty(); }
};

CampaignAudit audit_campaign(const CampaignSurvey& survey, const AuditOverrides& overrides);

}  // namespace assay::workflow

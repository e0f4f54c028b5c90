#include "workflow/analysis/audit.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"

namespace assay::workflow {
namespace {

constexpr const char* version_label = "version";

// What the record keeps elsewhere, and what the trace showed, joins its own list.
std::vector<IdentityItem> whole_identity(const MeasuredRun& run) {
  const RunRecord& record = run.record;
  std::vector<IdentityItem> items{
      {Reach::campaign, version_label, record.version.empty() ? "unrecorded" : record.version},
      {Reach::campaign, "manager",
       std::string(manager_names.at(static_cast<std::size_t>(record.manager)))},
      {Reach::campaign, "settle", fmt::format("{} s", record.settle_seconds)},
      {Reach::campaign, "sample interval", fmt::format("{} s", record.sample_seconds)},
      {Reach::campaign, "endpoint", record.endpoint.process},
      {Reach::campaign, "endpoint key", record.endpoint.trace.key_column},
      {Reach::campaign, "allowed processes", record.endpoint.allowed},
      {Reach::campaign, "post-endpoint processes", record.endpoint.after},
      {Reach::replicate, "endpoint tasks", std::to_string(run.work.gate.done)},
      {Reach::venue, "time zone", record.endpoint.trace.time_zone}};
  for (const IdentityItem& item : record.identity) {
    if (std::ranges::none_of(items, [&](const IdentityItem& known) {
          return known.label == item.label && known.value == item.value;
        })) {
      items.push_back(item);
    }
  }
  return items;
}

std::string scope_of(const RunRecord& record, Reach reach) {
  if (reach == Reach::campaign) return "campaign";
  if (reach == Reach::replicate) return fmt::format("rep{}", record.replicate);
  if (reach == Reach::venue) return record.venue;
  return record.venue + "/" + backend_text(record.backend);
}

using RunsByValue = std::map<std::string, std::vector<const MeasuredRun*>>;

std::string describe_values(const RunsByValue& values) {
  std::vector<std::string> parts;
  for (const auto& [value, runs] : values) {
    const bool hash =
        value.size() == 64 && value.find_first_not_of("0123456789abcdef") == std::string::npos;
    const std::string shown = hash ? value.substr(0, 12) : value;
    parts.push_back(
        fmt::format("{} in {}{}", value.empty() ? "none" : shown, runs[0]->label,
                    runs.size() > 1 ? fmt::format(" and {} more", runs.size() - 1) : ""));
  }
  return base::join(parts, "; ");
}

AuditFinding drift_finding(const std::string& scope, Reach reach, const std::string& label,
                           const RunsByValue& values, const AuditOverrides& overrides) {
  AuditFinding finding{scope, fmt::format("{} differs: {}", label, describe_values(values)),
                       "--allow-drift " + base::quote(label),
                       std::ranges::count(overrides.drift, label) > 0};
  if (finding.overridden) return finding;
  if (label == version_label) {
    finding.override_flag = "--allow-version-drift";
    finding.overridden = overrides.version_drift;
  } else if (reach == Reach::backend) {
    const Backend backend = values.begin()->second[0]->record.backend;
    finding.override_flag = "--allow-backend-config-drift " + backend_text(backend);
    finding.overridden = std::ranges::count(overrides.backend_drift, backend) > 0;
  }
  return finding;
}

// What differs between runs that should agree.
void audit_drift(std::vector<AuditFinding>& findings, const std::vector<MeasuredRun>& runs,
                 const AuditOverrides& overrides) {
  using Key = std::pair<Reach, std::string>;
  std::set<Key> keys;
  std::vector<std::map<Key, std::string>> identities(runs.size());
  for (std::size_t at = 0; at < runs.size(); ++at) {
    for (const IdentityItem& item : whole_identity(runs[at])) {
      keys.emplace(item.reach, item.label);
      identities[at][{item.reach, item.label}] += item.value;
    }
  }
  for (const Key& key : keys) {
    // A run that lacks a label differs from one that has it.
    std::map<std::string, RunsByValue> scopes;
    for (std::size_t at = 0; at < runs.size(); ++at) {
      scopes[scope_of(runs[at].record, key.first)][identities[at][key]].push_back(&runs[at]);
    }
    for (const auto& [scope, values] : scopes) {
      if (values.size() < 2) continue;
      findings.push_back(drift_finding(scope, key.first, key.second, values, overrides));
    }
  }
}

using AuditFindings = std::vector<AuditFinding>;

constexpr double least_settle_seconds = 30;
constexpr double least_sample_seconds = 300;

void audit_each_run(AuditFindings& findings, const CampaignSurvey& survey,
                    const AuditOverrides& overrides) {
  for (const MeasuredRun& run : survey.runs) {
    for (const std::string& fault : run.faults) findings.push_back({run.label, fault});
    const RunRecord& record = run.record;
    if (record.settle_seconds < least_settle_seconds ||
        record.sample_seconds < least_sample_seconds) {
      findings.push_back(
          {run.label,
           fmt::format("it settled for {:g} s and was sampled every {:g} s; the floors are {:g} s "
                       "and {:g} s",
                       record.settle_seconds, record.sample_seconds, least_settle_seconds,
                       least_sample_seconds),
           "--allow-short-timings", overrides.short_timings});
    }
    if (overrides.require_series && !run.load.series_fault.empty()) {
      findings.push_back({run.label, run.load.series_fault});
    }
  }
  for (const SetAsideRun& run : survey.set_aside) {
    if (run.kind != "replaced" || survey.one_run) {
      findings.push_back({run.label, run.kind + ": " + run.reason});
    }
  }
  for (const std::string& label : survey.unknown_folders) {
    findings.push_back({label, "it holds a record, but no back end has that name"});
  }
}

struct VenueRuns {
  std::map<int, std::set<Backend>> blocks;  ///< the cells that are filled, well or badly
  std::set<Backend> declared;
  std::vector<std::pair<std::string, const RunRecord*>> records;
};

VenueRuns runs_at(const CampaignSurvey& survey, const std::string& venue) {
  VenueRuns found;
  for (const MeasuredRun& run : survey.runs) {
    if (run.record.venue != venue) continue;
    found.blocks[run.record.replicate].insert(run.record.backend);
    found.declared.insert(run.record.declared.begin(), run.record.declared.end());
    found.records.emplace_back(run.label, &run.record);
  }
  for (const SetAsideRun& run : survey.set_aside) {
    if (run.venue != venue) continue;
    auto& block = found.blocks[run.replicate];
    if (run.kind != "replaced") block.insert(run.backend);
    if (!run.record) continue;
    found.declared.insert(run.record->declared.begin(), run.record->declared.end());
    found.records.emplace_back(run.label, &*run.record);
  }
  return found;
}

// WfTune's records declare none: it has five for Nextflow and two for Snakemake.
std::set<Backend> needed_backends(const VenueRuns& found, const RunSelection& selection) {
  if (!selection.backends.empty()) return {selection.backends.begin(), selection.backends.end()};
  if (!found.declared.empty() || found.records.empty()) return found.declared;
  if (found.records[0].second->manager == Manager::snakemake) {
    return {Backend::native, Backend::jobarray};
  }
  return {Backend::native, Backend::jobarray, Backend::hyperqueue, Backend::flux, Backend::local};
}

std::string backends_lacking(const std::set<Backend>& wanted, const std::set<Backend>& present) {
  std::vector<std::string> names;
  for (const Backend backend : wanted) {
    if (!present.contains(backend)) names.push_back(backend_text(backend));
  }
  return base::join(names, ", ");
}

void audit_blocks(AuditFindings& findings, const std::string& venue, const VenueRuns& found,
                  const RunSelection& selection) {
  const std::set<Backend> needed = needed_backends(found, selection);
  if (const auto left_out = backends_lacking(found.declared, needed); !left_out.empty()) {
    findings.push_back({venue, "declared, but left out: " + left_out, "--backends", true});
  }
  int last = 0;
  const auto require_through = [&](int replicate) {
    if (replicate <= last) return;
    findings.push_back({venue, replicate == last + 1 ? fmt::format("block {} has no run", replicate)
                                                     : fmt::format("blocks {} to {} have no run",
                                                                   last + 1, replicate)});
  };
  for (const auto& [replicate, present] : found.blocks) {
    require_through(replicate - 1);
    last = replicate;
    if (present.empty() && needed.empty()) findings.push_back({venue, "every run was replaced"});
    if (const auto missing = backends_lacking(needed, present); !missing.empty()) {
      findings.push_back(
          {fmt::format("{}/rep{}", venue, replicate), "it has no run of " + missing});
    }
  }
  require_through(selection.through_replicate.value_or(1));
}

// A failed or replaced run loads the controller as much as any other.
void audit_windows(AuditFindings& findings, VenueRuns found) {
  std::erase_if(found.records, [](const auto& run) { return run.second->times.before <= 0; });
  std::ranges::sort(found.records, {}, [](const auto& run) { return run.second->times.before; });
  const std::pair<std::string, const RunRecord*>* latest = nullptr;
  for (const auto& run : found.records) {
    const Instants& times = run.second->times;
    if (latest != nullptr && times.before < latest->second->times.closed) {
      findings.push_back(
          {run.first, fmt::format("its window opened {:.1f} s before {} was closed",
                                  latest->second->times.closed - times.before, latest->first)});
    }
    if (latest == nullptr || times.closed > latest->second->times.closed) latest = &run;
  }
}

}  // namespace

bool CampaignAudit::passes() const {
  return std::ranges::all_of(findings, &AuditFinding::overridden);
}

CampaignAudit audit_campaign(const CampaignSurvey& survey, const AuditOverrides& overrides) {
  AuditFindings findings;
  audit_each_run(findings, survey, overrides);
  if (survey.one_run) {
    if (survey.runs.empty() && findings.empty()) findings.push_back({"run", "it is not selected"});
    return {findings};
  }
  for (const std::string& venue : survey.venues) {
    const VenueRuns found = runs_at(survey, venue);
    audit_blocks(findings, venue, found, survey.selection);
    audit_windows(findings, found);
  }
  audit_drift(findings, survey.runs, overrides);
  return {findings};
}

}  // namespace assay::workflow

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"
#include "workflow/analysis/audit.hpp"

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

}  // namespace

std::vector<AuditFinding> find_drift(const std::vector<MeasuredRun>& runs,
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
  std::vector<AuditFinding> findings;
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
  return findings;
}

}  // namespace assay::workflow

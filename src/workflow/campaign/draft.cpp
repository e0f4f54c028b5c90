#include "workflow/campaign/draft.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/toml.hpp"
#include "workflow/campaign/campaign.hpp"

namespace assay::workflow {
namespace {

const std::string wftune_prefix = "WMSbench_";

std::string draft_literal(const std::string& text) {
  return base::toml_string(text, text.find('\\') != std::string::npos);
}

}  // namespace

std::vector<std::string> CampaignDraft::words(const std::string& name) {
  const auto found = settings_.find(wftune_prefix + name);
  if (found == settings_.end()) return {};
  used_.insert(found->first);
  const ShellSetting& setting = found->second;
  const std::string all = base::join(setting.words, " ");
  const bool unfilled = all.find("FILL_IN") != std::string::npos || all.starts_with("/absolute/");
  if (setting.doubt.empty() && !unfilled) {
    return all.empty() ? std::vector<std::string>() : setting.words;
  }
  to_do(base::printable(fmt::format("{}: {} {}, and is left out", setting.origin, found->first,
                                    unfilled ? "was never filled in" : setting.doubt)));
  return {};
}

std::string CampaignDraft::text(const std::string& name) {
  const auto all = words(name);
  return all.empty() ? "" : all[0];
}

void CampaignDraft::set(const std::string& key, const std::string& value) {
  const auto number = base::to_number<std::int64_t>(value);
  const bool is_number = number && std::to_string(*number) == value;
  body_ += key + " = " + (is_number ? value : draft_literal(value)) + "\n";
}

void CampaignDraft::set(const std::string& key, const std::vector<std::string>& values) {
  if (values.empty()) return;
  std::vector<std::string> literals(values.size());
  std::ranges::transform(values, literals.begin(), draft_literal);
  body_ += key + " = [" + base::join(literals, ", ") + "]\n";
}

void CampaignDraft::copy(const std::string& key, const std::string& name, const std::string& unit) {
  if (const std::string value = text(name); !value.empty()) set(key, value + unit);
}

void CampaignDraft::to_do(const std::string& item) {
  if (std::ranges::count(open_, item) == 0) open_.push_back(item);
}

std::vector<std::string> CampaignDraft::unused() const {
  std::vector<std::string> names;
  for (const auto& [name, setting] : settings_) {
    if (name.starts_with(wftune_prefix) && !used_.contains(name) &&
        !base::join(setting.words, "").empty()) {
      names.push_back(name);
    }
  }
  return names;
}

std::string CampaignDraft::toml() const {
  std::string text = fmt::format("schema = \"{}\"\n", campaign_schema);
  if (!open_.empty()) {
    text += "\n# No step takes this file until the list is deleted.\nto-do = [\n";
    for (const std::string& item : open_) text += "  " + draft_literal(item) + ",\n";
    text += "]\n\n";
  }
  text += body_;
  if (!unused().empty()) text += "\n# Not carried over:\n";
  for (const std::string& name : unused()) text += "#   " + name + "\n";
  return text;
}

}  // namespace assay::workflow

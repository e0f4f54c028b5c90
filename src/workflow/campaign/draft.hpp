#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workflow/campaign/shell_file.hpp"

namespace assay::workflow {

/// A campaign's file in the making, from WfTune's variables. Their names lack `WMSbench_` here.
class CampaignDraft {
 public:
  explicit CampaignDraft(ShellSettings settings) : settings_(std::move(settings)) {}

  /// Nothing for one that is unset or empty, or that cannot be told, which becomes a thing to do.
  std::vector<std::string> words(const std::string& name);
  std::string text(const std::string& name);

  void table(const std::string& title) { body_ += "\n[" + title + "]\n"; }
  void set(const std::string& key, const std::string& value);
  void set(const std::string& key, const std::vector<std::string>& values);
  /// Leaves the key out if the variable gives nothing.
  void copy(const std::string& key, const std::string& name, const std::string& unit = "");
  void to_do(const std::string& item);

  const std::vector<std::string>& open_items() const { return open_; }
  /// The variables with a value that nothing asked for.
  std::vector<std::string> unused() const;
  std::string toml() const;

 private:
  ShellSettings settings_;
  std::set<std::string> used_;
  std::vector<std::string> open_;
  std::string body_;
};

}  // namespace assay::workflow

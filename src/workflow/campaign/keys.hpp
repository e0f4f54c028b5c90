#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/toml.hpp"

namespace assay::workflow {

/// One table of a campaign's file. It notes which keys were asked for, so the rest are unknown.
class CampaignKeys {
 public:
  /// `title` is empty for the top, or like "timing". `_` may stand for `-` in a key.
  CampaignKeys(const base::TomlNode* table, std::string file, std::string title);

  std::optional<base::Value> find(const std::string& key);
  /// Empty if the key is absent.
  base::Value optional(const std::string& key) { return find(key).value_or(base::Value{}); }
  /// Empty too if it is absent, until `finish` says so: a misspelt key is the better message.
  std::optional<base::Value> required(const std::string& key);
  std::vector<base::Value> list(const std::string& key);
  bool has(const std::string& key) const { return nodes_.contains(key); }
  CampaignKeys table(const std::string& key);

  std::vector<std::string> unasked() const;
  /// Refuses an unknown key, and then a missing one.
  void finish() const;

 private:
  const base::TomlNode* ask(const std::string& key);
  std::string dotted(const std::string& key) const;
  std::string origin(const std::string& key, const base::TomlNode& node) const;
  base::Value value_of(const std::string& key, const base::TomlNode& node) const;

  std::string file_;
  std::string title_;
  std::map<std::string, const base::TomlNode*> nodes_;
  std::vector<std::string> asked_;
  std::vector<std::string> missing_;
};

}  // namespace assay::workflow

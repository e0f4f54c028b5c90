#include "workflow/campaign/keys.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"

namespace assay::workflow {

CampaignKeys::CampaignKeys(const base::TomlNode* table, std::string file, std::string title)
    : file_(std::move(file)), title_(std::move(title)) {
  if (table == nullptr) return;
  for (const base::TomlNode& node : table->items) {
    std::string key = node.key;
    std::ranges::replace(key, '_', '-');
    if (!nodes_.emplace(key, &node).second) {
      throw base::usage_error(origin(key, node) + " is set twice", "keep one of the two");
    }
  }
}

std::string CampaignKeys::dotted(const std::string& key) const {
  return title_.empty() ? key : title_ + "." + key;
}

std::string CampaignKeys::origin(const std::string& key, const base::TomlNode& node) const {
  return fmt::format("{}:{}: {}", file_, node.position.first, dotted(key));
}

const base::TomlNode* CampaignKeys::ask(const std::string& key) {
  asked_.push_back(key);
  return has(key) ? nodes_.at(key) : nullptr;
}

base::Value CampaignKeys::value_of(const std::string& key, const base::TomlNode& node) const {
  if (node.is_single() && node.kind != base::TomlNode::Kind::fraction)
    return {node.text, origin(key, node)};
  throw base::usage_error(origin(key, node) + " must be one text, whole number or truth value",
                          "write it in quotes");
}

std::optional<base::Value> CampaignKeys::find(const std::string& key) {
  const base::TomlNode* node = ask(key);
  return node == nullptr ? std::nullopt : std::optional(value_of(key, *node));
}

std::optional<base::Value> CampaignKeys::required(const std::string& key) {
  auto value = find(key);
  if (value && !value->text.empty()) return value;
  missing_.push_back(key);
  return std::nullopt;
}

std::vector<base::Value> CampaignKeys::list(const std::string& key) {
  const base::TomlNode* node = ask(key);
  if (node == nullptr) return {};
  if (node->kind != base::TomlNode::Kind::list) {
    throw base::usage_error(origin(key, *node) + " is not a list",
                            fmt::format(R"(write {} = ["one", "two"])", key));
  }
  std::vector<base::Value> values;
  values.reserve(node->items.size());
  for (const base::TomlNode& item : node->items) values.push_back(value_of(key, item));
  return values;
}

CampaignKeys CampaignKeys::table(const std::string& key) {
  const base::TomlNode* node = ask(key);
  if (node != nullptr && node->kind != base::TomlNode::Kind::table) {
    throw base::usage_error(origin(key, *node) + " is not a table",
                            "start it with the line [" + dotted(key) + "]");
  }
  return {node, file_, dotted(key)};
}

std::vector<std::string> CampaignKeys::unasked() const {
  std::vector<std::string> keys;
  for (const auto& [key, node] : nodes_) {
    if (std::ranges::count(asked_, key) == 0) keys.push_back(key);
  }
  return keys;
}

void CampaignKeys::finish() const {
  if (const auto unknown = unasked(); !unknown.empty()) {
    const auto guess = base::nearest(unknown[0], asked_);
    throw base::usage_error(
        origin(unknown[0], *nodes_.at(unknown[0])) + " is an unknown key",
        guess ? "did you mean " + *guess + "?" : "the keys here are: " + base::join(asked_, ", "));
  }
  if (missing_.empty()) return;
  throw base::usage_error(
      fmt::format("{}: {} is missing", file_, dotted(missing_[0])),
      fmt::format("set {} {}; see docs/campaigns.md", base::join(missing_, ", "),
                  title_.empty() ? "above the first table" : "under [" + title_ + "]"));
}

}  // namespace assay::workflow

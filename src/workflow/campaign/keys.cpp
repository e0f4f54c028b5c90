#include "workflow/campaign/keys.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"

namespace assay::workflow {

CampaignKeys::CampaignKeys(const toml::table* table, std::string file, std::string title)
    : file_(std::move(file)), title_(std::move(title)) {
  if (table == nullptr) return;
  for (const auto& [spelling, node] : *table) {
    std::string key(spelling.str());
    std::ranges::replace(key, '_', '-');
    if (!nodes_.emplace(key, &node).second) {
      throw base::usage_error(origin(key, node) + " is set twice", "keep one of the two");
    }
  }
}

std::string CampaignKeys::dotted(const std::string& key) const {
  return title_.empty() ? key : title_ + "." + key;
}

std::string CampaignKeys::origin(const std::string& key, const toml::node& node) const {
  return fmt::format("{}:{}: {}", file_, node.source().begin.line, dotted(key));
}

const toml::node* CampaignKeys::ask(const std::string& key) {
  asked_.push_back(key);
  return has(key) ? nodes_.at(key) : nullptr;
}

base::Value CampaignKeys::value_of(const std::string& key, const toml::node& node) const {
  base::Value value{"", origin(key, node)};
  if (node.is_integer()) {
    value.text = std::to_string(node.as_integer()->get());
  } else if (node.is_boolean()) {
    value.text = node.as_boolean()->get() ? "true" : "false";
  } else if (node.is_string() && node.as_string()->get().find('\0') == std::string::npos) {
    value.text = node.as_string()->get();
  } else {
    throw base::usage_error(value.origin + " must be one text, whole number or truth value",
                            "write it in quotes");
  }
  return value;
}

std::optional<base::Value> CampaignKeys::find(const std::string& key) {
  const toml::node* node = ask(key);
  return node == nullptr ? std::nullopt : std::optional(value_of(key, *node));
}

std::optional<base::Value> CampaignKeys::required(const std::string& key) {
  auto value = find(key);
  if (value && !value->text.empty()) return value;
  missing_.push_back(key);
  return std::nullopt;
}

std::vector<base::Value> CampaignKeys::list(const std::string& key) {
  const toml::node* node = ask(key);
  if (node == nullptr) return {};
  if (!node->is_array()) {
    throw base::usage_error(origin(key, *node) + " is not a list",
                            fmt::format(R"(write {} = ["one", "two"])", key));
  }
  std::vector<base::Value> values;
  for (const toml::node& item : *node->as_array()) values.push_back(value_of(key, item));
  return values;
}

CampaignKeys CampaignKeys::table(const std::string& key) {
  const toml::node* node = ask(key);
  if (node != nullptr && !node->is_table()) {
    throw base::usage_error(origin(key, *node) + " is not a table",
                            "start it with the line [" + dotted(key) + "]");
  }
  return {node == nullptr ? nullptr : node->as_table(), file_, dotted(key)};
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

#include "apps/catalogue/shape.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/expression.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

std::set<std::string> names_in_node(const base::TomlNode& node, Holds holds) {
  if (node.kind != base::TomlNode::Kind::text || holds == Holds::text) return {};
  return holds == Holds::expression ? base::names_in_expression(node.text, node.origin)
                                    : base::names_in_template(node.text, node.origin);
}

void check_one_value(const base::TomlNode& node, const Key& key) {
  using Kind = base::TomlNode::Kind;
  if (key.holds == Holds::table) {
    if (node.kind == Kind::table) return check_shape(node, key.members);
    throw node.wrong("is not a table", fmt::format("start it with the line {}[{}]{}",
                                                   key.many == Many::list ? "[" : "", key.name,
                                                   key.many == Many::list ? "]" : ""));
  }
  if (node.kind == Kind::table || node.kind == Kind::list) {
    throw node.wrong("must be one value", "write one text or number; quote a key that has a dot");
  }
  if (key.holds == Holds::flag) {
    if (node.kind == Kind::truth) return;
    throw node.wrong("must be true or false", "write one of them, without quotes");
  }
  // 1.10 would reach the program as 1.1.
  if (node.kind == Kind::truth || (node.kind == Kind::fraction && key.holds != Holds::number)) {
    throw node.wrong("is neither text nor an integer", key.holds == Holds::expression
                                                           ? "expressions hold only integers"
                                                           : "put it in quotes");
  }
  if (!key.choices.empty()) node.value().index_in(key.choices);
  names_in_node(node, key.holds);
  if (key.holds == Holds::pattern && node.text.find("{{") == std::string::npos) {
    check_pattern(node.text, node.origin);
  }
}

void check_member(const base::TomlNode& node, const Key& key) {
  if (key.many == Many::named && node.kind != base::TomlNode::Kind::table) {
    throw node.wrong("is not a table", fmt::format("start it with the line [{}]", key.name));
  }
  if (key.many == Many::list && key.holds == Holds::table &&
      node.kind != base::TomlNode::Kind::list) {
    throw node.wrong("is not a list of tables",
                     fmt::format("start each with the line [[{}]]", key.name));
  }
  if (key.many == Many::one ||
      (key.many == Many::list && node.kind != base::TomlNode::Kind::list)) {
    return check_one_value(node, key);
  }
  for (const base::TomlNode& item : node.items) check_one_value(item, key);
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string>& known,
                       std::string_view lead) {
  if (const auto guess = base::nearest(word, known)) return "did you mean " + *guess + "?";
  return fmt::format("{} {}", lead, known.empty() ? "none" : base::join(known, ", "));
}

void check_shape(const base::TomlNode& table, const std::vector<Key>& keys) {
  for (const base::TomlNode& member : table.items) {
    const auto key = std::ranges::find(keys, member.key, &Key::name);
    if (key != keys.end()) {
      check_member(member, *key);
      continue;
    }
    std::vector<std::string> known;
    known.reserve(keys.size());
    for (const Key& other : keys) known.emplace_back(other.name);
    throw member.wrong("unknown key",
                       suggestion(member.key, known,
                                  "a key belongs to the last [table] above it; the keys here are"));
  }
}

void collect_uses(const base::TomlNode& table, const std::vector<Key>& keys, Uses& uses) {
  for (const Key& key : keys) {
    const base::TomlNode* member = table.find(key.name);
    if (member == nullptr) continue;
    const auto collect = [&](const base::TomlNode& node) {
      if (key.holds == Holds::table) collect_uses(node, key.members, uses);
      for (const std::string& name : names_in_node(node, key.holds))
        uses.emplace(name, node.origin);
    };
    if (key.many == Many::named || member->kind == base::TomlNode::Kind::list) {
      std::ranges::for_each(member->items, collect);
    } else {
      collect(*member);
    }
  }
}

int check_pattern(const std::string& pattern, const std::string& origin) {
  const RE2 compiled(pattern, RE2::Quiet);
  if (compiled.ok() && !pattern.empty()) return compiled.NumberOfCapturingGroups();
  throw base::usage_error(
      fmt::format("{}: is not a pattern: {}", origin, pattern.empty() ? "empty" : compiled.error()),
      "write an RE2 expression, in 'single quotes'");
}

}  // namespace assay::apps

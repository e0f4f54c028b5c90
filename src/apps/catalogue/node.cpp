#include "apps/catalogue/node.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/nesting.hpp"

namespace assay::apps {
namespace {

constexpr int deepest_node = 8;

Node node_of(const toml::node& source, const std::string& file, const std::string& path,
             int depth) {
  Node node;
  node.origin =
      path.empty() ? file : fmt::format("{}:{}: {}", file, source.source().begin.line, path);
  if (depth > deepest_node) throw node.wrong("is nested too deeply", "no key of an app is so deep");
  if (const auto* table = source.as_table()) {
    for (const auto& [key, member] : *table) {
      const std::string name(key.str());
      node.items.push_back(
          node_of(member, file, path.empty() ? name : path + "." + name, depth + 1));
      node.items.back().key = name;
    }
  } else if (const auto* list = source.as_array()) {
    node.kind = Node::Kind::list;
    for (const toml::node& item : *list) node.items.push_back(node_of(item, file, path, depth + 1));
  } else if (const auto* text = source.as_string()) {
    node.kind = Node::Kind::text;
    node.text = text->get();
  } else if (const auto* integer = source.as_integer()) {
    node.kind = Node::Kind::integer;
    node.text = std::to_string(integer->get());
  } else if (const auto* fraction = source.as_floating_point()) {
    node.kind = Node::Kind::fraction;
    node.text = fmt::format("{}", fraction->get());
  } else if (const auto* truth = source.as_boolean()) {
    node.kind = Node::Kind::truth;
    node.text = truth->get() ? "true" : "false";
  } else {
    throw node.wrong("is a date or a time", "put it in quotes");
  }
  if ((node.text + path).find('\0') != std::string::npos) {
    throw base::usage_error(
        fmt::format("{}:{}: holds a NUL character", file, source.source().begin.line), "remove it");
  }
  return node;
}

}  // namespace

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Node::key);
  return found == items.end() ? nullptr : &*found;
}

std::string Node::text_at(std::string_view name) const {
  const Node* member = find(name);
  return member != nullptr ? member->text : "";
}

base::Error Node::wrong(const std::string& cause, std::string fix) const {
  return base::usage_error(origin + ": " + cause, std::move(fix));
}

Node parse_nodes(std::string_view toml, const std::string& file) {
  try {
    return node_of(toml::parse(base::require_shallow(toml, file)), file, "", 0);
  } catch (const toml::parse_error& error) {
    const bool escape = error.description().find("escape") != std::string_view::npos;
    throw base::usage_error(
        fmt::format("{}:{}:{}: {}", file, error.source().begin.line, error.source().begin.column,
                    error.description()),
        escape ? "put a pattern in 'single quotes', where \\ is an ordinary character"
               : "correct the TOML; texts and expressions need quotes");
  }
}

void merge_over(Node& under, const Node& over) {
  for (const Node& member : over.items) {
    const auto old = std::ranges::find(under.items, member.key, &Node::key);
    if (old == under.items.end()) {
      under.items.push_back(member);
    } else if (member.kind == Node::Kind::table) {
      merge_over(*old, member);
    } else if (!old->items.empty() && old->items[0].kind == Node::Kind::table) {
      old->items.insert(old->items.end(), member.items.begin(), member.items.end());
    } else {
      *old = member;
    }
  }
}

}  // namespace assay::apps

#include "base/toml.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/nesting.hpp"

namespace assay::base {
namespace {

// Every item of a list repeats it.
constexpr std::size_t longest_path = 100;

TomlNode node_of(const toml::node& source, const std::string& file, const std::string& path,
                 int levels_left) {
  TomlNode node;
  node.origin =
      path.empty() ? file : fmt::format("{}:{}: {}", file, source.source().begin.line, path);
  node.position = {source.source().begin.line, source.source().begin.column};
  if (levels_left < 0) throw node.wrong("is nested too deeply", "no key of such a file is so deep");
  if (const auto* table = source.as_table()) {
    for (const auto& [key, member] : *table) {
      const std::string name(key.str());
      node.items.push_back(
          node_of(member, file, (path.empty() ? name : path + "." + name).substr(0, longest_path),
                  levels_left - 1));
      node.items.back().key = name;
    }
  } else if (const auto* list = source.as_array()) {
    node.kind = TomlNode::Kind::list;
    for (const toml::node& item : *list)
      node.items.push_back(node_of(item, file, path, levels_left - 1));
  } else if (const auto* text = source.as_string()) {
    node.kind = TomlNode::Kind::text;
    node.text = text->get();
  } else if (const auto* integer = source.as_integer()) {
    node.kind = TomlNode::Kind::integer;
    node.text = std::to_string(integer->get());
  } else if (const auto* fraction = source.as_floating_point()) {
    node.kind = TomlNode::Kind::fraction;
    node.text = fmt::format("{}", fraction->get());
  } else if (const auto* truth = source.as_boolean()) {
    node.kind = TomlNode::Kind::truth;
    node.text = truth->get() ? "true" : "false";
  } else {
    throw node.wrong("is a date or a time", "put it in quotes");
  }
  if ((node.text + path).find('\0') != std::string::npos) {
    throw usage_error(fmt::format("{}:{}: holds a NUL character", file, source.source().begin.line),
                      "remove it");
  }
  return node;
}

}  // namespace

const TomlNode* TomlNode::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &TomlNode::key);
  return found == items.end() ? nullptr : &*found;
}

std::string TomlNode::text_at(std::string_view name) const {
  const TomlNode* member = find(name);
  return member != nullptr ? member->text : "";
}

Error TomlNode::wrong(const std::string& cause, std::string fix) const {
  return usage_error(origin + ": " + cause, std::move(fix));
}

TomlNode parse_toml(std::string_view toml, const std::string& file, int deepest) {
  try {
    return node_of(toml::parse(require_shallow(toml, file)), file, "", deepest);
  } catch (const toml::parse_error& error) {
    const bool escape = error.description().find("escape") != std::string_view::npos;
    throw usage_error(
        fmt::format("{}:{}:{}: {}", file, error.source().begin.line, error.source().begin.column,
                    error.description()),
        escape ? "put a pattern in 'single quotes', where \\ is an ordinary character"
               : "correct the TOML; texts, durations, percentages and expressions need quotes");
  }
}

void merge_over(TomlNode& under, const TomlNode& over) {
  for (const TomlNode& member : over.items) {
    const auto old = std::ranges::find(under.items, member.key, &TomlNode::key);
    if (old == under.items.end()) {
      under.items.push_back(member);
    } else if (member.kind == TomlNode::Kind::table) {
      merge_over(*old, member);
    } else if (!old->items.empty() && old->items[0].kind == TomlNode::Kind::table) {
      old->items.insert(old->items.end(), member.items.begin(), member.items.end());
    } else {
      *old = member;
    }
  }
}

std::string toml_string(const std::string& text, bool single_quotes) {
  // toml++ would put even a newline between single quotes, where nothing can read it.
  const auto needs_escape = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  toml::format_flags flags = toml::format_flags::allow_unicode_strings;
  if (single_quotes && std::ranges::none_of(text, needs_escape))
    flags |= toml::format_flags::allow_literal_strings;
  std::ostringstream literal;
  literal << toml::toml_formatter(toml::value(text), flags);
  return literal.str();
}

}  // namespace assay::base

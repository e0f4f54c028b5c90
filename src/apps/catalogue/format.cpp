#include "apps/catalogue/format.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/catalogue/parts.hpp"
#include "base/expression.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

std::vector<Key> keys_joined(std::vector<Key> first, const std::vector<Key>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Key choice_key(std::string_view name, std::span<const std::string_view> choices) {
  return {name, Holds::text, Many::one, {}, choices};
}

Key items_key(std::string_view name, std::vector<Key> members) {
  members.push_back({"when", Holds::expression});
  return {name, Holds::table, Many::list, std::move(members)};
}

std::vector<Key> source_keys() {
  return {{"pattern", Holds::pattern}, {"file"}, choice_key("pick", pick_words)};
}

// What the entry and its modes may both hold, but for [merit].
std::vector<Key> problem_keys() {
  using enum Holds;
  return {{"program"},
          {"arguments", filled, Many::list},
          {"checked", text, Many::list},
          {"size", text},
          {"shown"},
          {"work", expression},
          {"set", filled, Many::named},
          {"let", expression, Many::named},
          {"env", filled, Many::named},
          {"decks", filled, Many::named},
          {"links", filled, Many::named},
          {"batch", table, Many::one, batch_keys()},
          {"grid",
           table,
           Many::one,
           {{"dimensions", expression},
            {"cells", expression, Many::list},
            {"must-divide", expression, Many::list},
            {"min-cells", expression},
            {"power-of-two", flag},
            {"max-aspect", number}}},
          items_key("before", {{"program"}, {"arguments", filled, Many::list}}),
          items_key("constraint", {{"why"},
                                   {"warn", flag},
                                   {"value", expression},
                                   {"at-most", expression},
                                   {"at-least", expression},
                                   {"equals", expression},
                                   {"multiple-of", expression},
                                   {"one-of", filled, Many::list},
                                   {"script", filled, Many::list}}),
          items_key("check", keys_joined(source_keys(), {{"name"},
                                                         choice_key("kind", check_kind_words),
                                                         {"proves", flag},
                                                         {"unless", pattern},
                                                         {"at-least", number},
                                                         {"at-most", number},
                                                         {"values", number, Many::list},
                                                         {"relative", number},
                                                         {"absolute", number},
                                                         {"command", filled, Many::list}})),
          items_key("excuse", {{"status", expression}, {"pattern", pattern}})};
}

using KeyNames = std::initializer_list<std::string_view>;

std::span<const base::TomlNode> members_of(const base::TomlNode& table, std::string_view key) {
  const base::TomlNode* member = table.find(key);
  return member != nullptr ? member->items : std::span<const base::TomlNode>();
}

void need_one_of(const base::TomlNode& table, KeyNames keys) {
  if (std::ranges::any_of(keys, [&](auto key) { return table.find(key) != nullptr; })) return;
  throw table.wrong(fmt::format("has no {}", fmt::join(keys.begin(), keys.end(), " or ")),
                    "add it");
}

void refuse_keys(const base::TomlNode& table, KeyNames keys, const std::string& where) {
  for (const std::string_view key : keys) {
    if (const base::TomlNode* member = table.find(key))
      throw member->wrong("has no use " + where, "remove it");
  }
}

void check_constraint_keys(const base::TomlNode& item) {
  need_one_of(item, {"why"});
  need_one_of(item, {"value", "script"});
  const KeyNames limits{"at-most", "at-least", "equals", "multiple-of", "one-of"};
  if (item.find("script") == nullptr) return need_one_of(item, limits);
  refuse_keys(item, limits, "beside a script");
  refuse_keys(item, {"value"}, "beside a script");
}

void check_check_keys(const base::TomlNode& item) {
  need_one_of(item, {"name"});
  need_one_of(item, {"kind"});
  const std::string kind = item.text_at("kind");
  const std::string where = "in a check of kind " + kind;
  if (kind == "script") {
    need_one_of(item, {"command"});
    refuse_keys(item, {"pattern", "pick"}, where);
  } else {
    need_one_of(item, {"pattern"});
    refuse_keys(item, {"command"}, where);
  }
  if (kind == "bound") need_one_of(item, {"at-least", "at-most"});
  if (kind != "bound") refuse_keys(item, {"at-least", "at-most"}, where);
  if (kind == "reference") need_one_of(item, {"values"});
  if (kind != "reference") refuse_keys(item, {"values"}, where);
  if (kind != "reference" && kind != "agrees" && kind != "conserved") {
    refuse_keys(item, {"relative", "absolute"}, where);
  }
}

void check_names(const App& app, const ModeRules& rules) {
  std::vector<std::string> known{"ranks", "gpus", "gpu_aware", "exe", "exe_dir", "entry_dir"};
  if (rules.table.find("size") != nullptr) {
    known.emplace_back("size");
    known.insert(known.end(), size_axes.begin(), size_axes.end());
  }
  if (rules.table.find("grid") != nullptr) {
    known.insert(known.end(), grid_axes.begin(), grid_axes.end());
  }
  for (const auto& [name, value] : rank_names(app.type)) known.push_back(name);
  for (const std::string_view key : {"set", "let"}) {
    for (const base::TomlNode& member : members_of(rules.table, key)) {
      if (!base::is_name(member.key))
        throw member.wrong("is not a name", "use letters, digits and _");
      if (std::ranges::count(known, member.key) > 0) {
        throw member.wrong("has a meaning already", "choose another name");
      }
      known.push_back(member.key);
    }
  }
  for (const auto& [name, origin] : rules.uses) {
    if (std::ranges::count(known, name) > 0) continue;
    std::string fix = suggestion(name, known, "define it under [set] or [let]; the names here are");
    if (name == "size" || std::ranges::count(size_axes, name) > 0) fix = "give each mode a size";
    if (std::ranges::count(grid_axes, name) > 0) fix = "add a [grid]";
    throw base::usage_error(fmt::format("{}: unknown name '{}'", origin, name), fix);
  }
}

}  // namespace

const std::vector<Key>& mode_keys() {
  static const std::vector<Key> keys =
      keys_joined(problem_keys(), {{"merit", Holds::table, Many::one, source_keys()}});
  return keys;
}

const std::vector<Key>& entry_keys() {
  using enum Holds;
  static const std::vector<Key> keys = keys_joined(
      {{"schema", text},
       {"title", text},
       {"notes", text, Many::list},
       choice_key("type", type_names),
       {"validated-ranks", text},
       choice_key("gpu-binding", gpu_binding_names),
       choice_key("gpu-aware", gpu_aware_names),
       {"block-order", flag},
       {"merit", table, Many::one,
        keys_joined(source_keys(),
                    {{"name", text}, {"unit", text}, choice_key("kind", merit_kind_names)})},
       {"smoke", table, Many::one, mode_keys()},
       {"strong", table, Many::one, mode_keys()},
       {"weak", table, Many::one, mode_keys()}},
      problem_keys());
  return keys;
}

void check_mode(const App& app, Mode mode, const ModeRules& rules) {
  const base::TomlNode& table = rules.table;
  need_one_of(table, {"program"});
  if (mode == Mode::weak) need_one_of(table, {"work"});
  if (app.type == Type::sharded) need_one_of(table, {"batch"});
  if (!app.runs_apart()) refuse_keys(table, {"batch"}, "but for shards and replicas");
  if (const base::TomlNode* merit = table.find("merit");
      merit != nullptr && !merit->find("pattern")) {
    if (app.merit.kind != MeritKind::time) need_one_of(*merit, {"pattern"});
    refuse_keys(*merit, {"file", "pick"}, "without a pattern");
  }
  for (const base::TomlNode& item : members_of(table, "constraint")) check_constraint_keys(item);
  for (const base::TomlNode& item : members_of(table, "check")) check_check_keys(item);
  for (const base::TomlNode& item : members_of(table, "excuse")) {
    need_one_of(item, {"status"});
    need_one_of(item, {"pattern"});
  }
  for (const base::TomlNode& item : members_of(table, "env")) {
    if (!base::is_name(item.key))
      throw item.wrong("is not a variable", "use letters, digits and _");
  }
  check_names(app, rules);
}

}  // namespace assay::apps

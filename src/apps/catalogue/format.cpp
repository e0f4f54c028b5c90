#include "apps/catalogue/format.hpp"

#include "apps/catalogue/batch_table.hpp"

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

}  // namespace assay::apps

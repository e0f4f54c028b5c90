#include "base/settings.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"

namespace assay::base {

Error Value::wrong(const std::string& cause, std::string fix) const {
  return usage_error(fmt::format("{}: '{}' {}", origin, text, cause), std::move(fix));
}

bool Value::boolean() const {
  const std::string word = lower_case(text);
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  throw wrong("is neither true nor false", "write true or false");
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
  const auto number = to_number<std::int64_t>(trim(text));
  if (!number || *number < least || *number > most) {
    throw wrong(number ? "is out of range" : "is not a whole number",
                fmt::format("give a whole number from {} to {}", least, most));
  }
  return *number;
}

double Value::positive_number() const {
  const auto number = to_number<double>(trim(text));
  if (!number || !std::isfinite(*number) || *number <= 0) {
    throw wrong("is not a number above zero", "write it like 8 or 0.5");
  }
  return *number;
}

double Value::percentage() const {
  const auto fraction = parse_percentage(text);
  if (!fraction) throw wrong("is not a percentage", "write it with its unit, such as 2% or 0.5%");
  if (*fraction <= 0 || *fraction >= 1) throw wrong("is out of range", "keep between 0% and 100%");
  return *fraction;
}

Seconds Value::duration() const {
  const auto seconds = parse_duration(text);
  if (!seconds || seconds->count() <= 0) {
    throw wrong("is not a duration above zero",
                "write it with its unit, such as 500ms, 90s, 10m or 2h; the limit is 100 years");
  }
  return *seconds;
}

std::vector<Value> Value::items() const {
  std::vector<Value> values;
  for (const std::string_view item : split(text, ',')) {
    values.push_back({std::string(trim(item)), origin});
  }
  return values;
}

std::size_t Value::index_in(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, text);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  const std::vector<std::string> choices(names.begin(), names.end());
  const auto guess = nearest(text, choices);
  throw wrong("is not a choice here", (guess ? "did you mean " + *guess + "? " : std::string()) +
                                          "use one of: " + join(choices, ", "));
}

std::vector<Value> Settings::all(std::string_view name) const {
  for (const Layer& layer : layers) {
    if (const auto found = layer.find(name); found != layer.end()) return found->second;
  }
  return {};
}

std::optional<Value> Settings::find(std::string_view name) const {
  const auto values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

const Option* find_option(const std::vector<OptionGroup>& groups, std::string_view name) {
  for (const OptionGroup& group : groups) {
    const auto found = std::ranges::find(group.options, name, &Option::name);
    if (found != group.options.end()) return &*found;
  }
  return nullptr;
}

std::vector<std::string> option_names(const std::vector<OptionGroup>& groups) {
  std::vector<std::string> names;
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) names.emplace_back(option.name);
  }
  return names;
}

Layer variable_layer(const std::vector<OptionGroup>& groups) {
  Layer layer;
  for (const std::string& option : option_names(groups)) {
    std::string name = "ASSAY_";
    for (const char letter : option) {
      name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
    }
    const std::string text = variable(name).value_or("");
    if (!text.empty()) layer[option] = {{text, name}};
  }
  return layer;
}

Layer default_layer(const std::vector<OptionGroup>& groups) {
  Layer layer;
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) {
      if (option.fallback.empty()) continue;
      const std::string name(option.name);
      layer[name] = {{std::string(option.fallback), "the default --" + name}};
    }
  }
  return layer;
}

}  // namespace assay::base

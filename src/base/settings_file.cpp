#include "base/settings_file.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/decode.hpp"
#include "base/nesting.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

constexpr std::size_t largest_settings_file = std::size_t{4} << 20;

std::string place_of(const toml::node& node, const std::string& file) {
  return fmt::format("{}:{}", file, node.source().begin.line);
}

std::string scalar(const toml::node& node, const std::string& origin) {
  if (const auto* text = node.as_string()) {
    if (text->get().find('\0') == std::string::npos) return text->get();
  }
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw usage_error(origin + " must be one text, number or truth value",
                    "write it in quotes, as you would type it after its flag");
}

std::vector<Value> named_values(const toml::table& table, const std::string& origin) {
  // A table's keys come sorted, but their order in the file has meaning.
  std::map<toml::source_position, Value> in_order;
  for (const auto& [key, node] : table) {
    // 1.10 would reach the program as 1.1.
    if (node.is_floating_point()) {
      throw usage_error(origin + "." + key.data() + " is not text", "put its value in quotes");
    }
    in_order[node.source().begin] = {fmt::format("{}={}", key.str(), scalar(node, origin)), origin};
  }
  std::vector<Value> values;
  values.reserve(in_order.size());
  for (const auto& [position, value] : in_order) values.push_back(value);
  return values;
}

std::vector<Value> values_of(const toml::node& node, Arity arity, const std::string& origin) {
  if (node.is_table() && arity == Arity::named) return named_values(*node.as_table(), origin);
  if (!node.is_array() || arity == Arity::one || arity == Arity::flag) {
    return {{scalar(node, origin), origin}};
  }
  std::vector<std::string> texts;
  for (const toml::node& item : *node.as_array()) texts.push_back(scalar(item, origin));
  if (arity == Arity::commas) texts = {join(texts, ",")};
  std::vector<Value> values;
  values.reserve(texts.size());
  for (std::string& text : texts) values.push_back({std::move(text), origin});
  return values;
}

toml::table parse_toml(std::string_view text, const std::string& origin) {
  try {
    return toml::parse(require_shallow(text, origin), origin);
  } catch (const toml::parse_error& error) {
    const bool escape = error.description().find("escape") != std::string_view::npos;
    throw usage_error(fmt::format("{}:{}:{}: {}", origin, error.source().begin.line,
                                  error.source().begin.column, error.description()),
                      escape ? "put a pattern in 'single quotes', where \\ is an ordinary character"
                             : "correct the TOML; text, durations and percentages need quotes");
  }
}

std::string fix_for_key(const std::string& name, const std::vector<OptionGroup>& options,
                        const FileShape& shape) {
  if (find_option(shape.options, name) != nullptr)
    return fmt::format("move it above the first [[{}]]", shape.section);
  if (find_option(shape.section_options, name) != nullptr)
    return fmt::format("move it under a line [[{}]]", shape.section);
  std::vector<std::string> known = option_names(options);
  if (!shape.section.empty()) known.emplace_back(shape.section);
  const auto guess = nearest(name, known);
  return guess ? "did you mean " + *guess + "?" : "the keys here are: " + join(known, ", ");
}

void read_key(const std::string& place, const std::string& key, const toml::node& node,
              const std::vector<OptionGroup>& options, const FileShape& shape, Layer& layer) {
  std::string name = key;
  std::ranges::replace(name, '_', '-');
  const Option* option = find_option(options, name);
  if (option == nullptr) {
    throw usage_error(fmt::format("{}: unknown key '{}'", place, key),
                      fix_for_key(name, options, shape));
  }
  const std::string origin = place + ": " + key;
  if (layer.contains(name)) throw usage_error(origin + " is set twice", "keep one of the two");
  layer[name] = values_of(node, option->arity, origin);
}

std::vector<Section> read_sections(const std::string& file, const toml::node& node,
                                   const FileShape& shape) {
  if (!node.is_array_of_tables()) {
    throw usage_error(
        fmt::format("{}: {} is not a list of tables", place_of(node, file), shape.section),
        fmt::format("start each with the line [[{}]]", shape.section));
  }
  std::vector<Section> sections;
  for (const toml::node& table : *node.as_array()) {
    Section& section = sections.emplace_back(Section{place_of(table, file)});
    for (const auto& [key, value] : *table.as_table()) {
      read_key(place_of(value, file), key.data(), value, shape.section_options, shape,
               section.settings);
    }
  }
  return sections;
}

std::string toml_literal(const std::string& text) {
  const auto number = to_number<std::int64_t>(text);
  if (number && std::to_string(*number) == text) return text;
  std::ostringstream literal;
  // toml++ would put even a newline between single quotes, where nothing can read it.
  const auto needs_escape = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  toml::format_flags flags = toml::format_flags::allow_unicode_strings;
  if (std::ranges::none_of(text, needs_escape)) flags |= toml::format_flags::allow_literal_strings;
  literal << toml::toml_formatter(toml::value(text), flags);
  return literal.str();
}

}  // namespace

SettingsFile read_settings_file(const std::filesystem::path& path, const FileShape& shape) {
  return parse_settings(read_text_file(path, largest_settings_file), path.string(), shape);
}

SettingsFile parse_settings(std::string_view text, const std::string& origin,
                            const FileShape& shape) {
  const toml::table root = parse_toml(text, origin);
  if (const toml::node* schema = root.get("schema");
      schema != nullptr && schema->value_or(std::string()) != shape.schema) {
    throw usage_error(
        fmt::format("{}: the schema is not {}", place_of(*schema, origin), shape.schema),
        "check that it is the right kind of file, and not one for a newer Assay");
  }
  SettingsFile file;
  for (const auto& [key, node] : root) {
    if (key.str() == "schema") continue;
    if (!shape.section.empty() && key.str() == shape.section) {
      file.sections = read_sections(origin, node, shape);
    } else {
      read_key(place_of(node, origin), key.data(), node, shape.options, shape, file.settings);
    }
  }
  return file;
}

std::string to_toml(const Layer& settings, const std::vector<OptionGroup>& options) {
  std::string text;
  for (const std::string& name : option_names(options)) {
    const auto found = settings.find(name);
    if (found == settings.end() || found->second.empty()) continue;
    std::vector<std::string> literals;
    for (const Value& value : found->second) literals.push_back(toml_literal(value.text));
    // Of a flag that takes one value and was given twice, the last holds.
    if (const Arity arity = find_option(options, name)->arity;
        arity != Arity::repeated && arity != Arity::named)
      literals = {literals.back()};
    text += name + " = " + (literals.size() == 1 ? literals[0] : "[" + join(literals, ", ") + "]") +
            "\n";
  }
  return text;
}

}  // namespace assay::base

#include "readers/benchmark/rules.hpp"

#include <array>
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "base/settings_file.hpp"

namespace assay::readers::benchmark {
namespace {

constexpr std::array<std::string_view, 4> format_names{"table", "lines", "go", "gbench"};
constexpr std::array table_keys{"header", "heading", "end",   "size",  "label",
                                "keys",   "text",    "check", "passed"};

base::FileShape reader_shape() {
  using enum base::Arity;
  base::OptionGroup top{"",
                        {{"title", one},
                         {"format", one},
                         {"recognise", one},
                         {"file", one},
                         {"fail", repeated},
                         {"require", repeated},
                         {"ignore", repeated},
                         {"series", repeated},
                         {"row", one}}};
  for (const char* key : table_keys) top.options.push_back({key, one});
  const base::OptionGroup column{"",
                                 {{"name", repeated},
                                  {"heading", one},
                                  {"occurrence", one},
                                  {"line", one},
                                  {"unit", one},
                                  {"higher-is-better", flag}}};
  return {"assay.reader/1", {top}, "column", {column}};
}

Regex regex_at(const base::Settings& settings, const char* key, const char* fallback = nullptr) {
  if (const auto value = settings.find(key)) return Regex(*value);
  return fallback != nullptr ? Regex(fallback) : Regex();
}

std::vector<Regex> regexes_at(const base::Settings& settings, const char* key) {
  std::vector<Regex> regexes;
  for (const base::Value& value : settings.all(key)) regexes.emplace_back(value);
  return regexes;
}

void refuse_key(const base::Settings& settings, const char* key, Format format) {
  if (const auto value = settings.find(key)) {
    throw value->wrong(fmt::format("has no meaning in the format '{}'",
                                   format_names.at(static_cast<std::size_t>(format))),
                       "remove it, or change the key `format`");
  }
}

base::Value needed_key(const base::Settings& settings, const char* key, const std::string& origin) {
  if (const auto value = settings.find(key)) return *value;
  throw base::usage_error(fmt::format("{}: the key `{}` is missing", origin, key),
                          "add it; the shipped readers in share/assay/readers are examples");
}

ColumnRule column_rule(const base::Section& section, Format format) {
  const base::Settings settings{{section.settings}};
  needed_key(settings, "name", section.origin);
  ColumnRule column{.unit = settings.text("unit"),
                    .higher_is_better = settings.is_on("higher-is-better")};
  for (const base::Value& name : settings.all("name")) {
    if (!Regex(R"([\w./%-]+)").is_all_of(name.text))
      throw name.wrong("is no name for a column", "use letters, digits and - _ . / %");
    column.names.push_back(name.text);
  }
  if (format == Format::table) {
    refuse_key(settings, "line", format);
    column.heading = Regex(needed_key(settings, "heading", section.origin));
    if (const auto occurrence = settings.find("occurrence"))
      column.occurrence = occurrence->count();
    return column;
  }
  for (const char* key : {"heading", "occurrence"}) refuse_key(settings, key, format);
  column.line = Regex(needed_key(settings, "line", section.origin));
  if (!column.line.has_group("value")) {
    throw settings.at("line").wrong("has no group named value",
                                    R"(write the number as (?P<value>\S+))");
  }
  return column;
}

void read_table_rules(const base::Settings& settings, const std::string& origin, Rules& rules) {
  rules.header = Regex(needed_key(settings, "header", origin));
  rules.heading = regex_at(settings, "heading", R"(\S+)");
  rules.end = regex_at(settings, "end");
  rules.size = regex_at(settings, "size");
  rules.label = regex_at(settings, "label");
  rules.keys = regex_at(settings, "keys");
  rules.text = regex_at(settings, "text");
  rules.check = regex_at(settings, "check");
  if (rules.check) rules.passed = Regex(needed_key(settings, "passed", origin));
}

}  // namespace

Rules parse_rules(std::string name, std::string toml, const std::string& origin) {
  const base::SettingsFile file = base::parse_settings(toml, origin, reader_shape());
  const base::Settings settings{{file.settings}};
  Rules rules{.name = std::move(name),
              .title = settings.text("title"),
              .toml = std::move(toml),
              .file = settings.text("file"),
              .recognise = regex_at(settings, "recognise"),
              .fail = regexes_at(settings, "fail"),
              .ignore = regexes_at(settings, "ignore"),
              .series = regexes_at(settings, "series"),
              .row = regex_at(settings, "row")};
  if (rules.title.empty()) rules.title = rules.name;
  if (std::filesystem::path(rules.file).is_absolute())
    throw settings.at("file").wrong("is an absolute path", "name it from the program's folder");
  if (const auto format = settings.find("format"))
    rules.format = format->choice<Format>(format_names);
  for (const base::Value& line : settings.all("require"))
    rules.require.emplace_back(line.text, Regex(line));
  if (rules.format == Format::table) {
    read_table_rules(settings, origin, rules);
  } else {
    for (const char* key : table_keys) refuse_key(settings, key, rules.format);
  }
  const bool has_columns = rules.format == Format::table || rules.format == Format::lines;
  if (has_columns == file.sections.empty()) {
    throw base::usage_error(
        origin + (has_columns ? ": there is no column" : ": this format has its own columns"),
        has_columns ? "add a table [[column]]" : "remove each [[column]]");
  }
  if (!has_columns) {
    for (const char* key : {"series", "row"}) refuse_key(settings, key, rules.format);
  }
  for (const base::Section& section : file.sections)
    rules.columns.push_back(column_rule(section, rules.format));
  return rules;
}

}  // namespace assay::readers::benchmark

#include "readers/benchmark/rules.hpp"

#include <array>
#include <filesystem>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/settings_file.hpp"
#include "base/text.hpp"

namespace assay::readers::benchmark {
namespace {

constexpr std::array<std::string_view, 5> format_names{"table", "lines", "json", "go", "gbench"};

struct ReaderKey {
  const char* name;
  std::string_view formats;  // empty for all
  base::Arity arity = base::Arity::one;
};

constexpr auto many = base::Arity::repeated;
constexpr auto reader_keys = std::to_array<ReaderKey>({{"title", ""},
                                                       {"format", ""},
                                                       {"recognise", ""},
                                                       {"file", ""},
                                                       {"needs", ""},
                                                       {"more-runs", ""},
                                                       {"fail", "", many},
                                                       {"require", "", many},
                                                       {"ignore", "", many},
                                                       {"series", "table lines", many},
                                                       {"parameters", "table lines json", many},
                                                       {"notes", "table lines json", many},
                                                       {"row", "table lines json"},
                                                       {"label", "table json"},
                                                       {"keys", "table json", many},
                                                       {"list", "json"},
                                                       {"header", "table"},
                                                       {"heading", "table"},
                                                       {"end", "table"},
                                                       {"footer", "table"},
                                                       {"failed", "table"},
                                                       {"size", "table"},
                                                       {"text", "table"},
                                                       {"optional", "table"},
                                                       {"check", "table"},
                                                       {"passed", "table"}});
constexpr auto column_keys = std::to_array<ReaderKey>({{"name", "", many},
                                                       {"unit", ""},
                                                       {"higher-is-better", "", base::Arity::flag},
                                                       {"heading", "table"},
                                                       {"occurrence", "table"},
                                                       {"line", "lines"},
                                                       {"value", "json"},
                                                       {"histogram", "json"},
                                                       {"rounds", "json"},
                                                       {"unit-at", "json"}});

base::OptionGroup group_of(std::span<const ReaderKey> keys) {
  base::OptionGroup group;
  for (const ReaderKey& key : keys) group.options.push_back({key.name, key.arity});
  return group;
}

base::FileShape reader_shape() {
  return {"assay.reader/1", {group_of(reader_keys)}, "column", {group_of(column_keys)}};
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

std::vector<std::string> paths_at(const base::Settings& settings, const char* key) {
  std::vector<std::string> paths;
  for (const base::Value& value : settings.all(key)) paths.push_back(value.text);
  return paths;
}

void refuse_idle_keys(const base::Settings& settings, std::span<const ReaderKey> keys,
                      Format format) {
  const std::string_view name = format_names.at(static_cast<std::size_t>(format));
  for (const ReaderKey& key : keys) {
    if (key.formats.empty() || key.formats.find(name) != std::string_view::npos) continue;
    if (const auto value = settings.find(key.name)) {
      throw value->wrong(fmt::format("has no meaning in the format '{}'", name),
                         "remove it, or change the key `format`");
    }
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
  refuse_idle_keys(settings, column_keys, format);
  ColumnRule column{.value = settings.text("value"),
                    .histogram = settings.text("histogram"),
                    .rounds = settings.text("rounds"),
                    .unit_at = settings.text("unit-at"),
                    .unit = settings.text("unit"),
                    .higher_is_better = settings.is_on("higher-is-better")};
  for (const base::Value& name : settings.all("name")) {
    if (!Regex(R"([\w./%-]+)").is_all_of(name.text))
      throw name.wrong("is no name for a column", "use letters, digits and - _ . / %");
    column.names.push_back(name.text);
  }
  if (format == Format::table) {
    column.heading = Regex(needed_key(settings, "heading", section.origin));
    if (const auto occurrence = settings.find("occurrence"))
      column.occurrence = occurrence->count();
    return column;
  }
  if (format == Format::json) {
    if (column.histogram.empty()) needed_key(settings, "value", section.origin);
    return column;
  }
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
  rules.footer = regex_at(settings, "footer");
  rules.failed = regex_at(settings, "failed");
  rules.keys = regexes_at(settings, "keys");
  rules.optional = regex_at(settings, "optional");
  rules.text = regex_at(settings, "text");
  rules.check = regex_at(settings, "check");
  if (rules.check) rules.passed = Regex(needed_key(settings, "passed", origin));
}

}  // namespace

Regex::Regex(const base::Value& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  regex_ = std::make_shared<const RE2>(pattern.text, options);
  if (regex_->ok()) return;
  throw pattern.wrong("is not a valid pattern: " + base::printable(regex_->error()),
                      "use RE2's syntax, which has no look-around or back-references");
}

bool Regex::is_in(std::string_view text) const {
  return regex_ && RE2::PartialMatch({text.data(), text.size()}, *regex_);
}

bool Regex::is_all_of(std::string_view text) const {
  return regex_ && RE2::FullMatch({text.data(), text.size()}, *regex_);
}

Regex::Groups Regex::search(std::string_view text, bool whole) const {
  if (!regex_) return {};
  std::vector<re2::StringPiece> found(regex_->NumberOfCapturingGroups() + 1);
  if (!regex_->Match({text.data(), text.size()}, 0, text.size(),
                     whole ? RE2::ANCHOR_BOTH : RE2::UNANCHORED, found.data(),
                     static_cast<int>(found.size()))) {
    return {};
  }
  Groups groups;
  for (const re2::StringPiece piece : found) groups.emplace_back(piece.data(), piece.size());
  return groups;
}

Regex::Groups Regex::find(std::string_view text) const { return search(text, false); }
Regex::Groups Regex::match(std::string_view text) const { return search(text, true); }

bool Regex::has_group(const std::string& name) const {
  return regex_ && regex_->NamedCapturingGroups().contains(name);
}

std::string_view Regex::group(const Groups& groups, const std::string& name) const {
  return has_group(name) ? groups.at(regex_->NamedCapturingGroups().at(name)) : std::string_view();
}

void Regex::blank_out(std::string& text) const {
  if (regex_) RE2::GlobalReplace(&text, *regex_, " ");
}

Rules parse_rules(std::string name, std::string toml, const std::string& origin) {
  const base::SettingsFile file = base::parse_settings(toml, origin, reader_shape());
  const base::Settings settings{{file.settings}};
  Rules rules{.name = std::move(name),
              .title = settings.text("title"),
              .toml = std::move(toml),
              .file = settings.text("file"),
              .needs = settings.text("needs"),
              .more_runs = settings.text("more-runs"),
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
  refuse_idle_keys(settings, reader_keys, rules.format);
  if (rules.format == Format::table) read_table_rules(settings, origin, rules);
  if (rules.format == Format::json) {
    rules.list = Regex(needed_key(settings, "list", origin));
    rules.paths = {needed_key(settings, "label", origin).text, paths_at(settings, "keys"),
                   paths_at(settings, "parameters"), paths_at(settings, "notes")};
  } else {
    rules.parameters = regexes_at(settings, "parameters");
    rules.notes = regexes_at(settings, "notes");
  }
  const bool has_columns = rules.format != Format::go && rules.format != Format::gbench;
  if (has_columns == file.sections.empty()) {
    throw base::usage_error(
        origin + (has_columns ? ": there is no column" : ": this format has its own columns"),
        has_columns ? "add a table [[column]]" : "remove each [[column]]");
  }
  for (const base::Section& section : file.sections)
    rules.columns.push_back(column_rule(section, rules.format));
  return rules;
}

}  // namespace assay::readers::benchmark

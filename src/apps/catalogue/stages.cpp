#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "apps/catalogue/parts.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

// What a word sets: "--zones" for "--zones=4", "nx" for "nx=4". Empty for a plain value.
std::string setting_in(const std::string& word) {
  if (base::to_number<double>(word) || word.find_first_not_of('-') == std::string::npos) return "";
  const std::size_t equals = word.find('=');
  return word.starts_with('-') || equals != std::string::npos ? word.substr(0, equals) : "";
}

std::string bare_setting(std::string name) {
  name.erase(0, name.find_first_not_of('-'));
  std::ranges::replace(name, '_', '-');
  return name;
}

// Parsers also take -zones for --zones, --zon for --zones, and -n4 for -n 4.
bool overrides(const std::string& word, const std::string& checked) {
  if (checked == "*" || word == checked) return true;
  const std::string given = bare_setting(setting_in(word));
  const std::string own = bare_setting(checked);
  if (given.empty() || own.empty()) return false;
  if (given == own) return true;
  if (word.starts_with("--")) return checked.starts_with("--") && own.starts_with(given);
  return checked.size() == 2 && word.starts_with(checked) &&
         std::isalpha(static_cast<unsigned char>(word[2])) == 0;
}

}  // namespace

std::vector<Stage> stages_of(const Table& mode, const std::vector<std::string>& extra) {
  base::Variables variables;
  for (const auto& [name, value] : mode.named("env")) {
    if (!value.text.empty()) variables[name] = value.text;
  }
  const auto stage_of = [&](const Table& table, const std::string& program) {
    Stage stage{{program}, variables};
    base::append(stage.argv, table.words("arguments"));
    return stage;
  };
  const std::string exe = base::text_of(mode.name("exe"));
  std::vector<Stage> stages;
  for (const Table& item : mode.items("before")) {
    stages.push_back(stage_of(item, item.has("program") ? item.command("program")[0] : exe));
  }
  stages.push_back(stage_of(mode, exe));
  base::append(stages.back().argv, extra);
  return stages;
}

void check_extra(const Table& mode, const std::vector<std::string>& extra) {
  std::vector<std::string> checked = mode.words("checked");
  for (const std::string& word : mode.words("arguments")) {
    if (!setting_in(word).empty()) checked.push_back(setting_in(word));
  }
  for (const std::string& word : extra) {
    for (const std::string& own : checked) {
      if (!overrides(word, own)) continue;
      throw base::usage_error(
          own == "*" ? fmt::format("the app takes no extra argument, such as '{}'", word)
                     : fmt::format("the extra argument '{}' would override {}, which the entry "
                                   "sets and checks",
                                   word, own),
          "leave it out; use --size or --set, which `assay apps show` lists");
    }
  }
}

}  // namespace assay::apps

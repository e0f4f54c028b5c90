// The small notations, text, settings files and locks. What has a writer comes back equal.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "base/decode.hpp"
#include "base/folder_lock.hpp"
#include "base/host_list.hpp"
#include "base/id_set.hpp"
#include "base/process_list.hpp"
#include "base/settings_file.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "fuzz/parsers.hpp"

namespace assay::fuzz {
namespace {

bool takes_id_set(const std::string& text) {
  const auto set = base::IdSet::parse(text);
  if (!set) return false;
  require(base::IdSet::parse(set->to_string()) == set, "a set comes back");
  base::describe_ids("rank", *set);
  if (set->size() < 1000) require(base::IdSet(set->ids()) == set, "a set is its ids");
  return true;
}

bool takes_host_list(const std::string& text) {
  const auto hosts = base::expand_hosts(text);
  if (!hosts || hosts->size() > 1000) return false;
  require(base::expand_hosts(base::compress_hosts(*hosts)) == hosts, "a host list comes back");
  return true;
}

bool takes_unit(const std::string& text) {
  const auto duration = base::parse_duration(text);
  const auto share = base::parse_percentage(text);
  if (duration) {
    require(duration->count() >= 0 && duration->count() < 4e9, "a duration fits the clock");
    base::describe_duration(*duration);
  }
  require(std::isfinite(share.value_or(0)), "a percentage is finite");
  return duration || share;
}

bool takes_shell_line(const std::string& text) {
  if (text.find('\0') != std::string::npos) return false;
  base::argv_of(text);
  base::expand_variables(text, [](const std::string& name) { return std::optional(name); });
  // Control characters stand for variables in a command that is shown.
  if (text == base::printable(text)) {
    const std::vector<std::string> words{"program", text};
    const base::CommandLine again = base::parse_command_line(base::quote_all(words));
    require(again.commands.size() == 1 && again.commands[0].words == words, "a word comes back");
  }
  return !base::parse_command_line(text).unclosed_quote;
}

bool takes_text(const std::string& text) {
  const std::string shown = base::printable(text);
  require(base::printable(shown) == shown, "printable text stays as it is");
  base::strip_escapes(text);
  base::nearest(text, {"margin", "confidence"});
  const std::string decoded = base::decode_text(text, "the text");
  require(decoded.find_first_of(std::string("\r\0", 2)) == std::string::npos,
          "no CR or NUL is left");
  return true;
}

bool takes_settings(const std::string& text) {
  using base::Arity;
  const std::vector<base::OptionGroup> options{{"All",
                                                {{"flag", Arity::flag},
                                                 {"one", Arity::one},
                                                 {"commas", Arity::commas},
                                                 {"repeated", Arity::repeated},
                                                 {"named", Arity::named}}}};
  const base::FileShape shape{"assay.test/1", options, "arm", options};
  const base::Layer read =
      base::parse_settings(base::decode_text(text, "file"), "file", shape).settings;
  const std::string written = base::to_toml(read, options);
  const base::Settings again{
      {surely([&] { return base::parse_settings(written, "copy", shape); }).settings}};
  for (const auto& [name, values] : read) {
    require(std::ranges::equal(values, again.all(name), {}, &base::Value::text, &base::Value::text),
            "a setting comes back");
  }
  return true;
}

bool takes_process_stat(const std::string& text) {
  base::carries_mark(text, "mark");
  return base::parse_process_stat(text).has_value();
}

bool takes_lock(const std::string& text) {
  scratch().write(".lock", text);
  return base::FolderLock::last_owner(scratch().path()).has_value();
}

Parsers& parsers() {
  static Parsers all{
      {'i', "id set", takes_id_set},
      {'h', "host list", takes_host_list},
      {'u', "unit", takes_unit},
      {'w', "shell line", takes_shell_line},
      {'t', "text", takes_text},
      {'s', "settings", takes_settings},
      {'p', "process stat", takes_process_stat},
      {'l', "lock", takes_lock},
  };
  return all;
}

}  // namespace
}  // namespace assay::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return assay::fuzz::parsers().run(data, size);
}

#include "cli/frame/help.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/frame/dispatch.hpp"

namespace assay::cli {
namespace {

std::string members_help(std::string_view summary, std::string_view name,
                         const std::vector<Command>& members, int width) {
  std::string text = fmt::format("{}\n\nUsage: {} COMMAND [flags] ...\n\n", summary, name);
  for (const Command& member : members) {
    text += fmt::format("  {:<{}}{}\n", last_word(member), width, member.summary);
  }
  return text + fmt::format("\n`{} COMMAND --help` lists a command's flags.\n", name);
}

std::string flag_help(const std::string& flag, std::string_view help) {
  constexpr std::size_t width = 30;
  if (flag.size() < width) return fmt::format("  {:<{}}{}\n", flag, width, help);
  return fmt::format("  {}\n  {:<{}}{}\n", flag, "", width, help);
}

}  // namespace

std::string overview(const std::vector<Command>& commands) {
  return members_help(purpose, "assay", commands, 10) + "`assay --version` prints the version.\n";
}

std::string group_help(const Command& group) {
  return members_help(group.summary, fmt::format("assay {}", group.name), group.subcommands(), 17);
}

std::string command_help(const Command& command) {
  // Groups of one title are shown as one.
  using Section = std::pair<std::string_view, std::string>;
  std::vector<Section> sections{
      {"Options", flag_help("-h,--help", "Print this help message and exit") +
                      flag_help("--json", json_help)}};
  for (const base::OptionGroup& group : command.options) {
    for (const base::Option& option : group.options) {
      auto section = std::ranges::find(sections, group.title, &Section::first);
      if (section == sections.end()) section = sections.emplace(section, group.title, "");
      std::string flag = base::join(spellings(option), ",");
      if (option.arity != base::Arity::flag) flag += fmt::format(" {}", option.value_name);
      section->second += flag_help(flag, option_help(option));
    }
  }
  std::string text = fmt::format("{}\nUsage: assay {} [flags] {}\n", command.summary, command.name,
                                 command.operands);
  for (const auto& [title, flags] : sections) text += fmt::format("\n{}:\n{}", title, flags);
  return fmt::format("{}\n{}{}", text, command.examples, command.examples.empty() ? "" : "\n");
}

std::string option_help(const base::Option& option) {
  if (option.fallback.empty()) return std::string(option.help);
  return fmt::format("{} (default: {})", option.help, option.fallback);
}

}  // namespace assay::cli

#include "cli/help.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/dispatch.hpp"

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

}  // namespace

std::string overview(const std::vector<Command>& commands) {
  return members_help(purpose, "assay", commands, 10) + "`assay --version` prints the version.\n";
}

std::string group_help(const Command& group) {
  return members_help(group.summary, fmt::format("assay {}", group.name), group.subcommands(), 17);
}

std::string command_help(const Command& command) {
  CLI::App app(std::string(command.summary), "assay " + std::string(command.name));
  app.footer(std::string(command.examples));
  app.get_formatter()->column_width(32);
  app.add_flag("--json")->description(std::string(json_help));
  for (const base::OptionGroup& group : command.options) {
    for (const base::Option& option : group.options) {
      const std::string flag = base::join(spellings(option), ",");
      CLI::Option* declared = option.arity == base::Arity::flag
                                  ? app.add_flag(flag)
                                  : app.add_option(flag)->type_name(std::string(option.value_name));
      declared->description(option_help(option))->group(std::string(group.title));
    }
  }
  std::string help = app.help();
  return help.replace(help.find("[OPTIONS]"), 9, fmt::format("[flags] {}", command.operands));
}

std::string option_help(const base::Option& option) {
  if (option.fallback.empty()) return std::string(option.help);
  return fmt::format("{} (default: {})", option.help, option.fallback);
}

}  // namespace assay::cli

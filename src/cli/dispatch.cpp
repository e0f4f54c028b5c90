#include "cli/dispatch.hpp"

#include <algorithm>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"

namespace assay::cli {

std::vector<Command> all_commands() {
  return {compare_command(),  noise_command(),  run_command(),    debug_command(),
          analyze_command(),  report_command(), grid_command(),   apps_command(),
          scale_command(),    deps_command(),   status_command(), stop_command(),
          doctor_command(),   ps_command(),     stacks_command(), fabric_command(),
          workflow_command(), init_command()};
}

namespace {

std::string overview() {
  std::string text = fmt::format("{}\n\nUsage: assay COMMAND [flags] ...\n\n", purpose);
  for (const Command& command : all_commands()) {
    text += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
  return text + "\n`assay COMMAND --help` lists a command's flags.\n";
}

std::string suggestion(const std::string& word, const std::vector<std::string>& known,
                       const std::string& prefix, const std::string& help) {
  const auto guess = base::nearest(word, known);
  return guess ? "did you mean " + prefix + *guess + "?" : "see " + help;
}

void declare(CLI::App& app, const base::OptionGroup& group, const base::Option& option) {
  const std::string flag = base::join(spellings(option), ",");
  std::string help(option.help);
  if (!option.fallback.empty()) help += fmt::format(" (default: {})", option.fallback);
  CLI::Option* declared = option.arity == base::Arity::flag
                              ? app.add_flag(flag, std::as_const(help))
                              : app.add_option(flag, CLI::callback_t(), help)
                                    ->type_name(std::string(option.value_name));
  declared->take_all()->group(std::string(group.title));
}

// CLI11 would call an unknown flag's value an operand, and suggest nothing.
void check_flags(const Command& command, std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (command.takes_the_rest && !word->starts_with('-')) {
      words.insert(word, "--");
      return;
    }
    if (!word->starts_with('-') || *word == "-" || *word == "-h" || *word == "--help" ||
        *word == "--json")
      continue;
    const std::string flag = word->substr(0, word->find('='));
    const std::string name = flag == "-f" ? "file" : flag.substr(flag.starts_with("--") ? 2 : 1);
    const base::Option* option = base::find_option(command.options, name);
    if (option == nullptr || (flag != "-f" && !flag.starts_with("--"))) {
      throw base::usage_error(
          fmt::format("{} has no flag {}", command.name, flag),
          suggestion(
              name, base::option_names(command.options), "--",
              fmt::format("assay {} --help; a command with arguments needs quotes", command.name)));
    }
    if (option->arity == base::Arity::flag || flag != *word) continue;
    if (++word == words.end()) {
      throw base::usage_error(flag + " lacks its value",
                              fmt::format("write {} {}", flag, option->value_name));
    }
  }
}

int parse_and_run(const Command& command, std::vector<std::string> words) {
  check_flags(command, words);
  CLI::App app(std::string(command.summary), "assay " + std::string(command.name));
  app.footer(std::string(command.examples));
  app.get_formatter()->column_width(32);
  Arguments arguments;
  app.add_flag("--json", arguments.json, std::string(json_help));
  app.allow_extras();
  for (const base::OptionGroup& group : command.options) {
    for (const base::Option& option : group.options) declare(app, group, option);
  }
  const auto operands_from = std::ranges::find(words, "--");
  std::vector<std::string> reversed(std::make_reverse_iterator(operands_from), words.rend());
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    std::string help = app.help();
    print(help.replace(help.find("[OPTIONS]"), 9, fmt::format("[flags] {}", command.operands)));
    return 0;
  } catch (const CLI::ParseError& error) {
    throw base::usage_error(error.what(), fmt::format("see assay {} --help", command.name));
  }
  arguments.operands = app.remaining();
  arguments.before_dashes = arguments.operands.size();
  if (operands_from != words.end())
    base::append(arguments.operands, {operands_from + 1, words.end()});
  for (const std::string& name : base::option_names(command.options)) {
    for (const std::string& text : app.get_option("--" + name)->results()) {
      arguments.flags[name].push_back({text, "--" + name});
    }
  }
  return command.run(arguments);
}

std::string_view last_word(const Command& command) {
  return command.name.substr(command.name.rfind(' ') + 1);
}

int run_group(const Command& group, std::vector<std::string> words) {
  const std::string help = fmt::format("assay {} --help", group.name);
  const auto named = std::ranges::find_if(words, [](const auto& word) { return word != "--json"; });
  if (named == words.end()) {
    throw base::usage_error(fmt::format("{} needs a command", group.name), "see " + help);
  }
  const std::string word = std::move(*named);
  words.erase(named);
  std::vector<std::string> names;
  std::string list;
  for (const Command& command : group.subcommands()) {
    if (last_word(command) == word) return parse_and_run(command, words);
    names.emplace_back(last_word(command));
    list += fmt::format("  {:<17}{}\n", last_word(command), command.summary);
  }
  if (word != "--help" && word != "-h" && word != "help") {
    throw base::usage_error(fmt::format("{} has no command '{}'", group.name, word),
                            suggestion(word, names, "", help));
  }
  print(
      fmt::format("{0}\n\nUsage: assay {1} COMMAND [flags] ...\n\n{2}\n"
                  "`assay {1} COMMAND --help` lists a command's flags.\n",
                  group.summary, group.name, list));
  return 0;
}

}  // namespace

int dispatch(const std::vector<std::string>& words) {
  const auto named = std::ranges::find_if(words, [](const auto& word) { return word != "--json"; });
  if (named == words.end()) throw base::usage_error("no command was given", "see assay --help");
  if (*named == "--version" || *named == "version") {
    print(fmt::format("assay {}\n", base::version()));
    return 0;
  }
  if (*named == "help" && named + 1 != words.end()) {
    std::vector<std::string> asked(named + 1, words.end());
    asked.emplace_back("--help");
    return dispatch(asked);
  }
  if (*named == "--help" || *named == "-h" || *named == "help") {
    print(overview());
    return 0;
  }
  std::vector<std::string> rest(words.begin(), named);
  rest.insert(rest.end(), named + 1, words.end());
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.name == *named) {
      return command.subcommands ? run_group(command, rest) : parse_and_run(command, rest);
    }
    names.emplace_back(command.name);
  }
  throw base::usage_error("there is no command '" + *named + "'",
                          suggestion(*named, names, "", "assay --help"));
}

bool asks_for_json(const std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (*word == "--json" || *word == "--format=json") return true;
    if (*word == "--format" && word + 1 != words.end() && word[1] == "json") return true;
  }
  return false;
}

}  // namespace assay::cli

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/secrets.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "experiment/spec/arm_variables.hpp"
#include "experiment/spec/options.hpp"
#include "experiment/spec/resolve.hpp"
#include "experiment/spec/spec_secrets.hpp"

namespace assay::experiment {
namespace {

// A name becomes that of a log file, so it must stay inside the results folder.
void check_arm_names(const std::vector<base::Value>& names) {
  std::set<std::string> seen;
  for (const base::Value& name : names) {
    const std::string& text = name.text;
    if (text.empty() || text.size() > 100 || text.find_first_of("/\n\t") != std::string::npos ||
        base::printable(text) != text) {
      throw name.wrong("cannot name an arm", "use 1 to 100 printable characters, and no /");
    }
    if (!seen.insert(text).second) throw name.wrong("names two arms", "give each its own name");
  }
}

std::string default_arm_name(std::size_t index) {
  return index < 26 ? std::string(1, static_cast<char>('a' + index))
                    : fmt::format("arm{}", index + 1);
}

std::vector<base::Value> arm_names(const base::Settings& settings,
                                   const std::vector<base::Layer>& own) {
  std::vector<base::Value> names;
  if (const auto listed = settings.find("names")) {
    names = listed->items();
    if (names.size() != own.size()) {
      throw listed->wrong(fmt::format("has {}, for {}", base::counted(names.size(), "name"),
                                      base::counted(own.size(), "arm")),
                          "give one name for each command, separated by commas");
    }
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (names.size() == i) names.push_back({default_arm_name(i), "the default name"});
    const auto name = own[i].find("name");
    if (name != own[i].end() && !settings.layers[0].contains("names"))
      names[i] = name->second.at(0);
  }
  check_arm_names(names);
  return names;
}

std::string resolve_command(const base::Value& value) {
  const base::CommandLine line = base::parse_command_line(value.text);
  if (line.commands.empty()) throw value.wrong("is no command", "give each arm a command");
  if (line.unclosed_quote && !line.needs_shell) {
    throw value.wrong("has a quote that is never closed", "close it, or put a \\ before it");
  }
  return value.text;
}

std::string resolve_hook(const base::Settings& settings, const char* name, std::size_t arm,
                         std::size_t arms) {
  const auto values = settings.all(name);
  if (values.size() > 1 && values.size() != arms) {
    throw values[0].wrong(
        fmt::format("is one of {} for {}", values.size(), base::counted(arms, "arm")),
        "give it once for all arms, or once for each; '' does nothing");
  }
  return values.empty() ? "" : values[values.size() == 1 ? 0 : arm].text;
}

fabric::CollectivesMode resolve_mode(const base::Settings& settings, std::size_t arm,
                                     std::size_t arms) {
  const auto listed = settings.find("collectives");
  if (!listed) return fabric::CollectivesMode::automatic;
  const auto modes = listed->items();
  if (modes.size() != 1 && modes.size() != arms) {
    throw listed->wrong(fmt::format("has {}, for {}", base::counted(modes.size(), "value"),
                                    base::counted(arms, "command")),
                        "give one of auto, on and off, or one for each command");
  }
  return modes[modes.size() == 1 ? 0 : arm].choice<fabric::CollectivesMode>(fabric::mode_names);
}

void add_variable(const base::Value& value, ArmSpec& arm) {
  const std::size_t equals = value.text.find('=');
  const std::string name = value.text.substr(0, equals);
  const base::Value shown{name, value.origin};
  if (!base::is_assignment(name + "=") || name.find_first_of("0123456789") == 0) {
    throw shown.wrong("cannot name a variable", "write NAME=VALUE");
  }
  refuse_masked(value);
  const bool passed_on = equals == std::string::npos;
  arm.variables[name] = passed_on ? base::variable(name) : value.text.substr(equals + 1);
  if (!arm.variables[name]) {
    throw shown.wrong("has no value, and is not set here", "export it, or write NAME=VALUE");
  }
  if (passed_on || base::is_secret(name, *arm.variables[name])) arm.unrecorded.push_back(name);
}

std::filesystem::path resolve_folder(const base::Settings& settings) {
  const auto folder = settings.find("dir");
  if (!folder) return std::filesystem::current_path();
  std::error_code failure;
  if (!std::filesystem::is_directory(folder->text, failure)) {
    throw folder->wrong("is not a folder", "a relative path starts at the folder you run Assay in");
  }
  return std::filesystem::canonical(folder->text);
}

constexpr std::size_t own_layer = 1;

base::Settings with_own(base::Settings settings, const base::Layer& own) {
  settings.layers.insert(settings.layers.begin() + own_layer, own);
  return settings;
}

// Variables add up over the layers, name by name.
std::map<std::string, base::Value> variables_in(const base::Settings& settings, std::size_t arm,
                                                std::size_t arms) {
  std::map<std::string, base::Value> variables;
  for (std::size_t i = 0; i < settings.layers.size(); ++i)
    variables.merge(variables_for_arm(settings.layers[i], arm, i == own_layer ? 1 : arms));
  return variables;
}

ArmSpec resolve_arm(const base::Settings& settings, std::size_t index, std::size_t arms) {
  for (const base::Layer& layer : settings.layers) {
    learn_secrets_of(layer);
    for (const auto& [option, values] : layer) {
      if (option != "env") std::ranges::for_each(settings.all(option), refuse_masked);
    }
  }
  ArmSpec arm{.command = resolve_command(settings.at("command")),
              .setup = resolve_hook(settings, "setup", index, arms),
              .prepare = resolve_hook(settings, "prepare", index, arms),
              .cleanup = resolve_hook(settings, "cleanup", index, arms),
              .folder = resolve_folder(settings),
              .launcher = settings.at("launcher").choice<launch::Launcher>(launch::launcher_names),
              .mpi = settings.text("mpi"),
              .collectives = resolve_mode(settings, index, arms),
              .build = resolve_hook(settings, "build", index, arms)};
  for (const char* option : shape_options) {
    const std::string text = settings.text(option);
    if (settings.layers[own_layer].contains(option) || text.find("{{") != std::string::npos)
      arm.own_shape[option] = text;
  }
  if (const auto bind = settings.find("bind")) {
    arm.bind = bind->choice<placement::Bind>(placement::bind_names);
  }
  for (const base::Value& word : settings.all("launcher-arg")) {
    arm.launcher_arguments.push_back(word.text);
  }
  for (const auto& [name, value] : variables_in(settings, index, arms)) add_variable(value, arm);
  return arm;
}

// What an arm is given, by the flag that could replace it.
std::map<std::string, std::string> texts_by_flag(const base::Settings& settings, std::size_t arm,
                                                 std::size_t arms) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : variables_in(settings, arm, arms))
    texts["env " + name] = value.text;
  for (const char* hook : {"setup", "prepare", "cleanup", "build"})
    texts[hook] = resolve_hook(settings, hook, arm, arms);
  for (const char* option : shape_options) texts[option] = settings.text(option);
  texts["collectives"] = std::to_string(static_cast<int>(resolve_mode(settings, arm, arms)));
  for (const char* option : {"dir", "bind", "launcher", "mpi", "launcher-arg"}) {
    for (const base::Value& value : settings.all(option)) texts[option] += value.text + '\0';
  }
  return texts;
}

// The verdict would be taken for one on the setting, which was not compared at all.
void refuse_erased_differences(const base::Settings& settings, const std::vector<base::Layer>& own,
                               const std::vector<base::Value>& names) {
  base::Settings unflagged = settings;
  unflagged.layers[0].clear();
  const auto differing = [&](const base::Settings& from, std::size_t arm) {
    auto first = texts_by_flag(with_own(from, own[0]), 0, own.size());
    auto other = texts_by_flag(with_own(from, own[arm]), arm, own.size());
    std::set<std::string> flags;
    for (const auto& texts : {first, other}) {
      for (const auto& [flag, text] : texts) {
        if (first[flag] != other[flag]) flags.insert(flag);
      }
    }
    return flags;
  };
  for (std::size_t arm = 1; arm < own.size(); ++arm) {
    const auto left = differing(settings, arm);
    for (const std::string& flag : differing(unflagged, arm)) {
      if (left.contains(flag)) continue;
      throw base::usage_error(
          fmt::format("--{} gives {} and {} one value, where the file tells them apart", flag,
                      names[0].text, names[arm].text),
          "change the file, or leave the flag out; --env and hooks can be given once for each arm");
    }
  }
}

}  // namespace

std::vector<std::string> resolve_names(const base::Settings& settings) {
  const auto listed = settings.find("names");
  if (!listed) return {};
  check_arm_names(listed->items());
  std::vector<std::string> names;
  for (const base::Value& name : listed->items()) names.push_back(name.text);
  return names;
}

std::vector<ArmSpec> resolve_arms(const base::Settings& settings,
                                  const std::vector<base::Layer>& own) {
  base::learn_secrets(base::Command{});
  const auto names = arm_names(settings, own);
  std::vector<ArmSpec> arms;
  for (std::size_t i = 0; i < own.size(); ++i) {
    arms.push_back(resolve_arm(with_own(settings, own[i]), i, own.size()));
    arms.back().name = names[i].text;
  }
  refuse_erased_differences(settings, own, names);
  return arms;
}

}  // namespace assay::experiment

#include "experiment/import/timed_commands.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/request.hpp"
#include "readers/names.hpp"
#include "readers/number.hpp"

namespace assay::experiment {
namespace {

using TimedCommands = std::vector<TimedCommand>;

std::string setting_of(const TimedCommand& timed) {
  std::vector<std::string> parts;
  parts.reserve(timed.parameters.size());
  for (const auto& [name, value] : timed.parameters)
    parts.push_back(fmt::format("{}={}", name, value));
  return base::join(parts, "/");
}

// `sleep {n}` from `sleep 1` and `sleep 2`: the words that vary give way to the parameters' names.
std::string template_of(const std::vector<TimedCommand*>& commands) {
  std::vector<std::string> words;
  for (const std::string_view word : base::words(commands.front()->command)) {
    std::string& text = words.emplace_back(word);
    const bool fixed = std::ranges::all_of(commands, [&](const TimedCommand* other) {
      return std::ranges::count(base::words(other->command), word) > 0;
    });
    if (fixed) continue;
    for (const auto& [name, value] : commands.front()->parameters) {
      const std::size_t at = value.empty() ? std::string::npos : text.rfind(value);
      if (at != std::string::npos) text.replace(at, value.size(), "{" + name + "}");
    }
  }
  return base::join(words, " ");
}

std::map<std::string, std::set<std::string>> values_of_parameters(const TimedCommands& commands) {
  std::map<std::string, std::set<std::string>> values;
  for (const TimedCommand& timed : commands) {
    for (const auto& [name, value] : timed.parameters) values[name].insert(value);
  }
  return values;
}

// A compiler or a commit, and not a size.
bool names_builds(const std::string& parameter, const std::set<std::string>& values) {
  using readers::Sense;
  const Sense sense = readers::sense_of(parameter);
  if (sense != Sense::other) return sense == Sense::arm || sense == Sense::description;
  return std::ranges::none_of(values, [](const std::string& value) {
    return !value.empty() && readers::is_digit(value[0]);
  });
}

// The commands as they were typed, each with its result for every setting. Empty if there is no
// such grid.
std::vector<std::vector<TimedCommand*>> typed_commands(TimedCommands& commands) {
  std::map<std::string, std::size_t> seen;
  std::vector<std::vector<TimedCommand*>> columns;
  for (TimedCommand& timed : commands) {
    const std::size_t position = seen[setting_of(timed)]++;
    columns.resize(std::max(columns.size(), position + 1));
    columns[position].push_back(&timed);
  }
  if (seen.size() * columns.size() != commands.size()) columns.clear();
  return columns;
}

// Each typed command is an arm, and each setting a row.
void make_commands_arms(TimedCommands& commands, bool with_rows) {
  std::vector<std::string> taken;
  const auto columns = typed_commands(commands);
  for (const auto& column : columns) {
    taken.push_back(unused_name(template_of(column), taken));
    for (TimedCommand* timed : column) {
      timed->arm = taken.back();
      if (with_rows) timed->row = setting_of(*timed);
    }
  }
  if (!columns.empty()) return;
  for (TimedCommand& timed : commands) {
    timed.arm = taken.emplace_back(unused_name(timed.command, taken));
    if (with_rows) timed.row = setting_of(timed);
  }
}

void make_results_arms(TimedCommands& commands) {
  std::vector<std::string> taken;
  for (TimedCommand& timed : commands) {
    const bool repeats = std::ranges::count(commands, timed.command, &TimedCommand::command) > 1;
    const std::string name = repeats ? timed.command + " " + setting_of(timed) : timed.command;
    timed.arm = taken.emplace_back(unused_name(name, taken));
  }
}

// The row is all else that tells results apart: the typed command, and the other parameters.
void make_parameter_the_arm(TimedCommands& commands, const std::string& parameter) {
  const bool several = typed_commands(commands).size() != 1;
  make_commands_arms(commands, false);
  for (TimedCommand& timed : commands) {
    const std::string command = std::exchange(timed.arm, timed.parameters[parameter]);
    timed.parameters.erase(parameter);
    timed.row = several ? command + (timed.parameters.empty() ? "" : "/") : "";
    timed.row += setting_of(timed);
  }
}

void find_arms_in_file(TimedCommands& commands, bool with_rows) {
  const auto columns = typed_commands(commands);
  std::vector<std::string> builds;
  std::size_t scanned = 0;
  for (const auto& [name, values] : values_of_parameters(commands)) {
    const auto has_it = [&, key = name](const TimedCommand& timed) {
      return timed.parameters.contains(key);
    };
    if (values.size() < 2 && std::ranges::all_of(commands, has_it)) continue;
    ++scanned;
    if (names_builds(name, values)) builds.push_back(name);
  }
  if (scanned == 0 || columns.size() > 1) {
    make_commands_arms(commands, with_rows);
  } else if (scanned > 1 && builds.size() == 1) {
    make_parameter_the_arm(commands, builds[0]);
  } else {
    make_results_arms(commands);
  }
}

bool settings_differ(const std::vector<TimedCommands>& files) {
  return std::ranges::any_of(files, [&](const TimedCommands& file) {
    return std::ranges::any_of(file, [&](const TimedCommand& timed) {
      return timed.parameters != files[0][0].parameters;
    });
  });
}

// `old/app -x` and `new/app -x` are one row, if the files have no command in common.
void drop_programs(std::vector<TimedCommands>& files) {
  std::map<std::string, std::set<const TimedCommands*>> users;
  for (const TimedCommands& file : files) {
    for (const TimedCommand& timed : file) users[timed.arm].insert(&file);
  }
  if (std::ranges::any_of(users, [](const auto& use) { return use.second.size() > 1; })) return;
  for (TimedCommands& file : files) {
    // Only the program: an argument that differs may be a size.
    const std::string program = file[0].arm.substr(0, file[0].arm.find(' ')) + " ";
    const auto runs_it = [&](const TimedCommand& timed) { return timed.arm.starts_with(program); };
    if (!std::ranges::all_of(file, runs_it)) continue;
    for (TimedCommand& timed : file) timed.arm.erase(0, program.size());
  }
}

void make_files_arms(std::vector<TimedCommands>& files, const std::vector<Source>& sources) {
  // A parameter that only says which build a file measured makes no row.
  std::map<std::string, bool> is_build;
  for (const TimedCommands& file : files) {
    for (const auto& [name, values] : values_of_parameters(file)) {
      bool& build = is_build.try_emplace(name, true).first->second;
      build = build && values.size() == 1 && names_builds(name, values);
    }
  }
  bool several = false;
  for (TimedCommands& file : files) {
    for (TimedCommand& timed : file) {
      std::erase_if(timed.parameters, [&](const auto& each) { return is_build[each.first]; });
    }
    several = several || typed_commands(file).size() != 1;
  }
  const bool with_settings = settings_differ(files);
  for (TimedCommands& file : files) make_commands_arms(file, with_settings);
  drop_programs(files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (TimedCommand& timed : files[i]) {
      if (several) timed.row = timed.row.empty() ? timed.arm : timed.arm + "/" + timed.row;
      timed.arm = sources[i].arm;
    }
  }
}

}  // namespace

void find_arms_and_rows(std::vector<std::vector<TimedCommand>>& files,
                        const std::vector<Source>& sources,
                        const std::optional<base::Value>& arms) {
  std::vector<std::string_view> keys{"file", "command"};
  const auto parameters = values_of_parameters(files[0]);
  for (const auto& [name, values] : parameters) keys.emplace_back(name);
  const std::size_t key = arms ? arms->index_in(keys) : (sources.size() > 1 ? 0 : 1);
  if (key == 0) {
    make_files_arms(files, sources);
    return;
  }
  const bool differ = settings_differ(files);
  for (TimedCommands& file : files) {
    if (key == 1) {
      find_arms_in_file(file, differ);
    } else {
      make_parameter_the_arm(file, std::string(keys[key]));
    }
  }
}

}  // namespace assay::experiment

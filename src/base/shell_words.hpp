#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::base {

struct SimpleCommand {
  std::vector<std::string> words;   ///< unquoted, and with no redirections
  std::vector<std::string> inputs;  ///< the words after `<`
};

/// What can be told of a command line without running it.
struct CommandLine {
  std::vector<SimpleCommand> commands;
  /// It has more than words and quotes: a pipe, a variable, a pattern, a built-in.
  bool needs_shell = false;
  bool unclosed_quote = false;
  bool has_pipe = false;
};

bool is_assignment(std::string_view word);
/// A built-in or keyword, for which no program need exist.
bool is_shell_word(std::string_view word);
/// A word such as `exec` or `then`, after which a program's name stands.
bool runs_next_word(std::string_view word);

/// With `~`, `$NAME` and `${NAME}` replaced where `lookup` knows them.
std::string expand_variables(
    std::string_view word,
    const std::function<std::optional<std::string>(const std::string&)>& lookup);

CommandLine parse_command_line(std::string_view line);

/// `sh -c LINE` where the line needs a shell, and otherwise its words.
std::vector<std::string> argv_of(const std::string& line);
/// The same under bash, which fails if any command of the line's last pipeline has, but by SIGPIPE.
std::vector<std::string> argv_minding_pipes(const std::string& line);

}  // namespace assay::base

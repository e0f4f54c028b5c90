#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::base {

/// What can be told of a command line without running it.
struct CommandLine {
  /// Its words, unquoted. Operators, and the files that output is redirected to, are left out.
  std::vector<std::string> words;
  /// The words that stand where a shell looks for a program.
  std::vector<std::string> programs;
  /// It has more than words and quotes: a pipe, a variable, a pattern, a built-in.
  bool needs_shell = false;
  bool unclosed_quote = false;
};

CommandLine parse_command_line(std::string_view line);

/// `sh -c LINE` where the line needs a shell, and otherwise its words.
std::vector<std::string> argv_of(const std::string& line);

}  // namespace assay::base

#include "base/shell_words.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace assay::base {
namespace {

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

class LineParser {
 public:
  explicit LineParser(std::string_view line) : rest_(line) {}

  CommandLine parse() {
    while (!rest_.empty()) step(take());
    end_word();
    return result_;
  }

 private:
  char take() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  std::string& word() { return word_ ? *word_ : word_.emplace(); }

  void step(char letter) {
    if (letter == '\'' || letter == '"') {
      take_quoted(letter);
    } else if (letter == '\\' && !rest_.empty()) {
      if (const char escaped = take(); escaped != '\n') word() += escaped;
    } else if (letter == ' ' || letter == '\t') {
      end_word();
    } else if (is_one_of(letter, "|&;()<>\n`")) {
      end_word();
      result_.needs_shell = true;
      if (letter == '|' && rest_.starts_with('|')) {
        take();
      } else if (letter == '|') {
        result_.has_pipe = true;
      }
      if (letter == '>' || letter == '<') {
        redirection_ = letter;
      } else if (!redirection_) {
        command_next_ = true;
      }
    } else if (letter == '#' && !word_) {
      result_.needs_shell = true;
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else {
      if (is_one_of(letter, "$*?[") || (letter == '~' && !word_)) result_.needs_shell = true;
      word() += letter;
    }
  }

  void take_quoted(char mark) {
    std::string& text = word();
    while (!rest_.empty()) {
      char letter = take();
      if (letter == mark) return;
      if (mark == '"' && is_one_of(letter, "$`")) result_.needs_shell = true;
      if (mark == '"' && letter == '\\' && !rest_.empty() && is_one_of(rest_[0], "\"\\$`\n")) {
        letter = take();
        if (letter == '\n') continue;
      }
      text += letter;
    }
    result_.unclosed_quote = true;
  }

  void end_word() {
    const auto text = std::exchange(word_, std::nullopt);
    if (!text) return;
    if (result_.commands.empty() && (is_assignment(*text) || is_shell_word(*text)))
      result_.needs_shell = true;
    if (std::exchange(command_next_, false)) result_.commands.emplace_back();
    const auto redirection = std::exchange(redirection_, std::nullopt);
    if (!redirection) result_.commands.back().words.push_back(*text);
    if (redirection == '<') result_.commands.back().inputs.push_back(*text);
  }

  std::string_view rest_;
  CommandLine result_;
  std::optional<std::string> word_;
  bool command_next_ = true;
  std::optional<char> redirection_;
};

}  // namespace

bool is_assignment(std::string_view word) {
  const std::size_t end = word.find_first_not_of(name_letters);
  return end > 0 && end != std::string_view::npos && word[end] == '=';
}

bool is_shell_word(std::string_view word) {
  constexpr std::array words{".",      ":",     "break", "case",  "cd",     "continue",
                             "done",   "esac",  "eval",  "exit",  "export", "fi",
                             "for",    "read",  "set",   "shift", "source", "trap",
                             "ulimit", "umask", "unset", "wait",  "}"};
  return std::ranges::find(words, word) != words.end() || (runs_next_word(word) && word != "env");
}

bool runs_next_word(std::string_view word) {
  constexpr std::array words{"!",    "command", "do",   "elif",  "else",  "env",
                             "exec", "if",      "then", "until", "while", "{"};
  return std::ranges::find(words, word) != words.end();
}

std::string expand_variables(
    std::string_view word,
    const std::function<std::optional<std::string>(const std::string&)>& lookup) {
  std::string text;
  if (word.starts_with("~/")) {
    text = lookup("HOME").value_or("~");
    word.remove_prefix(1);
  }
  for (std::size_t dollar = 0; (dollar = word.find('$')) != std::string_view::npos;) {
    const bool braced = word.substr(dollar).starts_with("${");
    const std::size_t start = dollar + (braced ? 2 : 1);
    const std::size_t end = std::min(word.find_first_not_of(name_letters, start), word.size());
    const bool whole = !braced || word.substr(end).starts_with('}');
    const auto value = whole ? lookup(std::string(word.substr(start, end - start))) : std::nullopt;
    text += value ? std::string(word.substr(0, dollar)) + *value : std::string(word.substr(0, end));
    word.remove_prefix(end + (value && braced ? 1 : 0));
  }
  return text += word;
}

CommandLine parse_command_line(std::string_view line) { return LineParser(line).parse(); }

std::vector<std::string> argv_of(const std::string& line) {
  CommandLine parsed = parse_command_line(line);
  if (parsed.needs_shell) return {"/bin/sh", "-c", line};
  return parsed.commands.empty() ? std::vector<std::string>() : parsed.commands[0].words;
}

// pipefail would also change what `&&` and `if` do, and fail `yes | head`.
std::vector<std::string> argv_minding_pipes(const std::string& line) {
  const CommandLine parsed = parse_command_line(line);
  if (!parsed.needs_shell) return argv_of(line);
  if (!parsed.has_pipe) return {"/bin/bash", "--posix", "-c", line};
  const bool ends_in_a_word = line.find_first_of("#\n") == std::string::npos &&
                              !is_one_of(line[line.find_last_not_of(" \t")], ";&");
  return {"/bin/bash", "--posix", "-c",
          line + (ends_in_a_word ? "; " : "\n") +
              "for s in ${PIPESTATUS[*]}; do case $s in 0|141) ;; *) exit $s; esac; done"};
}

}  // namespace assay::base
